"""Editors, a watcher and bots at work in one session, who note what they are told and when."""

import itertools
import json
import time

import grpc

import trackd
from project import eventually
from routing import connect
from trackd.v1 import track_service_pb2 as track
from trackd.v1 import watch_service_pb2 as watch
from workers import Bots, Worker


def is_transient(code, reason):
    """As docs/cluster.md has it: nginx ends a call whose replica has died with INTERNAL."""
    return code == "UNAVAILABLE" or (not reason and code in ("INTERNAL", "CANCELLED"))


def marking(interface_id, mark):
    """An edit that no later one overwrites."""
    update = {"interface": {"id": interface_id}, "fields": {"attributes": {mark: "x"}}}
    return track.EditTrackRequest(edits=[{"update_interface": update}], write={"request_id": mark})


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
        self.bots = Bots(cluster.proxy.address, session, bots_token)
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
