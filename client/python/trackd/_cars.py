"""What is asked about a batch of cars. proto/trackd/v1/cars.proto describes each field."""

import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trackd.v1 import body_pb2, cars_pb2


class Output(enum.Flag):
    """Groups of columns. Join them with `|`."""

    STATION = 1 << cars_pb2.OUTPUT_STATION
    TARGET_SPEED = 1 << cars_pb2.OUTPUT_TARGET_SPEED
    PATH = 1 << cars_pb2.OUTPUT_PATH
    OFFSET = 1 << cars_pb2.OUTPUT_OFFSET
    WALLS = 1 << cars_pb2.OUTPUT_WALLS
    DIRECTION = 1 << cars_pb2.OUTPUT_DIRECTION
    CURVATURE = 1 << cars_pb2.OUTPUT_CURVATURE
    NEAREST = 1 << cars_pb2.OUTPUT_NEAREST
    AIM = 1 << cars_pb2.OUTPUT_AIM
    STEERING = 1 << cars_pb2.OUTPUT_STEERING
    PREVIEW = 1 << cars_pb2.OUTPUT_PREVIEW
    PROGRESS = 1 << cars_pb2.OUTPUT_PROGRESS
    HINT = 1 << cars_pb2.OUTPUT_HINT
    STATE = 1 << cars_pb2.OUTPUT_STATE
    LINE_OFFSET = 1 << cars_pb2.OUTPUT_LINE_OFFSET
    TRAFFIC = 1 << cars_pb2.OUTPUT_TRAFFIC
    TRAILERS = 1 << cars_pb2.OUTPUT_TRAILERS
    SURFACE = 1 << cars_pb2.OUTPUT_SURFACE
    CONTROLS = 1 << cars_pb2.OUTPUT_CONTROLS
    LEARNED = 1 << cars_pb2.OUTPUT_LEARNED


class Turn(enum.IntEnum):
    """The values of `Answers.turns`."""

    STRAIGHT = 1
    LEFT = 2
    RIGHT = 3


class DriveMode(enum.IntEnum):
    """The values of `Answers.drive_modes`."""

    DRIVING = cars_pb2.DRIVE_MODE_DRIVING
    RECOVERING = cars_pb2.DRIVE_MODE_RECOVERING
    NEEDS_RESPAWN = cars_pb2.DRIVE_MODE_NEEDS_RESPAWN


@dataclass(frozen=True)
class Route:
    branch_ids: Sequence[int] = ()
    reversed: bool = False


@dataclass(frozen=True)
class Driver:
    vehicle: str = "gt"
    line: int = 0
    route: Route = Route()
    skill: float | None = None


@dataclass
class Bodies:
    """Makes the cars of a stream bodies. They then need `forwards`, and `ids` from 1."""

    speeds_mps: ArrayLike
    kinds: Sequence[body_pb2.BodyKind] = ()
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
    yaw_rates_rps: ArrayLike | None = None  # Positive turns right.
    wheel_speeds_mps: ArrayLike | None = None  # Front left, front right, rear left, rear right.
    ups: ArrayLike | None = None
    no_learning: bool = False


_ROW_WIDTHS = {"positions": 3, "forwards": 3, "targets": 3, "velocities": 3, "ups": 3, "wheel_speeds_mps": 4}
_COLUMN_TYPES = {
    "look_ahead_m": "<f8",
    "yaw_rates_rps": "<f8",
    "ids": "<u8",
    "driver_indexes": "<u4",
    "hints": "<u8",
}


@functools.lru_cache(maxsize=64)
def _encode_outputs(outputs: Output) -> bytes:
    return bytes(one.value.bit_length() - 1 for one in Output if one in outputs)


def encode_driver(driver: Driver, message: Any) -> None:
    message.vehicle = driver.vehicle
    message.line = driver.line
    message.route.branch_ids.extend(driver.route.branch_ids)
    message.route.reversed = driver.route.reversed
    if driver.skill is not None:
        message.skill = driver.skill


def _encode_bodies(bodies: Bodies, message: Any) -> None:
    message.SetInParent()
    message.speeds_mps = np.asarray(bodies.speeds_mps, "<f8").tobytes()
    if bodies.kind_indexes is not None:
        message.kind_indexes = np.asarray(bodies.kind_indexes, "<i4").tobytes()
    for kind in bodies.kinds:
        message.kinds.add().MergeFromString(kind.SerializeToString())


def encode_cars(cars: Cars, batch: Any) -> int:
    """Fills the twin of a CarBatch, and returns how many cars it has."""
    for name, width in _ROW_WIDTHS.items():
        if (given := getattr(cars, name)) is not None:
            rows = np.asarray(given, "<f8")
            if rows.ndim != 2 or rows.shape[1] != width:
                raise ValueError(f"{name} has the shape {rows.shape}; it must be (cars, {width})")
            setattr(batch, name, rows.tobytes())
    for name, dtype in _COLUMN_TYPES.items():
        if (given := getattr(cars, name)) is not None:
            setattr(batch, name, np.asarray(given, dtype).tobytes())
    batch.outputs = _encode_outputs(cars.outputs)
    for driver in cars.drivers:
        encode_driver(driver, batch.drivers.add())
    if cars.straight_within_rad is not None:
        batch.straight_within_rad = cars.straight_within_rad
    batch.preview.length_m = cars.preview_m
    batch.preview.count = cars.preview_count
    batch.time_s = cars.time_s
    batch.no_learning = cars.no_learning
    batch.states.extend(cars.states)
    if cars.bodies is not None:
        _encode_bodies(cars.bodies, batch.bodies)
    return len(batch.positions) // 24
