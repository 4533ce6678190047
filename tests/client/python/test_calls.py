"""Streaming RPCs, time limits, and what a write that is cancelled or times out reports."""

import contextlib
import hashlib
import importlib
import math
import os
import re
import select
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

import trackd
from conftest import ctl
from trackd._service import connection
from trackd.v1 import admin_service_pb2 as admin
from trackd.v1 import history_service_pb2 as history
from trackd.v1 import mesh_service_pb2 as mesh
from trackd.v1 import plan_service_pb2 as plan
from trackd.v1 import session_service_pb2 as sessions
from trackd.v1 import track_service_pb2 as track
from trackd.v1 import watch_service_pb2 as watch

HOLD = "hold-the-answers"


def revision(client):
    return client.call(sessions.GetSessionRequest(), sessions.GetSessionResponse).session.revision


def import_ring(folder, count):
    radius = 5 * count / math.tau
    angles = [math.tau * i / count for i in range(count)]
    rows = (f"{radius * math.cos(a)},{radius * math.sin(a)},5,5\n" for a in angles)
    (folder / "ring.csv").write_text("".join(rows))
    ctl("import", "s", folder / "ring.csv", "--closed")


def freeze(server):
    server.send_signal(signal.SIGSTOP)
    os.waitpid(server.pid, os.WUNTRACED)  # Its threads can still answer after the signal is sent.


@pytest.fixture
def far_client(client):
    """Once it has sent HOLD as a request id, it gets no answers until it sends that again."""

    def forward(listener):
        host, port = client.server.split(":")
        with listener.accept()[0] as near, socket.create_connection((host, port)) as far:
            holding = False
            with contextlib.suppress(OSError):
                while True:
                    source = select.select([near] if holding else [near, far], [], [])[0][0]
                    if not (data := source.recv(1 << 16)):
                        return
                    holding ^= source is near and HOLD.encode() in data
                    (far if source is near else near).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=forward, args=[listener], daemon=True).start()
        with trackd.Client("s", f"127.0.0.1:{listener.getsockname()[1]}") as opened:
            yield opened


