"""Live objects and what hits them: bodies, casts and trains.

body.proto, cast_service.proto and traffic_service.proto describe each field.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from trackd._arrays import Floats, Points
from trackd._enums import Behaviour, Hindrance, HitKind, TrainEventKind


def freeze(record: object, *names: str) -> None:
    """Makes tuples of a frozen record's sequences, so that it can be hashed and cannot change."""
    for name in names:
        if (given := getattr(record, name)) is not None:
            object.__setattr__(record, name, tuple(given))


@dataclass(frozen=True)
class Collider:
    """A solid part of a body, in the body's own space. Give one of the two shapes."""

    sphere_radius_m: float | None = None
    box_size_m: Sequence[float] | None = None
    position: Sequence[float] = (0, 0, 0)
    rotation: Sequence[float] = (0, 0, 0, 1)
    shield: bool = False

    def __post_init__(self) -> None:
        if (self.sphere_radius_m is None) == (self.box_size_m is None):
            raise ValueError("a collider needs either sphere_radius_m or box_size_m")
        freeze(self, "box_size_m", "position", "rotation")


@dataclass(frozen=True)
class BodyKind:
    """What some of a stream's cars are as bodies."""

    behaviour: Behaviour = Behaviour.CAREFUL
    layer: int = 0
    colliders: Sequence[Collider] = ()  # Empty means a box of the vehicle's size.
    passes: bool = False
    passing_lines: Sequence[int] = ()
    waits_for_room: bool = False
    reaction_s: float = 0.2
    trailers: int = 0
    trailer_gap_m: float = 1

    def __post_init__(self) -> None:
        freeze(self, "colliders", "passing_lines")


@dataclass(frozen=True, eq=False)
class Body:
    """Something that casts can hit, and that vehicles stop for if it is an `obstacle`."""

    id: int
    colliders: Sequence[Collider]
    position: ArrayLike = (0, 0, 0)
    rotation: ArrayLike = (0, 0, 0, 1)
    layer: int = 0
    obstacle: bool = False
    velocity_mps: ArrayLike = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class LiveBody:
    """A body of the session. The fields after the first are for cars and trains."""

    body: Body
    hindrance: Hindrance | None
    yields_to_id: int
    seniority: int
    held: bool
    ghost: Points
    silent: bool


@dataclass(frozen=True)
class Beam:
    """A rectangle that stands square to a cast's direction, and moves along it."""

    width_m: float
    height_m: float


@dataclass(frozen=True)
class Sphere:
    """A ball that moves along a cast's direction, or stays in place."""

    radius_m: float
    in_place: bool = False


@dataclass(frozen=True)
class Fan:
    """A slice of a disc round a cast's origin."""

    arc_rad: float
    height_m: float = 0


@dataclass(frozen=True)
class CastFilter:
    """What can be hit."""

    layer_mask: int | None = None  # Bit n is layer n. Walls are on layer 0.
    skip_meshes: bool = False
    skip_walls: bool = False
    skip_bodies: bool = False


@dataclass(frozen=True, eq=False)
class Hit:
    kind: HitKind
    distance_m: float
    point: Floats
    normal: Floats
    layer: int
    body_id: int
    collider: int
    shield: bool
    mesh: str
    object: str
    path_id: int
    right_wall: bool


@dataclass(frozen=True)
class CastResult:
    hits: tuple[Hit, ...]  # Nearest first. Empty for a miss, and for a cast that has an error.
    error_reason: str
    error_message: str


@dataclass(frozen=True, eq=False)
class Train:
    id: int
    cars: int
    first_car: int
    positions: Points
    forwards: Points
    speed_mps: float
    path_id: int
    station_m: float
    hindrance: Hindrance
    yields_to_id: int


@dataclass(frozen=True)
class TrainEvent:
    kind: TrainEventKind
    time_s: float
    train_id: int
    interface_id: int
    name: str


@dataclass(frozen=True)
class Railway:
    """The trains at one moment, and what they did since the one before."""

    revision: int
    trains: tuple[Train, ...]
    events: tuple[TrainEvent, ...]
