"""Streams that outlast their connection, and answers that are too large for one message."""

import threading
import time

import numpy as np
import pytest

import trackd
from conftest import circle
from trackd import Bodies, Cars, Output

TICK_S = 0.05


def lapping(tick):
    """Three bodies on `circle()`, of which the second gains on the first."""
    speeds = np.array([15, 20, 10])
    angles = speeds * tick * TICK_S / 50 + [0.8, 0, 3]
    outward = np.c_[np.sin(angles), np.zeros(3), np.cos(angles)]
    forwards = np.cross([0, 1, 0], outward)
    outputs = Output.PROGRESS | Output.CONTROLS | Output.TRAFFIC
    return Cars(50 * outward, outputs, forwards, ids=[1, 2, 3], time_s=tick * TICK_S, bodies=Bodies(speeds))


def bits(answers):
    names = ("progress_m", "laps", "this_lap_s", "wheel_angle_rad", "throttle", "brake", "traffic_speed_mps")
    return b"".join(getattr(answers, name).tobytes() for name in names)


def test_cars_go_on_bit_for_bit_when_the_server_restarts(ring, server):
    def run(restarts):
        with ring.drive() as stream:
            for tick in range(300):
                if tick in restarts:
                    server.stop()
                    threading.Timer(0.02, server.start).start()
                answers = stream.ask(lapping(tick), forget_ids=[3] if tick == 140 else [])
                assert answers.errors == {}
                yield bits(answers)
            assert stream.reconnects == len(restarts)

    # Just after the first checkpoint, with the batch that takes the second, and with a log behind it.
    assert list(run({1, 129, 200})) == list(run(set()))


def test_a_stream_gives_up_when_its_patience_is_over(ring, server):
    with ring.drive(patience=0.3) as patient, ring.drive(patience=0) as hasty, ring.drive() as unused:
        cars = Cars(circle())
        patient.ask(cars)
        hasty.ask(cars)
        server.stop()
        for stream, least_s in ((patient, 0.1), (hasty, 0), (unused, 0)):
            started = time.monotonic()
            with pytest.raises(trackd.Error) as raised:
                stream.ask(cars)
            assert raised.value.code == "UNAVAILABLE" and least_s <= time.monotonic() - started < 9
            with pytest.raises(trackd.Error, match="the stream is over"):
                stream.ask(cars)


def test_trains_go_on_when_the_server_restarts(client, server, tmp_path):
    client.import_track(tmp_path / "railway.tmx")

    def run(restarts):
        with client.trains(seed=3) as trains:
            for tick in range(150):
                if tick in restarts:
                    server.restart()
                now = trains.advance(tick * 0.5)
                yield [(train.id, train.positions.tobytes()) for train in now.trains], now.events
            client.hold([now.trains[0].id])
            assert [live.held for live in client.bodies() if live.body.id == now.trains[0].id] == [True]
            assert trains.reconnects == len(restarts)

    expected = list(run(set()))
    assert trackd.TrainEventKind.SPAWNED in [event.kind for _, events in expected for event in events]
    assert list(run({60, 140})) == expected


def test_an_answer_over_4_mb_is_what_small_ones_would_be(client):
    positions = np.random.default_rng(1).uniform(-200, 200, (3000, 3))
    positions[2500] = np.nan

    def cars(rows):
        return Cars(positions[rows], Output.PREVIEW | Output.PROGRESS, preview_m=100, preview_count=32)

    small = [client.query(cars(slice(first, first + 1000))) for first in (0, 1000, 2000)]
    with client.drive() as stream:
        for whole in (client.query(cars(slice(None))), stream.ask(cars(slice(None)))):
            assert 4 * whole.preview.points.nbytes > 8e6 and list(whole.errors) == [2500]
            np.testing.assert_array_equal(whole.preview.points, np.vstack([part.preview.points for part in small]))
            assert sorted(whole.places) == list(range(3000))  # Among all the cars, with 0 for the bad one.
        assert len(stream.ask(cars(slice(5))).places) == 5
