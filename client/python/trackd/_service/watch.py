"""Following a session as it changes, and seeing who else is there."""

import threading
from typing import Any

from numpy.typing import ArrayLike

from trackd._edited import Ref
from trackd._errors import Error
from trackd._results import Commit, Presence, Update
from trackd._service.caller import ClientBase
from trackd._service.calls import Call
from trackd._service.connection import checked_patience, is_dropped
from trackd._service.convert import decode
from trackd._service.tracks import decode_change


class Watch:
    """An endless iterator of `Update`s, from `Client.watch()`. `close()` ends it, from any thread.

    If the connection is lost, it resumes after the last update, with no gap and no repeat.
    """

    def __init__(self, client: ClientBase, epoch: str, revision: int, presence: bool, patience: float) -> None:
        self._client = client
        self._epoch, self._revision = epoch, revision
        self._presence = presence
        self._patience = checked_patience(patience)
        self._closed = threading.Event()
        self._call: Call[Any] | None = None
        self._first = self._read()  # So that it has started, or has failed, by the time that it is returned.

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> "Watch":
        return self

    def __next__(self) -> Update:
        while not self._closed.is_set():
            event, self._first = self._first, None
            try:
                if event is None:
                    event = self._client._connection.persist(self._read, self._patience, is_dropped)
            except BaseException:
                self.close()
                raise
            if event is not None and (self._presence or not event.HasField("presences")):
                return _decode_update(event)
        raise StopIteration

    def close(self) -> None:
        self._closed.set()
        if (call := self._call) is not None:
            call.cancel()

    def _read(self) -> Any:
        """One event with all its parts, or None once the watch has been closed."""
        call = self._call or self._client._start("Watch", epoch=self._epoch, after_revision=self._revision)
        self._call = call
        if self._closed.is_set():
            call.cancel()
        try:
            event = part = next(call)
            while part.more:
                event.MergeFrom(part := next(call))
        except StopIteration:
            self._call = None
            if self._closed.is_set():
                return None
            raise Error("UNAVAILABLE", "", "the server ended the watch") from None
        except Error:
            self._call = None
            raise
        self._epoch, self._revision = event.epoch, event.revision
        return event


def _decode_update(event: Any) -> Update:
    kind = event.WhichOneof("event")
    return Update(
        event.revision,
        event.epoch,
        decode_change(getattr(event, kind)) if kind in ("snapshot", "change") else None,
        kind == "snapshot",
        decode(Commit, event.commit) if event.HasField("commit") else None,
        tuple(decode(Presence, one) for one in event.presences.present) if kind == "presences" else None,
    )


class WatchCalls(ClientBase):
    def watch(
        self, after: int | None = None, *, epoch: str = "", presence: bool = False, patience: float = 60
    ) -> Watch:
        """Gives a snapshot and then every commit, or only the commits `after` a revision.

        That revision is of `epoch`, which defaults to the session's. With `presence`, there is an
        update whenever someone comes or goes. It waits `patience` seconds for a server that is away.
        """
        if after is not None and not epoch:
            epoch = self._ask("GetSession").session.epoch
        return Watch(self, "" if after is None else epoch, after or 0, presence, patience)

    def presences(self) -> list[Presence]:
        return [decode(Presence, one) for one in self._ask("ListPresence").present]

    def update_presence(
        self, id: str, *, colour: ArrayLike | None = None, current_interface: Ref = 0,
        cursor: ArrayLike | None = None, selection: tuple[Ref, Ref] = (0, 0), leave: bool = False,
    ) -> None:
        """Shows this client to the session's editors for the next 15 seconds. `id` tells its windows apart."""
        self._ask("UpdatePresence", leave=leave, presence=dict(
            id=id, colour=colour, current_interface_id=current_interface, cursor=cursor,
            selection_first_id=selection[0], selection_last_id=selection[1]))
