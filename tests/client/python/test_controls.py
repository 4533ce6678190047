"""Controls through a real server, for the car of the guide, which shares no model with the driver."""

import dataclasses
import math
import re
import subprocess
import sys

import numpy as np
import pytest

import trackd
from conftest import EXAMPLES, ctl
from trackd import Bodies, Cars, DriveMode, Driver, Output
from trackd.v1.drive_service_pb2 import QueryCarsRequest, QueryCarsResponse
from trackd.v1.plan_service_pb2 import OptimizeLineRequest, OptimizeLineResponse

sys.path.insert(0, str(EXAMPLES))
from small_car import Car  # noqa: E402

TICK_S = 1 / 50
WANTED = Output.CONTROLS | Output.PROGRESS | Output.WALLS


@pytest.fixture
def level(server):
    ctl("import", "level", EXAMPLES / "level_circuit.csv")
    with trackd.Client("level") as client:
        yield client


def on_the_grid(client, count=1):
    grid = client.grid(count, columns=1)
    cars = [Car() for _ in range(count)]
    for car, position, forward in zip(cars, grid.positions, grid.forwards):
        car.place(position, forward)
    return cars


def report(cars, outputs=WANTED, **more):
    return Cars([car.position for car in cars], outputs, [car.forward for car in cars], time_s=cars[0].time_s,
                velocities=[car.velocity for car in cars], yaw_rates_rps=[car.yaw_rate_rps for car in cars], **more)


def controls_of(answers):
    """Each car's, which must be finite and within range whatever was reported."""
    rows = list(zip(answers.wheel_angle_rad, answers.throttle, answers.brake, answers.reverse))
    for angle_rad, throttle, brake, _ in rows:
        assert abs(angle_rad) <= 1.5 and 0 <= throttle <= 1 and 0 <= brake <= 1
    return rows


def drive(ask, cars, seconds, tell=report):
    """Returns every tick's answers."""
    answered = []
    for _ in range(round(seconds / TICK_S)):
        answered.append(ask(tell(cars)))
        assert not answered[-1].errors
        for car, controls in zip(cars, controls_of(answered[-1])):
            car.apply(*controls)
            car.step(TICK_S)
    return answered


def test_states_carry_a_driver_from_call_to_call_and_to_a_new_stream(level):
    outputs = WANTED | Output.STATE | Output.LEARNED
    with level.drive() as stream:
        expected = drive(stream.ask, on_the_grid(level), 8, lambda cars: report(cars, outputs))
    assert expected[-1].progress_m[0] > 40

    cars, states = on_the_grid(level), []

    def query(batch):
        answers = level.query(dataclasses.replace(batch, outputs=outputs, states=states))
        # A call that asks for no controls passes the driver's memory on untouched.
        states[:] = level.query(Cars(batch.positions, Output.STATE, states=answers.states)).states
        return answers

    answered = drive(query, cars, 4)
    with level.drive() as stream:
        answered += drive(stream.ask, cars, TICK_S, lambda cars: report(cars, outputs, states=states))
        answered += drive(stream.ask, cars, 4 - TICK_S, lambda cars: report(cars, outputs))
    assert list(map(controls_of, answered)) == list(map(controls_of, expected))
    assert answered[-1].states == expected[-1].states
    assert answered[-1].learned == expected[-1].learned


def test_a_driver_stays_with_its_id_until_it_is_forgotten(level):
    cars = on_the_grid(level, 2)
    outputs = Output.CONTROLS | Output.STATE
    with level.drive() as stream:
        first, second = drive(stream.ask, cars, 1, lambda cars: report(cars, outputs, ids=[7, 8]))[-1].states
        look = report(cars[::-1] + cars[:1], Output.STATE, ids=[8, 7, 9])
        kept = stream.ask(look).states
        assert (kept[0][-200:], kept[1][-200:]) == (second[-200:], first[-200:]) != (first[-200:],) * 2
        assert len(kept[2]) < 200  # A driver would add over 2,000 bytes.
        assert [len(state) < 200 for state in stream.ask(look, forget_ids=[7]).states] == [False, True, True]
        assert all(len(state) < 200 for state in stream.ask(dataclasses.replace(look, states=[b""] * 3)).states)


