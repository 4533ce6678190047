"""What the calls about sessions, files, jobs and history return.

The fields are those of the API's responses, which the .proto files describe.
"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from trackd._arrays import Bools, Floats, Ids, Points
from trackd._enums import CommitKind, FindingKind, JobStage, RemarkKind, Role
from trackd._model import Change, Mesh, Settings


@dataclass(frozen=True)
class Session:
    name: str
    revision: int
    epoch: str
    create_time: datetime
    update_time: datetime


@dataclass(frozen=True)
class SessionInfo(Session):
    settings: Settings
    path_count: int
    interface_count: int
    mesh_count: int
    length_m: float


@dataclass(frozen=True)
class Caller:
    """Who the server takes this client for."""

    name: str
    role: Role
    sessions: tuple[str, ...]
    has_token: bool


@dataclass(frozen=True)
class Token:
    id: str
    name: str
    role: Role
    sessions: tuple[str, ...]
    create_time: datetime
    unconfirmed: bool


@dataclass(frozen=True)
class Imported:
    revision: int
    format: str
    path_count: int
    interface_count: int
    closed: bool
    length_m: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Exported:
    revision: int
    data: bytes
    side_files: dict[str, bytes]  # By their usual names.
    notes: tuple[str, ...]


@dataclass(frozen=True)
class AddedMesh:
    revision: int
    mesh: Mesh
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class MeshObject:
    index: int
    node_name: str
    mesh_name: str
    material_name: str
    layer: str
    triangle_count: int
    bounds: Floats


@dataclass(frozen=True, eq=False)
class Triangles:
    vertices: Floats  # (vertices, 3), in world space.
    corners: NDArray[np.uint32]  # (triangles, 3), as indexes of vertices.
    layers: NDArray[np.uint8]  # For each triangle, an index of `Settings.layer_names`.


@dataclass(frozen=True, eq=False)
class Snapped:
    """Where points land, a row for each. One that has no ground stays as it was given."""

    hit: Bools
    positions: Floats
    normals: Floats
    layers: tuple[str, ...]
    meshes: tuple[str, ...]
    objects: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Finding:
    kind: FindingKind
    warning: bool
    path_id: int
    interface_id: int
    position: Floats
    message: str


@dataclass(frozen=True)
class Validation:
    revision: int
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether there is nothing worse than a warning."""
        return all(finding.warning for finding in self.findings)


@dataclass(frozen=True, eq=False)
class Lap:
    """One path's line, as a vehicle drives it at its quickest."""

    path_id: int
    time_s: float | None  # None if a limit of zero stops the vehicle.
    points: Points
    distance_m: Floats
    speed_mps: Floats
    interface_ids: Ids


@dataclass(frozen=True)
class Progress:
    """How far a job has got."""

    stage: JobStage
    done: float  # From 0 to 1.


@dataclass(frozen=True)
class TracedSurfaces:
    revision: int
    zone_count: int
    hole_count: int
    jump_count: int
    kerb_length_m: float
    runoff_length_m: float
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Remark:
    kind: RemarkKind
    position: Floats
    interface_id: int
    message: str


@dataclass(frozen=True)
class Traced(TracedSurfaces):
    interface_count: int
    closed: bool
    length_m: float
    median_width_m: float
    remarks: tuple[Remark, ...]


@dataclass(frozen=True)
class OptimizedLine:
    path_id: int
    line: int
    lap_time_before_s: float
    lap_time_s: float
    length_m: float
    clearance_m: float
    kept: bool


@dataclass(frozen=True)
class Optimized:
    revision: int
    lap_time_before_s: float
    lap_time_s: float
    results: tuple[OptimizedLine, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Commit:
    revision: int
    author: str
    time: datetime
    kind: CommitKind
    summary: str
    request_id: str
    gesture: str


@dataclass(frozen=True)
class Skipped:
    """Something that an undo or a redo left alone, because it has been changed since."""

    interface_id: int
    path_id: int
    field: str


@dataclass(frozen=True)
class Reverted:
    """The commit that an undo, a redo or a restore made."""

    revision: int
    summary: str
    skipped: tuple[Skipped, ...]
    skipped_count: int


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: int
    author: str
    create_time: datetime


@dataclass(frozen=True)
class Diff:
    from_revision: int
    to_revision: int
    summary: str
    change: Change  # The new values.
    inverse: Change  # The old ones.


@dataclass(frozen=True, eq=False)
class Presence:
    """One editor's window on a session."""

    id: str
    name: str
    colour: Floats
    current_interface_id: int
    cursor: Floats | None
    selection_first_id: int
    selection_last_id: int


@dataclass(frozen=True)
class Update:
    """One event of a watch."""

    revision: int
    epoch: str
    # What leads on from the revision before. A snapshot's leads on from an empty session, and
    # replaces all that the watcher has. None if only `present` has changed.
    change: Change | None
    is_snapshot: bool
    commit: Commit | None  # Who made a change that is no snapshot.
    present: tuple[Presence, ...] | None
