"""Tyre cars and lidars in process, and the Gymnasium environment that is made of them."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import trackd
from conftest import EXAMPLES, needs_library
from trackd import Driver, Simulation

pytestmark = needs_library


def follow_advice(simulation, steps, players=1):
    for _ in range(steps):
        simulation.step(*(column[:, :players] for column in vars(simulation.observe().advice).values()))
    return simulation.observe()


@pytest.mark.parametrize("frame", ["", "ros"])
def test_the_lidar_gives_what_the_servers_scan_gives(server, frame):
    with trackd.Client("level") as client:
        client.import_track(EXAMPLES / "level_circuit.csv")
        client.set_pose([30, 0, -20], [0, 0.6, 0, 0.8])
        local = trackd.Local(client.export_track(format="ship").data)
        simulation = Simulation(local, [Driver()] * 3, players=2, environments=2, practice_s=0, frame=frame)
        simulation.reset(0, [100, 112, 91], [1, -2, 2], heading_rad=[0.3, 0, 1])
        simulation.reset(1, [105, 400, 500])  # Its first car is between the others, and neither sees it.
        cars = simulation.observe()
        size = local.vehicles()["gt"]
        up = np.array([0, 0, 1] if frame else [0, 1, 0])
        box = [size.length_m, size.width_m, 2] if frame else [size.width_m, 2, size.length_m]
        turns = trackd._frames.level_rotations(cars.forward[0], frame)
        client.update_bodies(
            [trackd.Body(i + 1, [trackd.Collider(box_size_m=box)], cars.position[0, i], turns[i]) for i in range(3)],
            frame=frame)
        scanned = client.scan(
            cars.position[0, :2] + up / 2, cars.forward[0, :2], range_m=100, ignore_ids=[1, 2], frame=frame)
    np.testing.assert_allclose(cars.ranges_m[0], scanned, rtol=1e-3)
    assert cars.lateral_m[0] == pytest.approx([1, -2, 2], abs=0.05)
    assert cars.heading_rad[0] == pytest.approx([0.3, 0, 1], abs=0.01)


def test_opponents_race_and_a_player_that_follows_the_advice_laps(local):
    simulation = Simulation(local, [Driver(skill=0.6), Driver(), Driver(skill=0.9)], beams=0, practice_s=100)
    half_m = local.length_m / 2
    simulation.reset(0, [half_m + 20, half_m - 20, half_m - 40])
    before = simulation.observe()
    assert before.place.tolist() == [[1, 2, 3]] and np.diff(before.progress_m[0]) == pytest.approx([-40, -20], abs=0.1)
    for _ in range(4500):
        cars = follow_advice(simulation, 1)
        assert not cars.left_road[0, 0]
    assert cars.place[0, 0] == 3 and np.isfinite(cars.best_lap_s).all()


def test_an_episode_depends_on_nothing_but_its_starts_seed_and_controls(local):
    erratic = Driver(style=trackd.DriverStyle(consistency=0))
    simulation = Simulation(local, [Driver(), erratic], environments=3, step_s=0.1, practice_s=20, threads=2)
    for environment in range(3):
        simulation.reset(environment, [300 * environment, 50])
    follow_advice(simulation, 20)
    for environment, seed in enumerate([5, 5, 6]):
        simulation.reset(environment, [0, 30], seed=seed)
    cars = follow_advice(simulation, 150)
    assert cars.position[0].tobytes() == cars.position[1].tobytes() != cars.position[2].tobytes()
    assert cars.ranges_m[0].tobytes() == cars.ranges_m[1].tobytes()


def test_contact_and_leaving_the_road_are_seen_within_a_long_step(local):
    simulation = Simulation(local, [Driver()] * 2, players=2, environments=3, step_s=1, beams=0, practice_s=0)
    simulation.reset(0, [0, 10], speed_mps=[25, 0])  # It goes right through the other.
    simulation.reset(1, [0, 10], [-2, 2], speed_mps=[25, 0])
    simulation.reset(2, [0, 100], heading_rad=[1, 0], speed_mps=[25, 0])
    simulation.step(0, 0, [0, 1])
    cars = simulation.observe()
    assert cars.touched.tolist() == [[True, True], [False, False], [False, False]]
    assert cars.left_road[:, 0].tolist() == [False, False, True]


def test_bad_input_is_refused_and_changes_nothing(local):
    for options, message in [
        ({"step_s": 0}, "step_s"), ({"players": 2}, "players"), ({"arc_rad": 7}, "arc_rad"), ({"frame": "x"}, "frame"),
        ({"cars": [Driver("van")]}, r"cars\[0\]"), ({"environments": 10**6}, "too many"), ({"delay_s": -1}, "delay_s"),
    ]:
        with pytest.raises(trackd.Error, match=message):
            Simulation(local, **options)
    simulation = Simulation(local, practice_s=0)
    with pytest.raises(trackd.Error, match="reset it first"):
        simulation.step(0, 1, 0)
    simulation.reset(0, 10, speed_mps=5)
    for wrong in (
        lambda: simulation.step(np.nan, 1, 0), lambda: simulation.reset(1, 0), lambda: simulation.reset(0, np.inf),
        lambda: simulation.reset(0, 0, np.nan), lambda: simulation.reset(0, 0, speed_mps=-1),
        lambda: simulation.reset(0, 0, path_ids=99),
    ):
        with pytest.raises(trackd.Error):
            wrong()
    assert simulation.observe().station_m[0, 0] == pytest.approx(10, abs=0.01)
    simulation.step(np.inf, 9, -9)
    assert simulation.observe().station_m[0, 0] == pytest.approx(10.1, abs=0.01)


def test_the_gymnasium_environment(client, tmp_path):
    """Its checks run in a Python of their own, which fetch-gymnasium installs."""
    python = Path(os.environ.get("TRACKD_GYMNASIUM", Path(trackd.__file__).parents[2] / "gymnasium")) / "bin/python"
    if not python.exists():
        pytest.skip("Gymnasium is not installed; tests/client/python/fetch-gymnasium does that")
    client.export_track(tmp_path / "sample.trackd")
    with trackd.Client("straight") as straight:
        straight.create_session()
        straight.add_path([[0, 0, z] for z in range(0, 201, 10)])
        straight.export_track(tmp_path / "straight.trackd")
    checks = Path(__file__).with_name("gymnasium_checks.py")
    command = [python, "-B", "-m", "pytest", "-q", "--noconftest", "--tb=short", "-p", "no:cacheprovider", checks]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