def test_a_damaged_state_or_position_stops_only_its_own_car(level):
    cars = on_the_grid(level, 2)
    with level.drive() as stream:
        sound = drive(stream.ask, cars, 1, lambda cars: report(cars, WANTED | Output.STATE))[-1].states
    expected = controls_of(level.query(report(cars, states=sound)))[1]
    for at in range(-1, -120, -7):
        damaged = bytearray(sound[0])
        damaged[at] ^= 0x10
        answers = level.query(report(cars, WANTED | Output.LEARNED, states=[bytes(damaged), sound[1]]))
        assert list(answers.errors) == [0] and "state is damaged" in answers.errors[0].message
        assert controls_of(answers) == [(0, 0, 1, False), expected]
        assert [car.vehicle.name for car in answers.learned] == ["", "gt"]
    cars[0].position[0] = math.nan
    answers = level.query(report(cars, states=sound))
    assert controls_of(answers) == [(0, 0, 1, False), expected]
    assert answers.drive_modes.tolist() == [0, DriveMode.DRIVING]


def test_a_value_that_no_car_can_have_counts_as_missing(level):
    def run(**inputs):
        with level.drive() as stream:
            tell = lambda cars: Cars([cars[0].position], WANTED, [cars[0].forward], time_s=cars[0].time_s, **inputs)
            return list(map(controls_of, drive(stream.ask, on_the_grid(level), 2, tell)))

    expected = run()
    for bad in (math.nan, math.inf, -1e300):
        assert expected == run(velocities=[[0, 0, bad]], yaw_rates_rps=[bad], wheel_speeds_mps=[[1, bad, 1, 1]],
                               ups=[[bad, 1, 0]])
    assert expected == run(ups=[[0, 0, 0]])


def test_a_batch_that_cannot_be_answered_says_why(level):
    with pytest.raises(trackd.Error, match="CONTROLS, which needs forwards"):
        level.query(Cars([[0, 0, 0]], Output.CONTROLS))
    with pytest.raises(trackd.Error, match="yaw_rates_rps has 2 values"):
        level.query(Cars([[0, 0, 0]], Output.CONTROLS, [[0, 0, 1]], yaw_rates_rps=[0, 0]))
    with pytest.raises(ValueError, match=r"wheel_speeds_mps has the shape \(1, 3\); it must be \(cars, 4\)"):
        level.query(Cars([[0, 0, 0]], wheel_speeds_mps=[[0, 0, 0]]))

    def many(count, outputs):
        return Cars(np.zeros((count, 3)), outputs, np.ones((count, 3)))

    def ask_for_one_message(count, outputs):
        batch = {"positions": [0] * 3 * count, "forwards": [1] * 3 * count, "outputs": ["OUTPUT_CONTROLS", outputs]}
        return level.call(QueryCarsRequest(cars=batch), QueryCarsResponse).cars

    for outputs in ("OUTPUT_STATE", "OUTPUT_LEARNED"):
        with pytest.raises(trackd.Error, match="over 4 MB") as raised:
            ask_for_one_message(16384, outputs)
        most = int(re.search(r"(\d+) cars at a time", str(raised.value))[1])
        assert len(ask_for_one_message(most, outputs).throttle) == most
    with level.drive() as stream:
        stream.ask(many(16384, Output.CONTROLS))
        one_more = dataclasses.replace(many(1, Output.CONTROLS), ids=[20000])
        stream.ask(one_more, forget_ids=[5])
        with pytest.raises(trackd.Error, match="has had controls for over 16384 cars"):
            stream.ask(dataclasses.replace(one_more, ids=[20001]))


def test_a_car_waits_behind_a_parked_one_and_goes_on_when_that_has_left(level):
    car, = on_the_grid(level)
    ahead = level.query(Cars([car.position], Output.AIM, look_ahead_m=70)).aim_points
    parked = Car()
    parked.place(ahead[0], level.query(Cars(ahead, Output.DIRECTION)).directions[0])

    def tell(cars):
        speeds_mps = [math.hypot(*car.velocity), 0]
        return report([car, parked], ids=[1, 2], bodies=Bodies(speeds_mps))

    with level.drive() as stream:
        waited = drive(stream.ask, [car], 20, tell)
        assert 4.5 < math.dist(car.position, parked.position) < 15 and math.hypot(*car.velocity) < 0.1
        assert {answers.drive_modes[0] for answers in waited} == {DriveMode.DRIVING}
        stream.ask(Cars(np.empty((0, 3))), forget_ids=[2])
        alone = lambda cars: report(cars, ids=[1], bodies=Bodies([math.hypot(*car.velocity)]))
        after = drive(stream.ask, [car], 5, alone)
    assert after[-1].progress_m[0] > waited[-1].progress_m[0] + 20


