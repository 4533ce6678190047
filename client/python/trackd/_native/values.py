"""Between Python's records and the library's structs."""

import ctypes
import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackd._bodies import Body, BodyKind, Collider
from trackd._cars import Driver, DriverStyle, PitCall
from trackd._model import Vehicle
from trackd._native import structs
from trackd._places import Ground, Spots


def text(name: str, value: str) -> bytes:
    if "\0" in value:
        raise ValueError(f"{name} has a zero byte in it")
    return value.encode()


def whole(name: str, value: Any, bits: int = 64) -> int:
    """ctypes would wrap one that is out of range round."""
    if not 0 <= (number := operator.index(value)) < 1 << bits:
        raise ValueError(f"{name} is {number}; it must be from 0 to {(1 << bits) - 1}")
    return number


def given(value: float | None) -> float:
    """For a field in which 0 means the default. A zero that is meant becomes the least number above it."""
    return 0 if value is None else value or math.ulp(0)


def optional(value: float | None) -> Any:
    return structs.optional() if value is None else structs.optional(value, True)


def numbers(name: str, values: ArrayLike, count: int) -> tuple[float, ...]:
    array = np.asarray(values, float)
    if array.shape != (count,):
        raise ValueError(f"{name} has the shape {array.shape}; it must be ({count},)")
    return tuple(array.tolist())


def pose(position: ArrayLike, rotation: ArrayLike) -> Any:
    if not any(turn := numbers("rotation", rotation, 4)):
        raise ValueError("rotation is all zero; no rotation is (0, 0, 0, 1)")
    return structs.pose(numbers("position", position, 3), turn)


def id_array(ids: Iterable[Any]) -> Any:
    listed = [whole("an id", one) for one in ids]
    return (ctypes.c_uint64 * len(listed))(*listed)


class Packed:
    """Makes arrays for structs to point to, and keeps them for as long as it lasts itself."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def span(self, element: Any, values: Sequence[Any]) -> Any:
        self._kept.append((element * len(values))(*values))
        return structs.span(ctypes.addressof(self._kept[-1]), len(values))

    def driver(self, driver: Driver) -> Any:
        style = driver.style or DriverStyle()
        adapts = structs.adaptive_pace()
        if (pace := style.adapts) is not None:
            adapts = structs.adaptive_pace(
                True, whole("car_id", pace.car_id), pace.lead_s, given(pace.least_pace), given(pace.most_pace))
        packed = structs.new(
            structs.driver, vehicle=text("vehicle", driver.vehicle), line=whole("line", driver.line, 32),
            route=(self.span(ctypes.c_uint64, id_array(driver.route.branch_ids)), driver.route.reversed),
            skill=given(driver.skill))
        if driver.style is not None:
            packed.style = structs.driver_style(
                optional(style.aggression), optional(style.consistency), style.mistakes_per_lap,
                whole("seed", style.seed), style.target_lap_s, adapts)
        return packed

    def colliders(self, colliders: Sequence[Collider]) -> Any:
        return self.span(structs.collider, [
            structs.new(structs.collider, sphere_radius_m=one.sphere_radius_m or 0,
                        box_size_m=numbers("box_size_m", one.box_size_m or (0, 0, 0), 3),
                        pose=pose(one.position, one.rotation), shield=one.shield)
            for one in colliders
        ])

    def kind(self, kind: BodyKind) -> Any:
        lines = [whole("a passing line", line, 32) for line in kind.passing_lines]
        return structs.new(
            structs.body_kind, behaviour=kind.behaviour, layer=whole("layer", kind.layer, 32),
            colliders=self.colliders(kind.colliders), passes=kind.passes, waits_for_room=kind.waits_for_room,
            passing_lines=self.span(ctypes.c_uint32, lines), reaction_s=optional(kind.reaction_s),
            trailers=whole("trailers", kind.trailers, 32), trailer_gap_m=optional(kind.trailer_gap_m))

    def body(self, body: Body) -> Any:
        return structs.new(
            structs.body, id=whole("id", body.id), layer=whole("layer", body.layer, 32),
            pose=pose(body.position, body.rotation), colliders=self.colliders(body.colliders), obstacle=body.obstacle,
            velocity_mps=numbers("velocity_mps", body.velocity_mps, 3))

    def pit_calls(self, calls: Sequence[PitCall]) -> Any:
        return self.span(structs.pit_call, [
            structs.new(structs.pit_call, car_id=whole("car_id", one.car_id),
                        box_zone_id=whole("box_zone_id", one.box_zone_id), wait_s=optional(one.wait_s))
            for one in calls
        ])

    def states(self, states: Sequence[bytes]) -> Any:
        joined = np.frombuffer(b"".join(states), np.uint8)
        spans = np.empty((len(states), 2), np.uintp)
        spans[:, 1] = [len(state) for state in states]
        spans[:, 0] = np.cumsum(spans[:, 1]) - spans[:, 1] + np.uintp(joined.ctypes.data)
        self._kept += [joined, spans]
        return structs.span(spans.ctypes.data, len(states))


def kind_of(kind: Any) -> BodyKind:
    """One of `Bodies.kinds`, which may also be the API's own message."""
    if isinstance(kind, BodyKind):
        return kind
    from trackd._service.traffic import decode_kind  # Whoever has a message has Protobuf.

    return decode_kind(kind)


def ground(value: Ground | None) -> Any:
    value = value or Ground()
    layers = value.layers if isinstance(value.layers, str) else ",".join(value.layers)
    return structs.ground(text("layers", layers), given(value.tolerance_m), value.ignore_meshes)


def vehicle_of(packed: Any) -> Vehicle:
    values = {name: getattr(packed, name) for name in structs.VEHICLE_NUMBERS.split()}
    values["driven_share"] = packed.driven_share or 1.0  # The entry of a car that has an error is all zero.
    return Vehicle(packed.name.decode(), preset=packed.preset, **values)


@functools.cache
def dtype_of(struct: Any) -> Any:
    return np.dtype(struct)


def records(array: Any) -> NDArray[Any]:
    """An array of structs as one of NumPy's, whose fields are its columns."""
    return np.frombuffer(array, dtype_of(array._type_))


def spots_of(array: Any, frame: str) -> Spots:
    spots = records(array)
    columns = [spots["pose"]["position"], spots["pose"]["rotation"]]
    columns += [spots[name] for name in ("hint", "path_id", "station_m", "on_mesh")]
    positions, rotations, hints, path_ids, station_m, on_mesh = (column.copy() for column in columns)
    return Spots(positions, rotations, hints, path_ids, station_m, on_mesh, frame)
