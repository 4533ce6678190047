"""A track in process, held against the server."""

import ctypes
import dataclasses
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import trackd
from conftest import needs_library
from trackd import Behaviour, Bodies, BodyKind, Cars, Driver, DriverStyle, Output, Route, ZoneKind
from trackd._native import structs
from trackd.v1 import body_pb2

pytestmark = needs_library
ROOT = Path(__file__).parents[3]
DRIVERS = [Driver(), Driver("kart", 1, skill=0.8), Driver(style=DriverStyle(0.9, 0.5, 2, seed=7)), Driver(skill=0.9)]


def columns_of(answers):
    found = {"errors": answers.errors}
    for owner, kind, prefix in ((answers, trackd.Answers, ""), (answers.preview, trackd.Preview, "preview.")):
        for name in set(vars(kind)) - {"preview", "max_speed_mps"}:
            if not name.startswith("_") and (value := getattr(owner, name, None)) is not None:
                found[prefix + name] = value if isinstance(value, list) else (value.dtype, value.shape, value.tobytes())
    return found


def record_race(local, frame, ticks):
    """The batches of four tyre cars that leave the grid."""
    grid = local.grid(4)
    kinds = [BodyKind(Behaviour.RACING), body_pb2.BodyKind(trailers=1, passes=True), BodyKind(Behaviour.PLAYER)]
    with trackd.Simulation(local, DRIVERS, players=4, step_s=0.04, beams=0, practice_s=0, frame=frame) as simulation:
        simulation.reset(0, grid.station_m * 3 - 2 * local.length_m)
        for tick in range(ticks):
            cars = simulation.observe()
            yield Cars(
                cars.position[0], ~Output(0), cars.forward[0], 10, preview_m=50, preview_count=3, time_s=tick * 0.04,
                ids=[4, 3, 2, 1], drivers=DRIVERS, driver_indexes=range(4), yaw_rates_rps=cars.yaw_rate_rps[0],
                velocities=cars.velocity_mps[0] * (100 if frame == "unreal" else 1), frame=frame,
                bodies=Bodies(np.abs(cars.ahead_mps[0]), kinds, [0, 1, 0, 2]))
            simulation.step(*vars(cars.advice).values())


@pytest.mark.parametrize("frame", ["", "godot", "unreal"])
def test_a_race_gives_the_same_bits_as_on_the_server(client, local, frame):
    ids = local.interfaces().ids
    for side in (client, local):
        side.set_weather(0.9)
        side.set_vehicle("kart", top_speed_mps=20)
        side.add_zone(ids[1], ids[4], grip=0.7, to_t=0.5)
        side.add_zone(ids[2], ids[3], ZoneKind.SECTOR, name="second")
        box = int(side.add_zone(ids[8], ids[9], ZoneKind.PIT_BOX, from_t=0.7))
    assert local.zones() == list(client.track().zones)
    with client.drive() as theirs, local.drive() as ours:
        for tick, cars in enumerate(record_race(local, frame, 150)):
            if tick == 50:
                cars.pit_calls = [trackd.PitCall(2, box, wait_s=1)]
            if tick == 60:
                cars.positions = np.where([[False], [True], [False], [False]], np.nan, cars.positions)
            if tick == 70:
                crate = trackd.Body(9, [trackd.Collider(1)], cars.positions[0] + cars.velocities[0] * 3, obstacle=True)
                client.update_bodies([crate], lifetime_s=600, frame=frame)
                ours.update_bodies([crate], frame=frame)
                client.hold([3])
                ours.hold([3])
            leaving = [1] if tick == 100 else []
            answers = ours.ask(cars, leaving)
            assert columns_of(answers) == columns_of(theirs.ask(cars, leaving)), tick
            assert list(answers.errors) == [1] * (tick == 60)
        assert repr(ours.standings()) == repr(client.standings())
    assert len(columns_of(answers)) > 65 and answers.progress_m.max() > 0
    assert (answers.hindrances[1], answers.pit_states[2]) == (trackd.Hindrance.HELD, trackd.PitState.CALLED)


@pytest.mark.parametrize("frame", ["", "ros", "godot"])
def test_places_are_those_of_the_server(client, local, frame):
    backwards = Driver("kart", route=Route(reversed=True))
    for ask in (
        lambda side: side.grid(5, backwards, 3, gap_m=2, frame=frame),
        lambda side: side.respawn([500, -40, 500], run_up_m=10, frame=frame),
        lambda side: side.poses([0, 100, 5000], [-2, 0, 3], frame=frame),
    ):
        ours, theirs = ask(local), ask(client)
        for name, value in vars(theirs).items():
            np.testing.assert_array_equal(getattr(ours, name), value, name)
    answers = local.query(Cars(ours.positions, Output.OFFSET | Output.DIRECTION, hints=ours.hints, frame=frame))
    assert answers.lateral_m == pytest.approx([-2, 0, 3], abs=0.1)
    assert (answers.directions * ours.forwards).sum(1) == pytest.approx(1, abs=0.01)
    # The first beam is on the left, or in a right-handed engine on the right, where offsets are negative too.
    lifted = ours.positions[0] + (np.array([0, 0, 0.5]) if frame == "ros" else [0, 0.5, 0])
    first, last = client.scan(lifted, ours.forwards[0], 2, np.pi, frame=frame)[0]
    assert last - first == pytest.approx(4, abs=0.2)


