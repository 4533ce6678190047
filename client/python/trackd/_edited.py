"""How an edit names what it changes, and what it gives back."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, SupportsIndex, TypeAlias

from trackd._enums import SnapMode

Ref: TypeAlias = SupportsIndex  # An id, or the `Edited` of the edit that created the thing.


class Keep(enum.Enum):
    """The type of `KEEP`, which leaves a value as it is where None would clear it."""

    KEEP = "KEEP"


KEEP: Final = Keep.KEEP


@dataclass(frozen=True)
class Range:
    """Interfaces that follow each other on one path. With nothing given, it is the whole track."""

    first: Ref | None = None
    last: Ref | None = None
    path: Ref | None = None


@dataclass(frozen=True)
class Snap:
    """How something is put on the ground."""

    layers: Sequence[str] = ()  # Empty means the session's cast layers.
    mode: SnapMode = SnapMode.NEAREST
    max_distance_m: float | None = None
    walls: bool = False  # Also roll an interface until both of its walls are on the ground.


class Edited:
    """What one edit created or touched. It can stand wherever an id can.

    In a batch, later edits can refer to a new path or interface by this. Its values can be read
    once the batch has been committed.
    """

    def __init__(self, kind: str, temp_id: str | None) -> None:
        self.interfaces: tuple[Edited, ...] = ()  # Those that `add_path()` laid.
        self._kind = kind
        self._temp_id = temp_id
        self._revision = 0
        self._result: Any = None

    def __index__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        state = "not committed" if self._result is None else f"id {self.id}, revision {self._revision}"
        return f"<Edited by {self._kind}: {state}>"

    @property
    def id(self) -> int:
        """That of the zone, the path or else the interface, as the edit is about."""
        if "zone" in self._kind:
            return int(self._committed().zone_id)
        return self.path_id if "path" in self._kind or "branch" in self._kind else self.interface_id

    @property
    def revision(self) -> int:
        self._committed()
        return self._revision

    @property
    def path_id(self) -> int:
        return int(self._committed().path_id)

    @property
    def interface_id(self) -> int:
        return int(self._committed().interface_id)

    @property
    def line(self) -> int:
        return int(self._committed().line)

    @property
    def interface_count(self) -> int:
        """Of a new branch, or of a range after it has been reshaped."""
        return int(self._committed().interface_count)

    @property
    def snapped_count(self) -> int:
        return int(self._committed().snapped_count)

    @property
    def missed_count(self) -> int:
        """How many interfaces had no ground, and stayed as they were."""
        return int(self._committed().missed_count)

    @property
    def missed_interface_ids(self) -> tuple[int, ...]:
        return tuple(self._committed().missed_interface_ids)

    def _committed(self) -> Any:
        if self._result is None:
            raise ValueError(f"the result of {self._kind} is not known until its batch has been committed")
        return self._result

    def _reference(self) -> dict[str, Any]:
        return {"temp_id": self._temp_id} if self._result is None and self._temp_id else {"id": self.id}
