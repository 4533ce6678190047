"""deploy/nginx.conf routes by session, and lets through all that a replica would serve."""

import contextlib
import hashlib
import http.client
import json
import os
import signal
import struct
import threading
import time

import pytest

import trackd
from routing import a_session_on_each_replica, await_return, connect, new_session, replica_for
from servers import HTTP_PORT
from trackd.v1 import plan_service_pb2 as plan
from trackd.v1 import upload_service_pb2 as upload
from trackd.v1 import watch_service_pb2 as watch


@contextlib.contextmanager
def fetch(cluster, path, headers={}, body=None):
    with contextlib.closing(http.client.HTTPConnection(cluster.proxy.host, HTTP_PORT, timeout=30)) as connection:
        connection.request("POST" if body else "GET", path, body, headers)
        yield connection.getresponse()


def web_frames(cluster, request, headers=None):
    """A gRPC-Web call's messages as they come, and last its trailers."""
    [service] = request.DESCRIPTOR.file.services_by_name.values()
    path = f"/{service.full_name}/{request.DESCRIPTOR.name.removesuffix('Request')}"
    message = request.SerializeToString()
    headers = {"trackd-session": request.session} if headers is None else headers
    headers = {"Content-Type": "application/grpc-web", "Authorization": f"Bearer {cluster.token}"} | headers
    with fetch(cluster, path, headers, struct.pack(">BI", 0, len(message)) + message) as response:
        assert response.status == 200
        while start := response.read(5):
            yield response.read(struct.unpack(">BI", start)[1])


def web_call(cluster, request, headers=None):
    *messages, trailers = web_frames(cluster, request, headers)
    assert b"grpc-status:0" in trailers.replace(b" ", b""), trailers
    return messages[0]


def test_both_ports_agree_and_a_failure_moves_only_that_replicas_sessions(cluster):
    def replicas():
        by_grpc = {session: replica_for(cluster, session) for session in sessions}
        assert by_grpc == {session: replica_for(cluster, session, lambda request: web_call(cluster, request))
                           for session in sessions}
        return by_grpc

    sessions = [*a_session_on_each_replica(cluster).values(), *(new_session(cluster) for _ in range(12))]
    before = replicas()
    cluster.replicas[1].stop()
    moved = [session for session, replica in replicas().items() if replica is not before[session]]
    assert moved == [session for session in sessions if before[session] is cluster.replicas[1]]

    cluster.start()
    cluster.proxy.stop()  # So that the next test meets a proxy that shuns none.


def test_a_client_that_names_no_session_stays_on_one_replica(cluster):
    session = new_session(cluster)
    reached = {replica_for(cluster, session, lambda request: web_call(cluster, request, {})) for _ in range(6)}
    assert len(reached) == 1


def test_a_large_upload_goes_through_both_ports_in_turn(cluster):
    chunk, count = os.urandom(4_000_000), 8
    with connect(cluster, new_session(cluster)) as client:
        started = client.call(upload.StartUploadRequest(size_bytes=count * len(chunk)), upload.StartUploadResponse)
        names = {"session": client.session, "upload_id": started.upload_id}
        for index in range(count):
            write = upload.WriteUploadRequest(**names, offset_bytes=index * len(chunk), data=chunk)
            written = (upload.WriteUploadResponse.FromString(web_call(cluster, write)) if index % 2
                       else client.call(write, upload.WriteUploadResponse))
            assert written.received_bytes == (index + 1) * len(chunk)
        finish = upload.FinishUploadRequest(**names, sha256=hashlib.sha256(chunk * count).hexdigest())
        client.call(finish, upload.FinishUploadResponse)

        with pytest.raises(trackd.Error) as refused:
            client.call(upload.WriteUploadRequest(**names, data=chunk * 2), upload.WriteUploadResponse)
        assert refused.value.code == "RESOURCE_EXHAUSTED"


def test_a_drive_stream_may_send_more_than_any_one_message(cluster):
    session = new_session(cluster)
    cluster.trackctl("import", session, "sample.json")
    with connect(cluster, session) as client, client.drive() as stream:
        positions = client.grid(1).positions.repeat(10_000, axis=0)
        for _ in range(40):  # 10 MB in all.
            assert len(stream.ask(trackd.Cars(positions)).target_speed_mps) == len(positions)