def test_a_learnt_car_is_saved_as_a_vehicle(level):
    drivers = [Driver("kart"), Driver()]
    with level.drive() as stream:
        tell = lambda cars: report(cars, WANTED | Output.LEARNED, drivers=drivers, driver_indexes=[1])
        learned, = drive(stream.ask, on_the_grid(level), 10, tell)[-1].learned
    assert learned.vehicle.name == "gt"
    level.put_vehicle("learnt", learned.vehicle)
    stored = level.vehicles()["learnt"]
    numbers = {name: value for name, value in vars(learned.vehicle).items() if isinstance(value, float)}
    assert len(numbers) == 14 and numbers == {name: getattr(stored, name) for name in numbers}


def noisy(seed):
    random = np.random.default_rng(seed)

    def tell(cars):
        batch = report(cars)
        batch.velocities += random.normal(0, 0.3, (len(cars), 3))
        batch.yaw_rates_rps += random.normal(0, 0.03, len(cars))
        return batch

    return tell


def patchy(seed):
    random = np.random.default_rng(seed)
    gaps = ({}, {"velocities": None}, {"yaw_rates_rps": None}, {"velocities": [[math.nan] * 3]})
    return lambda cars: dataclasses.replace(report(cars), **gaps[random.integers(len(gaps))])


def assert_is_racing(answered):
    """For the last two seconds the car has been on the track, and has gone forwards at over 8 m/s."""
    last = answered[-round(2 / TICK_S):]
    assert all(now.on_track[0] and now.drive_modes[0] == DriveMode.DRIVING for now in last)
    assert last[-1].progress_m[0] - last[0].progress_m[0] > 16


@pytest.mark.parametrize("tell", [
    noisy(1),
    patchy(2),
    lambda cars: dataclasses.replace(report(cars), velocities=None, yaw_rates_rps=None),
    lambda cars: dataclasses.replace(report(cars), time_s=0),
], ids=["noisy", "patchy", "no_velocities", "no_clock"])
def test_a_car_with_poor_reports_stays_on_the_track(level, tell):
    with level.drive() as stream:
        answered = drive(stream.ask, on_the_grid(level), 50, tell)
    assert all(now.on_track[0] for now in answered)
    assert_is_racing(answered)


def test_ticks_may_be_skipped_and_repeated(level):
    random = np.random.default_rng(3)

    def tell(cars):
        while random.random() < 0.15:
            cars[0].step(TICK_S)
        while random.random() < 0.15:
            controls_of(stream.ask(report(cars)))
        return report(cars)

    with level.drive() as stream:
        answered = drive(stream.ask, on_the_grid(level), 45, tell)
    assert all(now.on_track[0] for now in answered)
    assert_is_racing(answered)


@pytest.mark.parametrize("factor", [0.5, 1.5, 2])
def test_a_vehicle_that_is_stated_wrongly_still_laps(level, factor):
    stated = level.vehicles()["gt"]
    for name in ("lateral_grip_mps2", "braking_mps2", "drive_mps2", "power_w_per_kg"):
        setattr(stated, name, getattr(stated, name) * factor)
    level.put_vehicle("gt", stated)
    with level.drive() as stream:
        answered = drive(stream.ask, on_the_grid(level), 100)
    assert answered[-1].laps[0] >= 2
    assert all(now.drive_modes[0] != DriveMode.NEEDS_RESPAWN for now in answered)
    assert_is_racing(answered)


def test_a_teleported_car_rejoins(level):
    cars = on_the_grid(level)
    with level.drive() as stream:
        drive(stream.ask, cars, 5)
        # Across the circuit and facing backwards; in the infield; and far outside.
        for position, forward in (([-131, 0, 0], [0, 0, 1]), ([20, 0, 10], [1, 0, 0]), ([0, 0, 140], [0, 0, 1])):
            cars[0].place(position, forward)
            answered = drive(stream.ask, cars, 22)
            assert {now.drive_modes[0] for now in answered} == {DriveMode.DRIVING, DriveMode.RECOVERING}
            assert_is_racing(answered)
        for position in ([1e6, 1e6, -1e6], [0, -1e6, 0], [0, 0, 0]):
            cars[0].place(position, [0, 1, 1e-9])
            drive(stream.ask, cars, 0.2)


