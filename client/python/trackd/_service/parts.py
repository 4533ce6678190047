"""Answers that are too large for one message."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from trackd._errors import Error
from trackd._service.connection import Response

Answer = TypeVar("Answer")

_MOST_IN_A_PART = 16_384  # The server's usual --max-batch. The request is then within 4 MB too.
# The list whose last entry may go on in the next part, and the field that names its entries.
_CONTINUED = {"GetTrack": ("paths", "id"), "GetLaps": ("laps", "path_id")}


def join_parts(rpc: str, parts: Iterator[Response]) -> Response:
    """Joins the parts of a streamed answer into one message."""
    first = next(parts)
    whole: Any = first
    pieces = [getattr(whole, "data", b"")]
    part: Any
    for part in parts:
        # Each part of a mesh has its own layer and numbers its own vertices.
        if rpc == "GetTriangles" or (rpc == "ExportTrack" and part.side_file):
            raise ValueError(f"this answer of {rpc} does not fit in one message; use Client.stream()")
        if rpc in _CONTINUED:
            field, key = _CONTINUED[rpc]
            before, after = getattr(whole, field), getattr(part, field)
            if before and after and getattr(before[-1], key) == getattr(after[0], key):
                before[-1].MergeFrom(after[0])
                del after[0]
        pieces.append(getattr(part, "data", b""))
        whole.MergeFrom(part)
    if hasattr(whole, "data"):
        whole.data = b"".join(pieces)
    return first


def ask_in_parts(count: int, ask: Callable[[slice], Answer]) -> list[Answer]:
    """Asks about `count` independent things, in as many parts as the server's limits make it take."""
    answers: list[Answer] = []
    done, size = 0, min(count, _MOST_IN_A_PART)
    while done < count or not answers:
        try:
            answers.append(ask(slice(done, done + size)))
            done += size
        except Error as error:
            if error.reason != "LIMIT_EXCEEDED" or size <= 1:
                raise
            size = (size + 1) // 2
    return answers