def test_a_drive_stream_outlasts_a_pause_but_not_a_frozen_replica(cluster):
    session = new_session(cluster)
    cluster.trackctl("import", session, "sample.json")
    replica = replica_for(cluster, session)
    with connect(cluster, session) as client, client.drive(patience=0) as stream:
        cars = trackd.Cars(client.grid(1).positions)
        stream.ask(cars)
        time.sleep(7)  # Over twice what the proxy waits for a sign of life.
        assert len(stream.ask(cars).target_speed_mps) == 1
        replica.process.send_signal(signal.SIGSTOP)
        os.waitpid(replica.process.pid, os.WUNTRACED)  # Its threads can still answer after the signal is sent.
        thaw = threading.Timer(15, replica.process.send_signal, [signal.SIGCONT])
        thaw.start()
        try:
            with pytest.raises(trackd.Error):
                stream.ask(cars)
        finally:
            thaw.cancel()
            replica.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def frozen(replica):
    replica.process.send_signal(signal.SIGSTOP)
    os.waitpid(replica.process.pid, os.WUNTRACED)  # Its threads can still answer after the signal is sent.
    try:
        yield
    finally:
        replica.process.send_signal(signal.SIGCONT)


def test_calls_on_both_ports_pass_a_frozen_replica_by_and_return_when_it_thaws(cluster):
    session = new_session(cluster)
    cluster.trackctl("import", session, "sample.json")
    home = replica_for(cluster, session)
    with frozen(home):
        # It makes one call and no retry, which would wait out its timeout on that replica.
        assert cluster.trackctl("--timeout", 15, "speed", session, "--at=0,0,0")
        assert "revision 2" in cluster.trackctl("--timeout", 15, "session", "set", session, "--spacing", 11)
        present = watch.UpdatePresenceRequest(session=session, presence={"id": "browser"})
        web_call(cluster, present)
        with connect(cluster, session) as client:
            listed = client.call(watch.ListPresenceRequest(), watch.ListPresenceResponse)
        assert [one.id for one in listed.present] == ["browser"]
    await_return(cluster, home, session)


def test_a_job_that_is_cancelled_while_its_replica_is_frozen_stays_so_when_it_thaws(cluster):
    session = new_session(cluster)
    cluster.trackctl("import", session, "sample.json")
    home = replica_for(cluster, session)
    request = plan.OptimizeLineRequest(overtaking=True, write={"request_id": "job"})
    # The job's own call stays open, so only the store can tell the replica that it was cancelled.
    with connect(cluster, session, home) as direct, connect(cluster, session) as proxied:
        job = direct.stream(request, plan.OptimizeLineResponse)
        next(job)
        with frozen(home):
            assert not proxied.cancel_write("job").committed
        with pytest.raises(trackd.Error) as refused:
            list(job)
        assert refused.value.reason == "WRITE_CANCELLED"
    assert json.loads(cluster.trackctl("--json", "log", session, server=home))["revision"] == 1
    await_return(cluster, home, session)


def test_a_browsers_watch_is_not_held_back(cluster):
    session = new_session(cluster)
    with contextlib.closing(web_frames(cluster, watch.WatchRequest(session=session))) as frames:
        events = (watch.WatchResponse.FromString(frame).WhichOneof("event") for frame in frames)
        assert [next(events), next(events)] == ["snapshot", "presences"]
        cluster.trackctl("session", "set", session, "--spacing", "11")
        assert next(events) == "change"


@pytest.mark.parametrize("host, origin, status", [
    ("tracks.example.com:8443", "https://tracks.example.com:8443", 200),
    ("tracks.example.com:8443", "https://tracks.example.com", 403),
    ("other.example:8443", "https://other.example:8443", 403),
])
def test_the_replica_judges_the_browsers_own_host(cluster, host, origin, status):
    with fetch(cluster, "/", {"Host": host, "Origin": origin}) as response:
        assert response.status == status


def test_metrics_are_not_passed_on(cluster):
    with fetch(cluster, "/metrics", {"Authorization": f"Bearer {cluster.token}"}) as response:
        assert response.status == 404