def test_a_car_that_has_flown_drives_on(level):
    car, = cars = on_the_grid(level)
    with level.drive() as stream:
        drive(stream.ask, cars, 3)
        car.velocity[1] = 4
        while car.position[1] >= 0:
            car.position = list(np.add(car.position, np.multiply(car.velocity, TICK_S)))
            car.velocity[1] -= 9.81 * TICK_S
            car.time_s += TICK_S
            flying = stream.ask(report(cars))
            assert flying.drive_modes[0] == DriveMode.DRIVING
            car.apply(*controls_of(flying)[0])
        car.position[1] = car.velocity[1] = 0
        assert_is_racing(drive(stream.ask, cars, 12))


@pytest.mark.parametrize("ups, falls_mps, within_s",
                         [([[0, -1, 0]], 0, 3), ([[1, 0, 0]], 0, 3), (None, 0, 10), (None, 30, 4)],
                         ids=["on_its_roof", "on_its_side", "with_no_ups", "falling"])
def test_a_helpless_car_asks_for_a_respawn_and_then_drives_on(level, ups, falls_mps, within_s):
    car, = cars = on_the_grid(level)
    with level.drive() as stream:
        drive(stream.ask, cars, 3)
        car.velocity, car.yaw_rate_rps, modes = [0, -falls_mps, 0], 0, []
        for _ in range(round(within_s / TICK_S)):
            car.time_s += TICK_S
            car.position[1] -= falls_mps * TICK_S
            now = stream.ask(report(cars, ups=ups))
            controls_of(now)
            modes.append(now.drive_modes[0])
        assert modes == sorted(modes) and modes[-1] == DriveMode.NEEDS_RESPAWN != modes[round(2 / TICK_S)]
        # A game respawns the car for as long as it is asked to, though that may not move it at all.
        for _ in range(round(3.1 / TICK_S)):
            if now.drive_modes[0] == DriveMode.NEEDS_RESPAWN:
                spot = level.respawn(car.position)
                car.place(spot.positions[0], spot.forwards[0])
            now, = drive(stream.ask, cars, TICK_S)
        answered = drive(stream.ask, cars, 6)
    assert {now.drive_modes[0] for now in answered} == {DriveMode.DRIVING}
    assert_is_racing(answered)


def test_the_guide_drives_three_clean_laps(server, monkeypatch):
    page = (EXAMPLES.parents[2] / "docs/own-car.md").read_text(encoding="utf-8")
    commands, = re.findall(r"```sh\n(.*?)```", page, re.S)
    subprocess.run(["sh", "-ec", commands], cwd=EXAMPLES, check=True)
    loop, *rest = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(loop.strip().splitlines()) <= 17

    positions, step = [], Car.step
    monkeypatch.setattr(Car, "step", lambda car, seconds: (step(car, seconds), positions.append(car.position[::2])))
    names = {}
    exec(loop, names)
    # The road reaches 6 m to each side of the file's points, which are (x, z).
    starts = np.loadtxt(EXAMPLES / "level_circuit.csv", delimiter=",")[:, :2]
    chords, offsets = np.roll(starts, -1, 0) - starts, np.array(positions)[::5, None] - starts
    shares = np.clip((offsets * chords).sum(2) / (chords**2).sum(1), 0, 1)
    assert np.linalg.norm(offsets - shares[..., None] * chords, axis=2).min(1).max() < 6
    # The car has less grip and power than the gt that it was said to be.
    promised = names["client"].call(OptimizeLineRequest(vehicle="mine", margin_m=1.8), OptimizeLineResponse)
    assert names["now"].best_lap_s[0] < 1.2 * promised.lap_time_s

    for code in rest:
        exec(code, names)
    learned, = names["now"].learned
    assert learned.vehicle.lateral_grip_mps2 == names["client"].vehicles()["learnt"].lateral_grip_mps2
    assert learned.vehicle.lateral_grip_mps2 == pytest.approx(1.1 * 9.81, rel=0.1)
    names["stream"].close()
