"""Joins the parts of a streamed answer into one message."""

from collections.abc import Iterator
from typing import Any

from trackd._connection import Response

# The list whose last entry may go on in the next part, and the field that names its entries.
_CONTINUED = {"GetTrack": ("paths", "id"), "GetLaps": ("laps", "path_id")}


def join_parts(rpc: str, parts: Iterator[Response]) -> Response:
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
