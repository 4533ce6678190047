"""What is asked about a batch of cars. proto/trackd/v1/cars.proto describes each field."""

import enum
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


class Turn(enum.IntEnum):
    """The values of `Answers.turns`."""

    STRAIGHT = 1
    LEFT = 2
    RIGHT = 3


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
    """Points and directions have the shape (cars, 3), and the other arrays (cars,)."""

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
    for name in ("positions", "forwards", "targets"):
        if (given := getattr(cars, name)) is not None:
            points = np.asarray(given, "<f8")
            if points.ndim != 2 or points.shape[1] != 3:
                raise ValueError(f"{name} has the shape {points.shape}; it must be (cars, 3)")
            setattr(batch, name, points.tobytes())
    if cars.look_ahead_m is not None:
        batch.look_ahead_m = np.asarray(cars.look_ahead_m, "<f8").tobytes()
    for name, dtype in (("ids", "<u8"), ("driver_indexes", "<u4"), ("hints", "<u8")):
        if (given := getattr(cars, name)) is not None:
            setattr(batch, name, np.asarray(given, dtype).tobytes())
    batch.outputs = bytes(one.value.bit_length() - 1 for one in Output if one in cars.outputs)
    for driver in cars.drivers:
        encode_driver(driver, batch.drivers.add())
    if cars.straight_within_rad is not None:
        batch.straight_within_rad = cars.straight_within_rad
    batch.preview.length_m = cars.preview_m
    batch.preview.count = cars.preview_count
    batch.time_s = cars.time_s
    batch.states.extend(cars.states)
    if cars.bodies is not None:
        _encode_bodies(cars.bodies, batch.bodies)
    return len(batch.positions) // 24
