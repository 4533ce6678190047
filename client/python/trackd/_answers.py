"""The answers to a batch of cars. proto/trackd/v1/cars.proto describes each column."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from trackd._arrays import Floats, MaskedFloats, masked_limits
from trackd._model import Vehicle

_Value = TypeVar("_Value", bound=np.generic)


class _Columns(abc.ABC):
    # The columns that are slices of `_block`, and need no `_read()`.
    _places: Mapping[object, slice] = {}
    _block: NDArray[Any]

    @abc.abstractmethod
    def _read(self, name: str) -> Any:
        """A column as read-only bytes, which are empty if it was not asked for.

        The names of a preview's columns start with "preview_". For "states" and "learned" it gives a list.
        """

    @abc.abstractmethod
    def _shape(self) -> tuple[int, ...]: ...

    def _field(self, name: str) -> Any:
        data = self._read(name)
        if len(data) == 0 and self._shape()[0] > 0:
            raise AttributeError(f"{name} was not asked for; add its group to Cars.outputs")
        return data


class _Column(Generic[_Value]):
    """The column of this attribute's name, as a read-only array that is made when it is first used."""

    def __init__(self, dtype: type[_Value], *inner: int) -> None:
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._inner = inner

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, columns: _Columns, owner: type) -> NDArray[_Value]:
        if columns is None:
            raise AttributeError(self._name)
        array: NDArray[_Value]
        if (place := columns._places.get(self)) is not None:
            array = columns._block[place]
        else:
            array = np.ndarray(columns._shape() + self._inner, self._dtype, columns._field(self._name))
        setattr(columns, self._name, array)
        return array


class CarError(NamedTuple):
    """Why one car has no answer. Only a batch's first 64 have a message."""

    reason: str
    message: str


@dataclass(frozen=True)
class LearnedCar:
    """What a driver has found out about its car. `Client.put_vehicle()` stores its `vehicle`."""

    vehicle: Vehicle
    delay_s: float


class Preview(_Columns):
    """The road ahead. Each array has the shape (cars, samples), or (cars, samples, 3)."""

    station_m = _Column(np.float64)
    points = _Column(np.float64, 3)
    left_walls = _Column(np.float64, 3)
    right_walls = _Column(np.float64, 3)
    target_speed_mps = _Column(np.float64)
    curvature_per_m = _Column(np.float64)

    def __init__(self, answers: "Answers") -> None:
        self._answers = answers

    def _read(self, name: str) -> Any:
        return self._answers._read("preview_" + name)

    def _shape(self) -> tuple[int, ...]:
        return self._answers._size()

    @property
    def reach_m(self) -> Floats:
        """One for each car: how much of the preview there is road for."""
        return np.frombuffer(self._field("reach_m"), "<f8")


class Answers(_Columns):
    """Read-only arrays of the shape (cars,), or (cars, 3). Later answers do not change them.

    A car in `errors` has NaN or zero, and controls that stop it.
    """

    revision: int
    epoch: str
    errors: dict[int, CarError]  # By the car's index in the batch.

    station_m = _Column(np.float64)
    target_speed_mps = _Column(np.float64)
    path_ids = _Column(np.uint64)
    lateral_m = _Column(np.float64)
    height_m = _Column(np.float64)
    on_track = _Column(np.bool_)
    t = _Column(np.float64)
    left_wall_m = _Column(np.float64)
    right_wall_m = _Column(np.float64)
    directions = _Column(np.float64, 3)
    curvature_per_m = _Column(np.float64)
    nearest_interface_ids = _Column(np.uint64)
    distance_m = _Column(np.float64)
    inside_radius = _Column(np.bool_)
    node_max_speed_mps = _Column(np.float64)  # Infinite where there is no limit. See `max_speed_mps`.
    line_offset_m = _Column(np.float64)
    aim_points = _Column(np.float64, 3)
    aim_at_end = _Column(np.bool_)
    turns = _Column(np.uint8)  # The values of Turn.
    behind = _Column(np.bool_)
    steer_rad = _Column(np.float64)
    steer_curvature_per_m = _Column(np.float64)
    progress_m = _Column(np.float64)
    laps = _Column(np.uint32)
    this_lap_s = _Column(np.float64)
    last_lap_s = _Column(np.float64)
    best_lap_s = _Column(np.float64)
    places = _Column(np.uint32)
    wrong_way = _Column(np.bool_)
    hints = _Column(np.uint64)
    traffic_speed_mps = _Column(np.float64)
    yields_to_ids = _Column(np.uint64)
    hindrances = _Column(np.uint8)  # The values of Hindrance.
    lanes = _Column(np.uint8)  # The values of Lane.
    normals = _Column(np.float64, 3)
    load_mps2 = _Column(np.float64)
    grip = _Column(np.float64)
    zone_ids = _Column(np.uint64)
    acceleration_mps2 = _Column(np.float64)
    wheel_angle_rad = _Column(np.float64)
    throttle = _Column(np.float64)
    brake = _Column(np.float64)
    reverse = _Column(np.bool_)
    drive_modes = _Column(np.uint8)  # The values of DriveMode.
    race_places = _Column(np.uint32)
    gap_s = _Column(np.float64)
    interval_s = _Column(np.float64)
    sectors = _Column(np.uint32)
    last_sector_s = _Column(np.float64)
    lap_valid = _Column(np.bool_)
    last_lap_valid = _Column(np.bool_)
    flags = _Column(np.uint8)  # The values of RaceFlag.
    pit_states = _Column(np.uint8)  # The values of PitState.
    pit_stops = _Column(np.uint32)
    pace = _Column(np.float64)
    manoeuvres = _Column(np.uint8)  # The values of Manoeuvre.
    rival_ids = _Column(np.uint64)

    @abc.abstractmethod
    def _size(self) -> tuple[int, int]:
        """How many cars there are, and how many samples each one's preview has."""

    def _shape(self) -> tuple[int, ...]:
        return self._size()[:1]

    @property
    def preview(self) -> Preview:
        return Preview(self)

    @property
    def max_speed_mps(self) -> MaskedFloats:
        """The speed limit of each car's nearest node, which is masked where there is none."""
        return masked_limits(self.node_max_speed_mps)

    @property
    def states(self) -> list[bytes]:
        return list(self._field("states"))

    @property
    def learned(self) -> list[LearnedCar]:
        return list(self._field("learned"))

    @property
    def trailer_positions(self) -> Floats:
        """A row for each trailer of each car in turn."""
        return np.frombuffer(self._read("trailer_positions"), "<f8").reshape(-1, 3)

    @property
    def trailer_forwards(self) -> Floats:
        return np.frombuffer(self._read("trailer_forwards"), "<f8").reshape(-1, 3)
