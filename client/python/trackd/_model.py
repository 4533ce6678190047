"""What a session holds. proto/trackd/v1/model.proto describes each field.

A point or a direction is an array of x, y, z, and a rotation is a quaternion of x, y, z, w.
"""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from trackd._arrays import Bools, Floats, Ids, Limit, MaskedFloats
from trackd._enums import ZoneKind

LINES = 5  # How many race lines a track may have.


@dataclass(frozen=True, eq=False)
class Pose:
    position: Floats
    rotation: Floats


@dataclass(frozen=True)
class Edge:
    """What lies beyond a wall: a kerb, and then run-off."""

    kerb_m: float = 0
    runoff_m: float = 0
    kerb_grip: float | None = None  # As a share of the road's. In an edit, None leaves it as it is.
    runoff_grip: float | None = None


@dataclass(frozen=True, eq=False)
class Node:
    """Where one race line crosses an interface."""

    line: int
    t: float
    max_speed_mps: Limit
    speed_is_baked: bool
    pinned: bool
    hidden: bool
    attributes: dict[str, str]
    position: Floats | None  # None in a `Change`.


@dataclass(frozen=True, eq=False)
class StoredInterface:
    """An interface's own values. In a `Change` they are in track space."""

    id: int
    path_id: int
    position: Floats
    rotation: Floats
    width_m: float
    radius_m: float | None
    nodes: tuple[Node, ...]
    hidden: bool
    attributes: dict[str, str]
    revision: int
    left_edge: Edge | None
    right_edge: Edge | None


@dataclass(frozen=True, eq=False)
class Interface(StoredInterface):
    """A cross-section of the road, in world space."""

    right: Floats
    up: Floats
    look: Floats
    left_wall: Floats
    right_wall: Floats
    track_distance_m: float
    station_m: float
    effective_radius_m: float
    previous_id: int  # 0 for none.
    next_id: int


@dataclass(frozen=True, eq=False)
class StoredPath:
    """A path's own values."""

    id: int
    name: str
    closed: bool
    speed_limit_mps: Limit
    ai_avoid: bool
    two_way: bool
    from_interface_id: int
    rejoin_interface_id: int
    from_switched: bool
    rejoin_switched: bool


@dataclass(frozen=True, eq=False)
class Path(StoredPath):
    """A path with its n interfaces as arrays, in driving order and in world space."""

    length_m: float
    ids: Ids  # (n,), like all that have no shape beside them.
    positions: Floats  # (n, 3)
    rotations: Floats  # (n, 4)
    forwards: Floats  # (n, 3)
    left_walls: Floats  # (n, 3)
    right_walls: Floats  # (n, 3)
    width_m: Floats
    station_m: Floats
    effective_radius_m: Floats
    hidden: Bools
    attributes: tuple[dict[str, str], ...]
    # These have the shape (n, 2), for left and right. A grip is masked where there is no edge.
    kerb_m: Floats
    runoff_m: Floats
    kerb_grip: MaskedFloats
    runoff_grip: MaskedFloats
    # These have the shape (n, 5), with a column for each line. They are masked where it has no node.
    t: MaskedFloats
    node_positions: MaskedFloats  # (n, 5, 3)
    max_speed_mps: MaskedFloats  # Also masked where the node has no speed.
    speed_is_baked: Bools
    pinned: Bools


@dataclass(frozen=True)
class Zone:
    id: int
    name: str
    kind: ZoneKind
    first_interface_id: int
    last_interface_id: int
    from_t: float
    to_t: float
    grip: float
    layer: str


@dataclass(frozen=True, eq=False)
class Placement:
    frame: str
    origin: Floats
    chosen: bool


@dataclass(frozen=True, eq=False)
class Settings:
    spacing_m: float
    layer_names: tuple[str, ...]
    cast_layer_mask: int
    wall_colour: Floats  # Red, green, blue and alpha, from 0 to 1.
    node_colour: Floats
    gizmo_mask: int
    placement: Placement | None


@dataclass(frozen=True, eq=False)
class Track:
    """A whole track at one revision."""

    revision: int
    epoch: str
    paths: tuple[Path, ...]
    zones: tuple[Zone, ...]
    pose: Pose
    settings: Settings
    weather_grip: float

    @property
    def main(self) -> Path:
        if not self.paths:
            raise LookupError("the track is empty, and has no main path")
        return self.paths[0]


@dataclass(frozen=True)
class LayerRule:
    layer: str
    glob: str


@dataclass(frozen=True, eq=False)
class Mesh:
    name: str
    content_hash: str
    layers: tuple[LayerRule, ...]
    frame: str
    object_count: int
    triangle_count: int
    bounds: Floats  # (2, 3): the least and the greatest of each coordinate.
    scale: float | None


@dataclass(frozen=True, eq=False)
class EngineCurve:
    speed_mps: ArrayLike
    drive_mps2: ArrayLike


@dataclass(frozen=True, eq=False)
class TyreCurve:
    speed_mps: ArrayLike
    braking_mps2: ArrayLike
    lateral_mps2: ArrayLike


@dataclass(frozen=True, eq=False)
class GripTable:
    """The last four have a value for each load of each speed in turn."""

    speed_mps: ArrayLike
    load_mps2: ArrayLike
    drive_mps2: ArrayLike
    braking_mps2: ArrayLike
    lateral_mps2: ArrayLike
    exponent: ArrayLike


@dataclass(frozen=True)
class Vehicle:
    """What a car can do. docs/vehicles.md explains the numbers."""

    name: str
    top_speed_mps: float
    lateral_grip_mps2: float
    braking_mps2: float
    drive_mps2: float
    power_w_per_kg: float
    drag_per_m: float
    length_m: float
    width_m: float
    wheelbase_m: float
    skill: float = 1
    downforce_per_m: float = 0
    load_sensitivity: float = 0
    driven_share: float = 1
    max_steer_rad: float = 0
    preset: bool = False
    engine_curve: EngineCurve | None = None
    tyre_curve: TyreCurve | None = None
    grip_table: GripTable | None = None


@dataclass(frozen=True, eq=False)
class Change:
    """The difference between two revisions: what is new or has new values, and what has gone."""

    interfaces: tuple[StoredInterface, ...]
    previous_ids: tuple[int, ...]  # For each of those, the one before it on its path, or 0.
    paths: tuple[StoredPath, ...]
    zones: tuple[Zone, ...]
    meshes: tuple[Mesh, ...]
    vehicles: tuple[Vehicle, ...]
    deleted_interface_ids: tuple[int, ...]
    deleted_path_ids: tuple[int, ...]
    deleted_zone_ids: tuple[int, ...]
    deleted_mesh_names: tuple[str, ...]
    deleted_vehicle_names: tuple[str, ...]
    pose: Pose | None  # These three are None if they did not change.
    settings: Settings | None
    weather_grip: float | None
