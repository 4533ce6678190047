"""The answers to a batch of cars. proto/trackd/v1/cars.proto describes each column."""

from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from trackd.v1.cars_pb2 import LearnedCar

_Value = TypeVar("_Value", bound=np.generic)


class _Columns:
    def __init__(self, message: Any, shape: tuple[int, ...]) -> None:
        self._message = message
        self._shape = shape

    def _field(self, name: str) -> Any:
        if not getattr(self._message, name) and self._shape[0] > 0:
            raise AttributeError(f"{name} was not asked for; add its group to Cars.outputs")
        return getattr(self._message, name)


class _Column(Generic[_Value]):
    """The message's field of this attribute's name, as a read-only array."""

    def __init__(self, dtype: type[_Value], *inner: int) -> None:
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._inner = inner

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, columns: _Columns, owner: type) -> NDArray[_Value]:
        if columns is None:
            raise AttributeError(self._name)
        data = columns._field(self._name)
        return np.frombuffer(data, self._dtype).reshape(columns._shape + self._inner)


class CarError(NamedTuple):
    """Why one car has no answer. Only a batch's first 64 have a message."""

    reason: str
    message: str


class Preview(_Columns):
    """The road ahead. Each array has the shape (cars, samples), or (cars, samples, 3)."""

    station_m = _Column(np.float64)
    points = _Column(np.float64, 3)
    left_walls = _Column(np.float64, 3)
    right_walls = _Column(np.float64, 3)
    target_speed_mps = _Column(np.float64)
    curvature_per_m = _Column(np.float64)

    @property
    def reach_m(self) -> NDArray[np.float64]:
        """One for each car: how much of the preview there is road for."""
        return np.frombuffer(self._field("reach_m"), "<f8")


class Answers(_Columns):
    """Read-only arrays of the shape (cars,), or (cars, 3).

    A car in `errors` has NaN or zero, and controls that stop it.
    """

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
    node_max_speed_mps = _Column(np.float64)
    line_offset_m = _Column(np.float64)
    aim_points = _Column(np.float64, 3)
    aim_at_end = _Column(np.bool_)
    turns = _Column(np.uint8)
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
    hindrances = _Column(np.uint8)  # The values of trackd.v1.body_pb2.Hindrance.
    lanes = _Column(np.uint8)  # Those of its Lane.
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

    def __init__(self, response: Any, cars: int, samples: int) -> None:
        super().__init__(response.cars, (cars,))
        self.revision: int = response.revision
        self.epoch: str = response.epoch
        self.errors: dict[int, CarError] = {
            error.index: CarError(error.reason, error.message) for error in response.cars.errors
        }
        self.preview = Preview(response.cars.preview, (cars, samples or 16))

    @property
    def states(self) -> list[bytes]:
        return list(self._field("states"))

    @property
    def learned(self) -> list[LearnedCar]:
        """What each car's driver has found out. `Client.put_vehicle()` stores its `vehicle`."""
        return [LearnedCar.FromString(car.SerializeToString()) for car in self._field("learned")]

    @property
    def trailer_positions(self) -> NDArray[np.float64]:
        """A row for each trailer of each car in turn."""
        return np.frombuffer(self._message.trailer_positions, "<f8").reshape(-1, 3)

    @property
    def trailer_forwards(self) -> NDArray[np.float64]:
        return np.frombuffer(self._message.trailer_forwards, "<f8").reshape(-1, 3)
