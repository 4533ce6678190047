"""Editors, a watcher and bots at work in one session, who note what they are told and when."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time

import grpc

import trackd
from project import BUILD, ENVIRONMENT, eventually
from routing import connect
from trackd.v1 import track_service_pb2 as track
from trackd.v1 import watch_service_pb2 as watch

LONGEST_S = 300  # Whatever becomes of the test.


def is_transient(code, reason):
    """As docs/cluster.md has it: nginx ends a call whose replica has died with INTERNAL."""
    return code == "UNAVAILABLE" or (not reason and code in ("INTERNAL", "CANCELLED"))


def marking(interface_id, mark):
    """An edit that no later one overwrites."""
    update = {"interface": {"id": interface_id}, "fields": {"attributes": {mark: "x"}}}
    return track.EditTrackRequest(edits=[{"update_interface": update}], write={"request_id": mark})


class Worker(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.times = []  # When it got on with its work.
        self.failure = None
        self._ends = time.monotonic() + LONGEST_S

    def run(self):
        try:
            self.work()
        except Exception as failure:
            self.failure = failure

    def wanted(self):
        return time.monotonic() < self._ends

    def finish(self):
        self._ends = 0
        self.join(60)
        assert self.failure is None and not self.is_alive(), self.failure

    def longest_wait_s(self, since):
        """It first waits to see the work going on."""
        now = time.monotonic()

        def goes_on():
            assert self.failure is None, self.failure
            return self.times and self.times[-1] > now

        eventually(goes_on, f"{type(self).__name__} goes on", 60)
        times = [since, *(one for one in list(self.times) if one > since)]
        return max(later - earlier for earlier, later in zip(times, times[1:]))


class Editor(Worker):
    """Repeats each edit until it is acknowledged. Each try goes to the next of its clients."""

    def __init__(self, author, clients, interface_ids):
        super().__init__()
        self.acknowledged = []  # Pairs of revision and mark.
        self._author, self._clients, self._ids = author, itertools.cycle(clients), interface_ids

    def work(self):
        for number, interface_id in enumerate(itertools.cycle(self._ids)):
            if not self.wanted():
                return
            mark = f"{self._author}-{number}"
            self.acknowledged.append((self._commit(marking(interface_id, mark)), mark))
            self.times.append(time.monotonic())

    def _commit(self, request):
        for _ in range(1000):
            time.sleep(0.05)
            try:
                return next(self._clients).call(request, track.EditTrackResponse).revision
            except trackd.Error as error:
                if not is_transient(error.code, error.reason):
                    raise
        raise TimeoutError(request)


class Watcher(Worker):
    """Resumes after the last revision that it was given."""

    def __init__(self, cluster, session, epoch, revision):
        super().__init__()
        self.changes = []  # Pairs of revision and the marks that the changed interface has.
        self.breaks = 0
        self._request = watch.WatchRequest(session=session, epoch=epoch, after_revision=revision)
        self._headers = [("authorization", f"Bearer {cluster.token}"), ("trackd-session", session)]
        self._channel = grpc.insecure_channel(cluster.proxy.address, [("grpc.enable_http_proxy", 0)])

    def work(self):
        method = self._channel.unary_stream("/trackd.v1.WatchService/Watch",
                                            watch.WatchRequest.SerializeToString, watch.WatchResponse.FromString)
        while self.wanted():
            try:
                for message in method(self._request, metadata=self._headers):
                    self._take(message)
            except grpc.RpcError as error:
                assert is_transient(error.code().name, ""), error
            self.breaks += 1
            time.sleep(0.05)

    def _take(self, message):
        assert not message.HasField("snapshot"), "the watch started again, and did not resume"
        if message.HasField("change"):
            [link] = message.change.links
            self.changes.append((message.revision, set(link.interface.attributes)))
            self._request.after_revision = message.revision
            self.times.append(time.monotonic())

    def finish(self):
        self._ends = 0
        self._channel.close()
        super().finish()


class Bots(Worker):
    """trackbot. Its telemetry comes several times a second, for as long as its cars are answered."""

    CARS = 6

    def __init__(self, cluster, session, token):
        super().__init__()
        self._telemetry, theirs = os.pipe()
        self._process = subprocess.Popen(
            ["timeout", str(LONGEST_S), BUILD / "bin/trackbot", "--json", session, f"--cars={self.CARS}",
             "--laps=0", f"--telemetry=/dev/fd/{theirs}"],
            env=ENVIRONMENT | {"TRACKD_SERVER": cluster.proxy.address, "TRACKD_TOKEN": token},
            pass_fds=[theirs], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        os.close(theirs)

    def work(self):
        with open(self._telemetry, "rb", buffering=0) as telemetry:
            while telemetry.read(1 << 16):
                self.times.append(time.monotonic())
        assert not self.wanted(), self._process.stderr.read()

    def finish(self):
        self._ends = 0
        self._process.send_signal(signal.SIGTERM)
        report, errors = self._process.communicate(timeout=60)
        super().finish()
        assert self._process.returncode == 0, errors
        cars = json.loads(report)["cars"]
        assert [(car["off_track_ticks"], car["respawns"]) for car in cars] == [(0, 0)] * self.CARS


class Workload:
    def __init__(self, cluster, session, bots_token):
        self.session = session
        self._cluster = cluster
        cluster.trackctl("import", session, "sample.json")
        shown = self._show(cluster.proxy)
        self._first_revision = int(shown["revision"]) + 1
        self.interface_ids = [int(one["id"]) for one in shown["paths"][0]["interfaces"]]
        # The second editor passes the proxy by, so that all three replicas commit to the session.
        self.editor = Editor("ann", [connect(cluster, session)], self.interface_ids)
        self._rival = Editor("bob", [connect(cluster, session, one) for one in cluster.replicas],
                             self.interface_ids[::-1])
        self.watcher = Watcher(cluster, session, shown["epoch"], int(shown["revision"]))
        self.bots = Bots(cluster, session, bots_token)
        self.workers = [self.editor, self._rival, self.watcher, self.bots]
        for worker in self.workers:
            worker.start()

    def _show(self, server):
        return json.loads(self._cluster.trackctl("--json", "show", self.session, server=server))

    def finish(self):
        """Each edit took one revision, and the watch gave each once, in order."""
        for worker in (self.editor, self._rival):
            worker.finish()
        edits = sorted(self.editor.acknowledged + self._rival.acknowledged)
        revisions = list(range(self._first_revision, self._first_revision + len(edits)))
        assert [revision for revision, _ in edits] == revisions
        eventually(lambda: self.watcher.failure or len(self.watcher.changes) >= len(edits), "the last change")
        for worker in (self.watcher, self.bots):
            worker.finish()
        assert [revision for revision, _ in self.watcher.changes] == revisions
        assert all(mark in marks for (_, mark), (_, marks) in zip(edits, self.watcher.changes))

    def assert_edits_are_on(self, replica):
        kept = [mark for one in self._show(replica)["paths"][0]["interfaces"] for mark in one["attributes"]]
        assert sorted(kept) == sorted(mark for _, mark in self.editor.acknowledged + self._rival.acknowledged)