@contextlib.contextmanager
def mock_server(monkeypatch, handlers):
    """`handlers` go by the RPC's name, and take and give bytes."""

    class Service(grpc.GenericRpcHandler):
        def service(self, details):
            return handlers.get(details.method.split("/")[-1])

    server = grpc.server(ThreadPoolExecutor(2), [Service()])
    monkeypatch.setenv("TRACKD_SERVER", f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    monkeypatch.delenv("TRACKD_TIMEOUT", raising=False)
    server.start()
    try:
        yield
    finally:
        server.stop(None)


def test_call_gives_each_jobs_result(client, tmp_path):
    files = [{"name": "sample.obj", "content": (tmp_path / "sample.obj").read_bytes()}]
    request = mesh.AddMeshRequest(files=files, layers=[{"layer": "road", "glob": "road_*"}])
    added = client.call(request, mesh.AddMeshResponse)
    traced = client.call(plan.TraceRoadRequest(layers=["road"]), plan.TraceRoadResponse)
    optimized = client.call(plan.OptimizeLineRequest(), plan.OptimizeLineResponse)
    assert [added.revision, traced.revision, optimized.revision] == [2, 3, 4]
    assert added.mesh.triangle_count > 0 and traced.closed
    assert 0 < optimized.lap_time_s < optimized.lap_time_before_s
    assert request.write.request_id == ""  # Or sending it again would do nothing.

    triangles = mesh.GetTrianglesRequest(mesh="sample.obj")
    with pytest.raises(ValueError, match=r"use Client.stream\(\)"):
        client.call(triangles, mesh.GetTrianglesResponse)
    parts = client.stream(triangles, mesh.GetTrianglesResponse)
    assert sum(len(part.corners) for part in parts) == 3 * added.mesh.triangle_count


def test_call_joins_an_answer_that_comes_in_parts(client, tmp_path):
    count = 25_000
    import_ring(tmp_path, count)

    def joined(request, response):
        assert len(list(client.stream(request, response))) > 1
        return client.call(request, response)

    [path] = joined(track.GetTrackRequest(), track.GetTrackResponse).paths
    assert len({one.id for one in path.interfaces}) == len(path.interfaces) == count
    [lap] = joined(track.GetLapsRequest(), track.GetLapsResponse).laps
    assert list(lap.distance_m) == sorted(lap.distance_m)
    assert lap.distance_m[-1] == pytest.approx(5 * count, abs=6)
    assert joined(track.ExportTrackRequest(), track.ExportTrackResponse).data == ctl("export", "s", "-")
    diff = joined(history.DiffRequest(**{"from": {"revision": 1}}), history.DiffResponse)
    assert len(diff.change.links) == count
    backup = joined(admin.BackupRequest(), admin.BackupResponse)
    assert hashlib.sha256(backup.data).hexdigest() == backup.sha256
    assert client.call(track.ValidateTrackRequest(), track.ValidateTrackResponse).revision == 2


def test_a_watch_needs_stream_and_may_be_quiet_for_longer_than_the_timeout(client):
    with pytest.raises(ValueError, match=r"use Client.stream\(\)"):
        client.call(watch.WatchRequest(), watch.WatchResponse)
    with client.stream(watch.WatchRequest(), watch.WatchResponse, timeout=0.5) as events:
        assert [next(events).WhichOneof("event") for _ in range(2)] == ["snapshot", "presences"]
        threading.Timer(0.8, ctl, ["session", "set", "s", "--spacing", 11]).start()
        assert next(events).revision == 2
        threading.Timer(0.05, events.cancel).start()
        assert list(events) == []


def test_each_kind_of_call_gives_up_on_a_frozen_server(client, server, monkeypatch):
    monkeypatch.setenv("TRACKD_TIMEOUT", "0.1")
    cars = trackd.Cars(client.grid(1).positions)
    with trackd.Client("s") as hasty, client.drive(timeout=0.5) as stream:
        stream.ask(cars)
        freeze(server)
        for call in (
            hasty.vehicles,
            lambda: stream.ask(cars),
            lambda: client.call(track.GetTrackRequest(), track.GetTrackResponse, timeout=0.1),
            lambda: next(hasty.stream(watch.WatchRequest(), watch.WatchResponse)),
            lambda: hasty.call(history.UndoRequest(), history.UndoResponse),  # It is never sent.
        ):
            with pytest.raises(trackd.Error, match=r"has not answered in 0\.[15] s") as raised:
                call()
            assert (raised.value.code, raised.value.may_have_committed) == ("DEADLINE_EXCEEDED", False)


def test_calls_have_a_deadline_unless_it_is_turned_off(monkeypatch):
    remaining = []

    def note(_, context):
        remaining.append(min(context.time_remaining(), 1e6))
        return b""

    with mock_server(monkeypatch, {"ListVehicles": grpc.unary_unary_rpc_method_handler(note)}):
        for timeout in (None, 100, math.inf):
            with trackd.Client("s", timeout=timeout) as client:
                client.vehicles()
        for flags in ([], ["--timeout", 100], ["--timeout", 0]):
            ctl(*flags, "vehicle", "list", "s")
    assert remaining == pytest.approx(2 * [30, 100, 1e6], rel=0.3)
    with pytest.raises(ValueError, match="timeout is -1"):
        trackd.Client("s", timeout=-1)
    monkeypatch.setenv("TRACKD_TIMEOUT", "soon")
    with pytest.raises(ValueError, match="TRACKD_TIMEOUT is 'soon'"):
        trackd.Client("s")


def test_by_default_it_is_silence_that_ends_a_long_stream(monkeypatch):
    def trickle(_, context):
        for _ in range(16):
            time.sleep(0.05)
            yield b""
        ended = threading.Event()
        context.add_callback(ended.set)
        ended.wait(30)

    monkeypatch.setattr(connection, "SLOW_TIMEOUT_S", 0.6)
    parts = []
    with mock_server(monkeypatch, {"Backup": grpc.unary_stream_rpc_method_handler(trickle)}):
        with trackd.Client("s") as client, pytest.raises(trackd.Error, match="has not answered"):
            parts.extend(client.stream(admin.BackupRequest(), admin.BackupResponse))
    assert len(parts) == 16


def test_every_rpc_is_treated_as_the_cpp_client_treats_it():
    root = Path(__file__).parents[3]
    pattern = r"(UNARY|STREAM)\((\w+), (\w+), k(\w+), k(\w+)\)"
    table = re.findall(pattern, (root / "client/cpp/rpcs.h").read_text())
    protos = "".join(path.read_text() for path in (root / "proto/trackd/v1").glob("*.proto"))
    assert {row[2] for row in table} == set(re.findall(r"rpc (\w+)\((?!stream)", protos))
    for kind, service, name, pace, effect in table:
        messages = importlib.import_module(f"trackd.v1.{service.lower()}_service_pb2")
        rpc = connection.rpc_taking(getattr(messages, name + "Request").DESCRIPTOR)
        assert (rpc.streams, rpc.commits, rpc.changes, rpc.default_timeout) == (
            kind == "STREAM", effect == "Commit", effect != "None", 600 if pace == "Slow" else 30), name


def test_a_job_that_is_given_up_in_time_never_commits(client, tmp_path):
    import_ring(tmp_path, 20_000)
    request = plan.OptimizeLineRequest(overtaking=True)
    with pytest.raises(trackd.Error, match="nothing was changed") as raised:
        client.call(request, plan.OptimizeLineResponse, timeout=0.1)
    assert (raised.value.code, raised.value.reason) == ("DEADLINE_EXCEEDED", "WRITE_CANCELLED")

    with pytest.raises(trackd.Interrupted, match="nothing was changed") as interrupted:
        with client.stream(request, plan.OptimizeLineResponse) as job:
            next(job)
            raise KeyboardInterrupt
    assert interrupted.value.committed is False

    with client.stream(request, plan.OptimizeLineResponse) as job:
        assert next(job).progress.stage == plan.JobProgress.STAGE_WAITING
    assert job.result is None
    request.write.request_id = job.request_id
    with pytest.raises(trackd.Error, match="was cancelled"):
        client.call(request, plan.OptimizeLineResponse)
    assert revision(client) == 2


def test_a_write_that_is_given_up_too_late_gives_its_result(client, far_client):
    def await_revision(number):
        while revision(client) < number:
            time.sleep(0.01)

    def press_ctrl_c_at(number):
        await_revision(number)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def edit(id):
        return track.EditTrackRequest(edits=[{"create_interface": {}}], write={"request_id": HOLD + id})

    job = far_client.stream(plan.OptimizeLineRequest(write={"request_id": HOLD}), plan.OptimizeLineResponse)
    await_revision(2)
    result = job.cancel()
    assert (result.revision, result.progress.stage) == (2, plan.JobProgress.STAGE_DONE)

    assert far_client.call(edit("a"), track.EditTrackResponse, timeout=0.7).revision == 3

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Thread(target=press_ctrl_c_at, args=[4]).start()
    with pytest.raises(trackd.Interrupted, match="too late") as interrupted:
        far_client.call(edit("b"), track.EditTrackResponse)
    signal.signal(signal.SIGINT, before)
    assert (interrupted.value.committed, interrupted.value.result.revision) == (True, 4)
    assert client.cancel_write(HOLD + "b").revision == 4


def test_a_job_whose_server_dies_is_left_in_doubt(client, server, tmp_path):
    import_ring(tmp_path, 20_000)
    job = client.stream(plan.OptimizeLineRequest(overtaking=True), plan.OptimizeLineResponse)
    next(job)
    server.kill()
    server.wait()
    with pytest.raises(trackd.Error, match="may have been committed") as raised:
        list(job)
    assert (raised.value.may_have_committed, raised.value.request_id) == (True, job.request_id)
