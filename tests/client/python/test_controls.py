"""Controls through a real server, for the car of the guide, which shares no model with the driver."""

import dataclasses
import math
import sys

import numpy as np
import pytest

import trackd
from conftest import EXAMPLES, ctl
from trackd import Cars, DriveMode, Driver, Output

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
        assert len(kept[2]) < 50
        assert [len(state) < 50 for state in stream.ask(look, forget_ids=[7]).states] == [False, True, True]
        assert all(len(state) < 50 for state in stream.ask(dataclasses.replace(look, states=[b""] * 3)).states)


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

    for outputs in (Output.CONTROLS | Output.STATE, Output.CONTROLS | Output.LEARNED):
        with pytest.raises(trackd.Error, match="over 4 MB") as raised:
            level.query(many(16384, outputs))
        most = int(str(raised.value).split(" for ")[-1].split()[0])
        assert len(level.query(many(most, outputs)).throttle) == most
    with level.drive() as stream:
        stream.ask(many(16384, Output.CONTROLS))
        one_more = dataclasses.replace(many(1, Output.CONTROLS), ids=[20000])
        stream.ask(one_more, forget_ids=[5])
        with pytest.raises(trackd.Error, match="has had controls for over 16384 cars"):
            stream.ask(dataclasses.replace(one_more, ids=[20001]))


def test_a_learnt_car_is_saved_as_a_vehicle(level):
    drivers = [Driver("kart"), Driver()]
    with level.drive() as stream:
        tell = lambda cars: report(cars, WANTED | Output.LEARNED, drivers=drivers, driver_indexes=[1])
        learned, = drive(stream.ask, on_the_grid(level), 10, tell)[-1].learned
    assert learned.vehicle.name == "gt"
    level.put_vehicle("learnt", learned.vehicle)
    learned.vehicle.name = "learnt"
    assert level.vehicles()["learnt"] == learned.vehicle
