"""Three replicas behind nginx outlast failures, under editors and bots. Each replica has a session."""

import contextlib
import json
import signal
import time

import pytest

import trackd
from project import eventually
from routing import a_session_on_each_replica, await_return, connect
from trackd.v1 import drive_service_pb2 as drive
from trackd.v1 import track_service_pb2 as track
from workers import BOTS_LONGEST_WAIT_S, Bots
from workload import Workload, marking


@pytest.fixture(scope="module")
def bots_token(servers):
    """A stored one, so that checking it might need the database."""
    return servers.trackctl("token", "create", "bots", "--role", "bot").strip()


@pytest.fixture
def loads(cluster, bots_token):
    """Each replica's workload. Afterwards, nothing that was acknowledged may be missing."""
    with contextlib.ExitStack() as stack:
        started = {}
        for replica, session in a_session_on_each_replica(cluster).items():
            started[replica] = Workload(cluster, session, bots_token)
            stack.callback(started[replica].finish)
        for load in started.values():
            for worker in load.workers:
                worker.longest_wait_s(time.monotonic())
        yield started
    # One that has just started knows only what the database does.
    cluster.replicas[0].stop()
    cluster.start()
    for load in started.values():
        for replica in cluster.replicas:
            load.assert_edits_are_on(replica)


@pytest.fixture
def assert_all_go_on(loads, capsys):
    def check(event, since, kinds=("bots", "editor", "watcher")):
        waits = {kind: max(getattr(load, kind).longest_wait_s(since) for load in loads.values())
                 for kind in kinds}
        with capsys.disabled():
            print(f"\n{event}, the longest waits:", *(f"{kind} {s:.2f} s," for kind, s in waits.items()), end="")
        assert waits["bots"] < BOTS_LONGEST_WAIT_S

    return check


def has_bots(replica):
    before = replica.metric("trackd_drive_cars_total")
    time.sleep(0.5)
    return replica.metric("trackd_drive_cars_total") > before


def bodies(cluster, session, server):
    return len(json.loads(cluster.trackctl("--json", "body", "list", session, server=server)).get("entries", []))


def test_any_replica_may_be_killed(cluster, loads, assert_all_go_on):
    for number, replica in enumerate(cluster.replicas, 1):
        eventually(lambda: has_bots(replica), "bots on the replica")
        load, since = loads[replica], time.monotonic()
        breaks = load.watcher.breaks
        replica.stop(signal.SIGKILL)
        eventually(lambda: load.watcher.breaks > breaks, "the watch breaks")
        assert_all_go_on(f"Replica {number} killed", since)
        replica.start()
        await_return(cluster, replica, load.session)


def test_a_rolling_restart_leaves_each_session_on_its_own_replica(cluster, loads, assert_all_go_on):
    since = time.monotonic()
    for replica in cluster.replicas:
        assert replica.stop(signal.SIGTERM) == 0
        replica.start()
        await_return(cluster, replica, loads[replica].session)
    for replica, load in loads.items():
        eventually(lambda: bodies(cluster, load.session, replica) == Bots.CARS, "the bots are back")
        assert bodies(cluster, load.session, cluster.proxy) == Bots.CARS
    assert_all_go_on("A rolling restart", since)


def test_nginx_may_be_reloaded(cluster, loads, assert_all_go_on):
    since = time.monotonic()
    breaks = {load: load.watcher.breaks for load in loads.values()}
    cluster.proxy.reload()
    eventually(lambda: all(load.watcher.breaks > count for load, count in breaks.items()), "the watches break")
    assert_all_go_on("nginx reloaded", since)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shutdown", "crash"])
def test_without_the_database_queries_work_and_edits_wait(how, cluster, loads, bots_token, assert_all_go_on):
    since = time.monotonic()
    cluster.database.stop(how)
    for replica, load in loads.items():
        with trackd.Client(load.session, cluster.proxy.address, token=bots_token) as bot:
            answer = bot.call(drive.GetSpeedRequest(position={"x": 1}), drive.GetSpeedResponse)
        assert answer.target_speed_mps > 0
        with connect(cluster, load.session) as editor, pytest.raises(trackd.Error) as refused:
            editor.call(marking(load.interface_ids[0], "refused"), track.EditTrackResponse)
        assert (refused.value.code, refused.value.reason) == ("UNAVAILABLE", "STORE_UNAVAILABLE")
        eventually(lambda: replica.metric("trackd_store_up") == 0, "the gauge falls")
        cluster.trackctl("health", server=replica)  # Or Kubernetes would take every replica away.
    # Bots that only waited for the database would be found out.
    time.sleep(max(0, since + BOTS_LONGEST_WAIT_S + 1 - time.monotonic()))
    assert_all_go_on("PostgreSQL down", since, ["bots"])

    since = time.monotonic()
    cluster.database.start()
    assert_all_go_on("PostgreSQL started again", since)
    for replica in cluster.replicas:
        eventually(lambda: replica.metric("trackd_store_up") == 1, "the gauge rises")
