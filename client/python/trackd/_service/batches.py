"""Commits edits: at once, or many as one revision."""

from collections.abc import Sequence
from typing import Any

from trackd._service.caller import ClientBase
from trackd._service.edits import Editor, Step
from trackd.v1.edit_pb2 import Edit
from trackd.v1.track_service_pb2 import EditTrackRequest, EditTrackResponse


class Batch(Editor):
    """Edits that are committed together when the `with` block ends: all of them, or none.

    Nothing is sent if the block raises an exception.
    """

    def __init__(self, client: ClientBase, write: dict[str, Any]) -> None:
        self.revision: int | None = None  # The one that it made. An empty batch makes none.
        self._client = client
        self._write = write
        self._steps: list[Step] = []
        self._open = False

    def __enter__(self) -> "Batch":
        self._open, self._steps = True, []
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._open = False
        if error is None:
            self.revision = _commit(self._client, self._steps, self._write)

    def _submit(self, steps: Sequence[Step]) -> None:
        if not self._open:
            raise ValueError("a batch takes edits only inside its `with` block")
        self._steps += steps


def _commit(client: ClientBase, steps: Sequence[Step], write: dict[str, Any]) -> int | None:
    if not steps:
        return None
    request = EditTrackRequest(edits=[edit for edit, _ in steps], write=write)
    response = client.call(request, EditTrackResponse)
    for (_, edited), result in zip(steps, response.results):
        edited._revision, edited._result = response.revision, result
    return response.revision


class EditCalls(ClientBase, Editor):
    def batch(
        self, *, expected_revision: int | None = None, expected_epoch: str = "", gesture: str = ""
    ) -> Batch:
        """Starts a batch, for a `with` block.

        With `expected_revision` it fails, with the reason CONFLICT, if anyone else has committed
        since. Batches in a row that have the same `gesture` are one step for `undo()`.
        """
        return Batch(self, dict(expected_revision=expected_revision, expected_epoch=expected_epoch, gesture=gesture))

    def edit(self, *edits: Edit) -> EditTrackResponse:
        """Commits the API's own messages as one batch."""
        return self.call(EditTrackRequest(edits=edits), EditTrackResponse)

    def _submit(self, steps: Sequence[Step]) -> None:
        _commit(self, steps, {})
