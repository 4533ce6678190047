"""What is asked about a batch of cars. proto/trackd/v1/cars.proto describes each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackd._bodies import BodyKind, freeze
from trackd._enums import Output

if TYPE_CHECKING:
    from trackd.v1 import body_pb2


@dataclass(frozen=True)
class Route:
    branch_ids: Sequence[int] = ()
    reversed: bool = False

    def __post_init__(self) -> None:
        freeze(self, "branch_ids")


@dataclass(frozen=True)
class AdaptivePace:
    """Makes a driver's pace follow that of another car in the race, such as a player's."""

    car_id: int
    lead_s: float = 0  # How far ahead of that car to aim for. Negative is behind it.
    least_pace: float = 0.7
    most_pace: float = 1


@dataclass(frozen=True)
class DriverStyle:
    """A designer's controls. They act through `Output.CONTROLS`."""

    aggression: float = 0.5
    consistency: float = 1
    mistakes_per_lap: float = 0
    seed: int = 0
    target_lap_s: float = 0  # 0 means none.
    adapts: AdaptivePace | None = None


@dataclass(frozen=True)
class Driver:
    vehicle: str = "gt"
    line: int = 0
    route: Route = Route()
    skill: float | None = None
    style: DriverStyle | None = None


@dataclass(frozen=True)
class PitCall:
    """Calls a car in to its box. With no box, it releases the car or cancels its stop. Send it once."""

    car_id: int
    box_zone_id: int = 0
    wait_s: float | None = None  # None means until it is released.


@dataclass
class Bodies:
    """Makes the cars of a stream bodies. They then need `forwards`, and `ids` from 1."""

    speeds_mps: ArrayLike
    kinds: Sequence["BodyKind | body_pb2.BodyKind"] = ()
    kind_indexes: ArrayLike | None = None  # -1 for a car that is no body.


@dataclass
class Cars:
    """Points and directions have the shape (cars, 3), wheel speeds (cars, 4), and the rest (cars,)."""

    positions: ArrayLike
    outputs: Output = Output.STATION | Output.TARGET_SPEED | Output.AIM | Output.HINT
    forwards: ArrayLike | None = None
    look_ahead_m: ArrayLike | None = None  # Or one number for all.
    targets: ArrayLike | None = None
    straight_within_rad: float | None = None
    preview_m: float = 0
    preview_count: int = 16
    time_s: float = 0
    ids: ArrayLike | None = None
    drivers: Sequence[Driver] = ()
    driver_indexes: ArrayLike | None = None
    hints: ArrayLike | None = None
    states: Sequence[bytes] = ()
    bodies: Bodies | None = None
    # These are for Output.CONTROLS. What is missing or NaN is worked out from the earlier ticks.
    velocities: ArrayLike | None = None
    yaw_rates_rps: ArrayLike | None = None  # Positive turns right, unless `frame` has it otherwise.
    wheel_speeds_mps: ArrayLike | None = None  # Front left, front right, rear left, rear right.
    ups: ArrayLike | None = None
    no_learning: bool = False
    pit_calls: Sequence[PitCall] = ()  # They need Output.RACE.
    frame: str = ""  # The engine, such as "godot", whose axes, unit and signs all is in.


# The type of each column of `Cars`, and the length of its rows if it has them.
INPUT_COLUMNS: dict[str, tuple[Any, int]] = {
    name: (np.dtype(dtype), width)
    for name, dtype, width in [
        ("positions", "<f8", 3), ("forwards", "<f8", 3), ("targets", "<f8", 3), ("velocities", "<f8", 3),
        ("ups", "<f8", 3), ("wheel_speeds_mps", "<f8", 4), ("look_ahead_m", "<f8", 0),
        ("yaw_rates_rps", "<f8", 0), ("ids", "<u8", 0), ("driver_indexes", "<u4", 0), ("hints", "<u8", 0),
    ]
}


def input_columns(cars: Cars) -> dict[str, NDArray[Any]]:
    """The columns that are given, each in one piece of memory. Those of `bodies` are among them."""
    columns = {}
    for name in INPUT_COLUMNS:
        if (given := getattr(cars, name)) is not None:
            dtype, width = INPUT_COLUMNS[name]
            column = columns[name] = np.ascontiguousarray(given, dtype)
            if width and (column.ndim != 2 or column.shape[1] != width):
                raise ValueError(f"{name} has the shape {column.shape}; it must be (cars, {width})")
    if "positions" not in columns:
        raise ValueError("positions is None; it must have the shape (cars, 3)")
    if cars.bodies is not None:
        columns["speeds_mps"] = np.ascontiguousarray(cars.bodies.speeds_mps, "<f8")
        if cars.bodies.kind_indexes is not None:
            columns["kind_indexes"] = np.ascontiguousarray(cars.bodies.kind_indexes, "<i4")
    return columns