def test_the_rest_of_the_track_is_the_servers(client, local):
    path, interfaces = client.track().main, local.interfaces()
    assert (local.length_m, local.closed) == (path.length_m, True)
    for name, column in vars(interfaces).items():
        np.testing.assert_array_equal(column, getattr(path, name), name)
    assert {name: car.wheelbase_m for name, car in local.vehicles().items()} == {
        name: car.wheelbase_m for name, car in client.vehicles().items()}
    assert local.choose_route(3) == client.choose_route(3)
    ahead = Cars(local.grid(1).positions, Output.PREVIEW, preview_m=2 * local.length_m, preview_count=200)
    before = local.query(ahead)
    local.set_switch(2)
    local.set_pose([0, 7, 0])
    local.delete_zone(local.add_zone(1, 1, grip=0.1))
    client.set_path(2, from_switched=True)
    client.set_pose([0, 7, 0])
    assert columns_of(local.query(ahead)) == columns_of(client.query(ahead)) != columns_of(before)
    assert local.query(ahead).revision == before.revision + 4


def test_a_stream_is_rolled_back_by_its_saved_bytes_or_by_its_states(local):
    race = list(record_race(local, "", 60))
    with local.drive() as stream, local.drive(threads=2) as other, local.drive() as third:
        for cars in race[:30]:
            states = stream.ask(cars).states
        saved = stream.save()
        expected = [stream.ask(cars) for cars in race[30:]]  # Later ticks must leave each as it is.
        with pytest.raises(trackd.Error):
            stream.restore(saved[:-1])
        stream.restore(saved)
        other.restore(saved)
        for tick, (cars, answers) in enumerate(zip(race[30:], expected)):
            carried = third.ask(dataclasses.replace(cars, states=() if tick else states))
            for again in (stream.ask(cars), other.ask(cars), carried):
                assert columns_of(again) == columns_of(answers)
    assert not expected[0].throttle.flags.writeable


def test_bad_input_is_an_error_and_the_stream_goes_on(client, local):
    points = local.grid(2).positions
    with local.drive() as stream:
        for cars in (
            Cars(points, frame="cryengine"), Cars(points, ids=[1]), Cars(points, Output.CONTROLS),
            Cars(points, Output.PREVIEW, preview_m=9, preview_count=10**9), Cars(points, Output.PREVIEW),
            Cars(points, Output.TRAILERS, points, ids=[1, 2], bodies=Bodies([0, 0], [BodyKind(trailers=10**9)])),
        ):
            with pytest.raises(trackd.Error) as ours:
                stream.ask(cars)
            with client.drive() as remote, pytest.raises(trackd.Error) as theirs:
                remote.ask(cars)
            assert ours.value.args == theirs.value.args
        for driver in (Driver("van"), Driver(skill=0), Driver(line=9), Driver(style=DriverStyle(aggression=2))):
            cars = Cars(points, drivers=[Driver(), driver], driver_indexes=[0, 1])
            ours, theirs = stream.ask(cars).errors, client.query(cars).errors
            assert list(ours) == [1] and ours[1].reason == theirs[1].reason
        for given in (points.tolist(), np.asfortranarray(points), points.astype(">f8"), np.repeat(points, 2, 0)[::2]):
            assert columns_of(stream.ask(Cars(given), forget_ids=[0, 1])) == columns_of(client.query(Cars(points)))
        assert stream.ask(Cars(np.empty((0, 3)), Output.STATION)).station_m.shape == (0,)
        with pytest.raises(AttributeError, match="laps was not asked for"):
            stream.ask(Cars(points)).laps
        local.close()
        with pytest.raises(trackd.Error, match="has been closed"):
            stream.ask(Cars(points))
    with pytest.raises(trackd.Error) as refused:
        trackd.Local(client.export_track().data)
    assert refused.value.reason == "BAD_FILE"


def test_a_framed_call_does_not_disturb_another_threads_ticks(local):
    cars = Cars(local.grid(50).positions)
    expected = local.query(cars).station_m.tolist()
    with local.drive() as stream, ThreadPoolExecutor(1) as pool:
        grids = pool.submit(lambda: [local.grid(100, frame="ros") for _ in range(20)])
        while not grids.done():
            assert stream.ask(cars).station_m.tolist() == expected
    assert len(grids.result()) == 20


def test_it_needs_neither_grpc_nor_protobuf(client, tmp_path):
    client.export_track(tmp_path / "sample.trackd")
    program = """
import sys
sys.modules["grpc"] = sys.modules["google"] = None
import trackd
track = trackd.Local("sample.trackd")
print(track.query(trackd.Cars(track.grid(1).positions)).target_speed_mps[0])
trackd.Client
"""
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == f"{client.query(Cars(client.grid(1).positions)).target_speed_mps[0]}\n", ran
    assert "trackd.Client needs the packages grpcio and protobuf" in ran.stderr


def test_the_structs_are_those_of_the_header(tmp_path):
    lines = ["#include <stddef.h>", '#include "trackd.h"']
    for name, struct in structs.ALL.items():
        lines.append(f'_Static_assert(sizeof(trackd_{name}) == {ctypes.sizeof(struct)}, "size of {name}");')
        for field, kind in struct._fields_:
            place = f"offsetof(trackd_{name}, {field}) == {getattr(struct, field).offset}"
            size = f"sizeof(((trackd_{name}*)0)->{field}) == {ctypes.sizeof(kind)}"
            lines.append(f'_Static_assert({place} && {size}, "{name}.{field}");')
    (tmp_path / "check.c").write_text("\n".join(lines))
    compiler = [os.environ.get("CC", "cc"), "-std=c11", "-fsyntax-only", "-I", ROOT / "client/c", tmp_path / "check.c"]
    compiled = subprocess.run(compiler, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr
