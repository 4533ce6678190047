"""Answers about single cars and places. proto/trackd/v1/drive_service.proto describes each field."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackd._answers import CarError
from trackd._arrays import Bools, Floats, Ids, Limit, Points
from trackd._enums import PitState, RaceFlag, Turn
from trackd._frames import forwards_of


@dataclass(frozen=True)
class Ground:
    """What a vehicle may stand on."""

    layers: Sequence[str] = ()  # Empty means the session's cast layers.
    tolerance_m: float | None = None
    ignore_meshes: bool = False


@dataclass(frozen=True)
class Spots:
    """Where cars stand, a row for each."""

    positions: Floats
    rotations: Floats  # Quaternions: x, y, z, w.
    hints: Ids
    path_ids: Ids = field(default_factory=lambda: np.empty(0, np.uint64))
    station_m: Floats = field(default_factory=lambda: np.empty(0))
    on_mesh: Bools = field(default_factory=lambda: np.empty(0, np.bool_))
    frame: str = ""

    @property
    def forwards(self) -> Floats:
        return forwards_of(self.rotations, self.frame)


@dataclass(frozen=True)
class Steering:
    turn: Turn
    behind: bool
    angle_rad: float
    curvature_per_m: float


@dataclass(frozen=True, eq=False)
class RoadSurface:
    normal: Floats
    load_mps2: float
    grip: float
    zone_id: int
    acceleration_mps2: float


@dataclass(frozen=True, eq=False)
class RoadAhead:
    """One car's preview, with a row for each sample."""

    reach_m: float
    station_m: Floats
    points: Points
    left_walls: Points
    right_walls: Points
    target_speed_mps: Floats
    curvature_per_m: Floats


@dataclass(frozen=True, eq=False)
class Speed:
    """Where one car is, where it should steer and how fast it may go."""

    revision: int
    target_speed_mps: float
    max_speed_mps: Limit  # Of the nearest interface's node.
    nearest_interface_id: int
    distance_m: float
    inside_radius: bool
    path_id: int
    station_m: float
    lateral_m: float
    height_m: float
    on_track: bool
    t: float
    left_wall_m: float
    right_wall_m: float
    direction: Floats
    curvature_per_m: float
    aim_point: Floats
    aim_at_end: bool
    hint: int
    surface: RoadSurface
    steering: Steering | None  # If `forward` was given.
    preview: RoadAhead | None  # If `preview_m` was.


@dataclass(frozen=True, eq=False)
class Standing:
    """One car of the race, as it was last reported."""

    car_id: int
    place: int
    laps: int
    progress_m: float
    gap_s: float
    interval_s: float
    last_lap_s: float | None
    best_lap_s: float | None
    last_sectors_s: Floats
    best_sectors_s: Floats
    invalid_laps: int
    flag: RaceFlag
    pit_state: PitState
    pit_stops: int
    stream: int = 1  # Tells apart the cars of two streams that have the same id.


@dataclass(frozen=True, eq=False)
class Followers:
    """Followers of waypoints after one tick, a row for each. The first three are the next tick's input."""

    positions: Floats
    forwards: Floats
    waypoint_ids: Ids
    waypoints: Floats
    arrivals: NDArray[np.uint32]
    finished: Bools
    errors: dict[int, CarError]


def place_columns(station_m: ArrayLike, lateral_m: ArrayLike, path_ids: ArrayLike) -> list[NDArray[Any]]:
    """The three as columns of one length. Each may be one value for all."""
    given = [np.asarray(station_m, float), np.asarray(lateral_m, float), np.asarray(path_ids, np.uint64)]
    return [column.ravel() for column in np.broadcast_arrays(*given)]
