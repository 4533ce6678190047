"""The Python package against a real server. ctest puts the package and the programs on the paths."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest

import trackd
from conftest import ctl
from trackd import Bodies, Cars, Driver, Output, Route
from trackd.v1 import body_pb2, cars_pb2, driver_pb2
from trackd.v1 import drive_service_pb2 as drive

EVERYTHING = ~(Output.TRAFFIC | Output.TRAILERS)  # That needs no bodies.


def test_every_column_is_what_the_plain_messages_give(client):
    grid = client.grid(6)
    drivers = [Driver(), Driver("kart", 1, Route([2], reversed=True))]
    cars = Cars(grid.positions + 0.3, EVERYTHING, grid.forwards, 12, preview_m=40, preview_count=5,
                drivers=drivers, driver_indexes=[0, 1] * 3, hints=grid.hints, ids=range(10, 16))
    answers = client.query(cars)
    batch = cars_pb2.CarBatch(
        positions=cars.positions.ravel(), forwards=grid.forwards.ravel(), look_ahead_m=[12],
        outputs=[cars_pb2.Output.Value("OUTPUT_" + one.name) for one in Output if one in EVERYTHING],
        preview={"length_m": 40, "count": 5},
        drivers=[{}, {"vehicle": "kart", "line": 1, "route": {"branch_ids": [2], "reversed": True}}],
        driver_indexes=[0, 1] * 3, hints=grid.hints.tolist())
    plain = client.call(drive.QueryCarsRequest(cars=batch), drive.QueryCarsResponse).cars
    for ours, theirs in ((answers, plain), (answers.preview, plain.preview)):
        assert all(name in dir(ours) for name in theirs.DESCRIPTOR.fields_by_name)
        for name in {field.name for field, _ in theirs.ListFields()} - {"preview", "states", "learned"}:
            assert len(getattr(ours, name)) == 6
            np.testing.assert_array_equal(getattr(ours, name).ravel(), getattr(theirs, name), name)
    assert answers.states == list(plain.states)
    assert [(car.vehicle.name, car.vehicle.braking_mps2, car.delay_s) for car in answers.learned] == [
        (car.vehicle.name, car.vehicle.braking_mps2, car.delay_s) for car in plain.learned]
    assert answers.preview.points.shape == (6, 5, 3)
    assert answers.wrong_way.tolist() == [False, True] * 3
    assert all(driver_pb2.Turn.Value("TURN_" + turn.name) == turn for turn in trackd.Turn)


def test_arrays_of_any_type_and_layout_are_taken(client):
    points = np.round(client.grid(8).positions)
    expected = client.query(Cars(points)).station_m
    for given in (points.tolist(), points.astype(np.float32), np.asfortranarray(points), points.astype(">i4")):
        np.testing.assert_array_equal(client.query(Cars(given)).station_m, expected)
    assert client.query(Cars(np.empty((0, 3)))).aim_points.shape == (0, 3)
    with pytest.raises(ValueError, match=r"positions has the shape \(3, 8\)"):
        client.query(Cars(points.T))
    for name in ("laps", "states"):
        with pytest.raises(AttributeError, match=name + " was not asked for"):
            getattr(client.query(Cars(points)), name)


def test_a_bad_car_is_flagged_and_a_bad_call_raises(client, server):
    answers = client.query(Cars([[0, 0, 0], [np.nan, 0, 0]]))
    assert {index: error.reason for index, error in answers.errors.items()} == {1: "INVALID_VALUE"}
    assert np.isnan(answers.station_m).tolist() == [False, True]
    with trackd.Client("nobody") as other, other.drive() as stream, pytest.raises(trackd.Error) as raised:
        stream.ask(Cars([[0, 0, 0]]))
    assert (raised.value.code, raised.value.reason) == ("NOT_FOUND", "UNKNOWN_SESSION")
    server.kill()
    server.wait()
    with pytest.raises(trackd.Error, match="cannot reach trackd"):
        client.vehicles()


def test_a_stream_keeps_progress_until_a_car_is_forgotten(client):
    ahead = client.query(Cars(client.grid(1).positions, Output.PREVIEW, preview_m=5000, preview_count=100))
    with client.drive() as stream:
        for second, point in enumerate(ahead.preview.points[0]):
            answers = stream.ask(Cars([point, point], Output.PROGRESS, time_s=second))
        assert answers.progress_m == pytest.approx(4997, abs=5)
        answers = stream.ask(Cars([point, point], Output.PROGRESS, time_s=100), forget_ids=np.array([1]))
        assert answers.laps[0] > 0 and answers.laps[1] == 0


def test_routes_respawns_and_tokens(client):
    ctl("path", "set", "s", 2, "--ai-avoid", "false")
    assert client.choose_route(1, branch_chance=1) == Route((2,))
    spot = client.respawn([500, -40, 500])
    assert client.query(Cars(spot.positions, Output.WALLS, hints=spot.hints)).t == pytest.approx(0.5, abs=0.02)
    secret = json.loads(ctl("--json", "token", "create", "root", "--role", "admin"))["secret"]
    with pytest.raises(trackd.Error, match="needs a token"):
        client.vehicles()
    with trackd.Client("s", token=secret) as trusted:
        assert trusted.vehicles()["kart"].top_speed_mps == 28


def test_the_example_bot_laps_the_sample_circuit(server):
    bot = Path(__file__).parents[3] / "client/python/examples/bot.py"
    printed = subprocess.run([sys.executable, bot, "s"], check=True, capture_output=True, text=True).stdout
    assert len(re.findall(r"2 laps, best [345]\d\.\d\d s, 0 ticks off", printed)) == 4, printed


def test_bodies_yield_pull_trailers_and_show_in_scans(client, tmp_path):
    (tmp_path / "straight.csv").write_text("".join(f"{x},0,5,5\n" for x in range(0, 500, 10)))
    ctl("import", "s", tmp_path / "straight.csv", "--open")
    grid = client.grid(3, columns=1)
    kinds = [body_pb2.BodyKind(trailers=1), body_pb2.BodyKind()]
    cars = Cars(
        grid.positions[::2],
        Output.TRAFFIC | Output.TRAILERS,
        forwards=grid.forwards[::2],
        ids=[5, 6],
        drivers=[Driver(skill=0.5)],
        bodies=Bodies([0, 20], kinds, [0, 1]),
    )
    with client.drive() as stream:
        now = stream.ask(cars)
        ranges = client.scan(grid.positions[2] + [0, 0.5, 0], grid.forwards[2], 3, ignore_ids=6)
    assert list(now.yields_to_ids) == [0, 5]
    assert list(now.hindrances) == [body_pb2.HINDRANCE_NONE, body_pb2.HINDRANCE_YIELDING]
    assert now.traffic_speed_mps[1] < now.target_speed_mps[1]
    assert now.trailer_positions.shape == now.trailer_forwards.shape == (1, 3)
    to_trailer_m = np.linalg.norm(now.trailer_positions[0] - grid.positions[2])
    assert ranges.shape == (1, 3)
    assert ranges[0, 1] == pytest.approx(to_trailer_m - 2.25, abs=1e-3)


def test_calls_and_streams_name_their_session_in_a_header(monkeypatch):
    def echo(_, context):
        context.abort(grpc.StatusCode.ABORTED, dict(context.invocation_metadata())["trackd-session"])

    handlers = {
        "ListVehicles": grpc.unary_unary_rpc_method_handler(echo),
        "Drive": grpc.stream_stream_rpc_method_handler(echo),
    }
    service = grpc.method_handlers_generic_handler("trackd.v1.DriveService", handlers)
    proxy = grpc.server(ThreadPoolExecutor(2), [service])
    monkeypatch.setenv("TRACKD_SERVER", f"127.0.0.1:{proxy.add_insecure_port('127.0.0.1:0')}")
    proxy.start()
    try:
        with trackd.Client("spa") as routed:
            with pytest.raises(trackd.Error, match="spa"):
                routed.vehicles()
            with routed.drive() as stream, pytest.raises(trackd.Error, match="spa"):
                stream.ask(Cars(np.zeros((1, 3))))
    finally:
        proxy.stop(None)
