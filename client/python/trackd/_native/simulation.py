"""Cars with tyres and lidars in this process. `trackd.gym` makes a Gymnasium environment of them."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackd._arrays import Bools, Floats, spread
from trackd._cars import Driver
from trackd._native import structs, values
from trackd._native.library import Handle, call, check, library
from trackd._native.local import Local
from trackd._native.tick import address_of
from trackd._native.values import given, optional, whole


@dataclass(frozen=True, eq=False)
class Controls:
    wheel_angle_rad: Floats
    throttle: Floats
    brake: Floats
    reverse: Bools


@dataclass(frozen=True, eq=False)
class Observation:
    """Each array has the shape (environments, cars), or (environments, cars, 3)."""

    position: Floats
    forward: Floats
    velocity_mps: Floats
    ahead_mps: Floats  # These two are its velocity in its own axes.
    aside_mps: Floats
    yaw_rate_rps: Floats
    wheel_angle_rad: Floats
    station_m: Floats
    lateral_m: Floats
    heading_rad: Floats  # From the way that its route runs.
    target_speed_mps: Floats
    progress_m: Floats  # Over all laps.
    best_lap_s: Floats  # NaN if there is none.
    place: NDArray[np.uint32]
    touched: Bools  # It overlapped another car, at some time in the last step.
    left_road: Bools  # Likewise, its middle was beyond a kerb or a wall, or in a hole.
    advice: Controls  # What trackd's driver would do next.
    ranges_m: NDArray[np.float32]  # (environments, players, beams)


_CAR_COLUMNS = [field.name for field in fields(Observation)][:-2]


class Simulation:
    """Environments in each of which the caller drives the first `players` of `cars`, and the others race.

    It keeps the track as it was when it was made. docs/gymnasium.md describes the options.
    """

    def __init__(
        self, track: Local, cars: Sequence[Driver] = (Driver(),), *, players: int = 1, environments: int = 1,
        step_s: float = 0.02, delay_s: float = 0.05, practice_s: float = 300, beams: int = 1080,
        arc_rad: float = 1.5 * math.pi, range_m: float = 100, threads: int = 1, frame: str = "",
    ) -> None:
        if min(environments, players, len(cars)) < 1:
            raise ValueError("a simulation needs at least one environment, one car and one player")
        packed = values.Packed()
        options = structs.new(
            structs.sim_options, cars=packed.span(structs.driver, [packed.driver(car) for car in cars]),
            players=whole("players", players, 32), environments=whole("environments", environments, 32),
            threads=whole("threads", threads, 32), step_s=given(step_s), delay_s=optional(delay_s),
            practice_s=optional(practice_s), beams=whole("beams", beams, 32), arc_rad=arc_rad or math.nan,
            range_m=given(range_m))
        with track._using(frame) as handle:
            self._handle = Handle("sim", "sim_create", handle, options)
        self._lock = threading.Lock()
        self._cars_shape = (environments, len(cars))
        self._ranges_shape = (environments, players, beams)

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._handle.close()

    def reset(
        self, environment: int, station_m: ArrayLike, lateral_m: ArrayLike = 0, *, heading_rad: ArrayLike = 0,
        speed_mps: ArrayLike = 0, path_ids: ArrayLike = 0, seed: int = 0,
    ) -> None:
        """Starts an episode, with a value for each car or one for all. `seed` varies the drivers' styles."""
        shape = self._cars_shape[1:]
        starts = values.records(structs.room(structs.sim_start, *shape))
        starts["place"]["station_m"] = spread("station_m", station_m, shape)
        starts["place"]["lateral_m"] = spread("lateral_m", lateral_m, shape)
        starts["place"]["path_id"] = spread("path_ids", path_ids, shape, np.uint64)
        starts["heading_rad"] = spread("heading_rad", heading_rad, shape)
        starts["speed_mps"] = spread("speed_mps", speed_mps, shape)
        with self._lock:
            call("sim_reset", self._handle.get(), whole("environment", environment, 32), starts.ctypes.data,
                 len(starts), whole("seed", seed))

    def step(
        self, wheel_angle_rad: ArrayLike, throttle: ArrayLike, brake: ArrayLike, reverse: ArrayLike = False
    ) -> None:
        """Moves all environments on by one step. Each value has the shape (environments, players), or is for all."""
        controls = np.empty(self._ranges_shape[:2], values.dtype_of(structs.sim_controls))
        controls["wheel_angle_rad"], controls["throttle"] = wheel_angle_rad, throttle
        controls["brake"], controls["reverse"] = brake, reverse
        with self._lock:
            check(library().trackd_sim_step(self._handle.get(), controls.ctypes.data, controls.size))

    def observe(self) -> Observation:
        """The cars as they are, in new arrays. Every environment must have been reset."""
        room = structs.room(structs.sim_car, math.prod(self._cars_shape))
        ranges_m = np.empty(self._ranges_shape, np.float32)
        with self._lock:
            check(library().trackd_sim_observe(
                self._handle.get(), room, len(room), address_of(ranges_m), ranges_m.size))
        cars = values.records(room).reshape(self._cars_shape)
        advice = cars["advice"]
        return Observation(
            **{name: cars[name] for name in _CAR_COLUMNS},
            advice=Controls(advice["wheel_angle_rad"], advice["throttle"], advice["brake"], advice["reverse"]),
            ranges_m=ranges_m,
        )
