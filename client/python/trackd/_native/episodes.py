"""The rules of the racing task that `trackd.gym` offers: starts, observations, rewards and endings."""

import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackd._arrays import Bools, Floats, spread
from trackd._cars import Cars, Driver
from trackd._enums import Output
from trackd._native.local import Local
from trackd._native.simulation import Observation, Simulation

START_OPTIONS = ("station_m", "lateral_m", "heading_rad", "speed_mps")
_USUAL_LOCK_RAD = 0.7  # That of a tyre car whose vehicle states none.
_MOST_TRIES = 20  # For a random start that is clear of holes and of other cars.

Arrays = dict[str, NDArray[Any]]


class Episodes:
    """Environments with one agent each, which drives car 0."""

    def __init__(
        self, count: int, track: Local | bytes | str | os.PathLike[str], *, driver: Driver | str = "gt",
        opponents: int | Sequence[Driver] = 0, start: str = "random", step_s: float = 0.02, delay_s: float = 0.05,
        practice_s: float = 300, beams: int = 1080, arc_rad: float = 1.5 * math.pi, range_m: float = 100,
        threads: int = 1,
    ) -> None:
        if start not in ("random", "grid"):
            raise ValueError(f"start is {start!r}; it must be 'random' or 'grid'")
        local = track if isinstance(track, Local) else Local(track)
        agent = Driver(driver) if isinstance(driver, str) else driver
        if not isinstance(opponents, Sequence):
            if not 0 <= opponents < 64:
                raise ValueError(f"opponents is {opponents}; it must be from 0 to 63")
            opponents = [agent] * opponents
        cars = [agent, *opponents]
        self.simulation = Simulation(
            local, cars, environments=count, step_s=step_s, delay_s=delay_s, practice_s=practice_s, beams=beams,
            arc_rad=arc_rad, range_m=range_m, threads=threads)
        vehicles = [local.vehicles()[car.vehicle or "gt"] for car in cars]
        self._lock_rad = vehicles[0].max_steer_rad or _USUAL_LOCK_RAD
        self._widths_m = np.array([vehicle.width_m for vehicle in vehicles])
        self._gap_m = 3 * max(vehicle.length_m for vehicle in vehicles)
        self._road = local.interfaces()
        self._length_m, self._closed = local.length_m, local.closed
        self._way = -1 if agent.route.reversed else 1
        self._grid: tuple[Floats, Floats] | None = None
        if start == "grid":
            largest = max(vehicles, key=lambda vehicle: vehicle.length_m * vehicle.width_m)
            grid = local.grid(len(cars), dataclasses.replace(agent, vehicle=largest.name))
            offsets_m = local.query(Cars(grid.positions, Output.OFFSET, hints=grid.hints)).lateral_m
            self._grid = np.roll(grid.station_m, 1), np.roll(offsets_m, 1)  # The agent is last.
        for index in range(count):  # None can be observed until all have cars.
            self._place(index, np.random.default_rng(0), {})
        self._began_m, self._progress_m = np.zeros(count), np.zeros(count)

        fastest_mps, widest_m = 2 * vehicles[0].top_speed_mps, 2 * self._road.width_m.max()
        motion = np.array([fastest_mps, fastest_mps, 50, self._lock_rad])
        bounds = {
            "motion": (-motion, motion),
            "road": ([-widest_m, -math.pi, 0], [widest_m, math.pi, fastest_mps]),
            **({"lidar": (np.zeros(beams), np.full(beams, range_m))} if beams else {}),
        }
        self.bounds = {name: np.array(pair, np.float32) for name, pair in sorted(bounds.items())}
        self._least, self._most = np.hstack([self.bounds["motion"], self.bounds["road"]])

    def reset(self, generators: Mapping[int, np.random.Generator], options: Mapping[str, Any]) -> Observation:
        """Starts the environments that have a generator. An option is one value, or one for each environment."""
        if unknown := set(options) - set(START_OPTIONS):
            raise ValueError(f"there is no option {min(unknown)}; they are {', '.join(START_OPTIONS)}")
        columns = {name: spread(name, value, self._progress_m.shape) for name, value in options.items()}
        waiting = list(generators)
        for _ in range(_MOST_TRIES):
            for index in waiting:
                self._place(index, generators[index], {name: column[index] for name, column in columns.items()})
            seen = self.simulation.observe()
            if self._grid is not None or "station_m" in options:
                break
            if not (waiting := [i for i in waiting if seen.left_road[i, 0] or seen.touched[i, 0]]):
                break
        started = list(generators)
        self._began_m[started] = self._progress_m[started] = seen.progress_m[started, 0]
        return seen

    def step(self, actions: Floats) -> tuple[Observation, Floats, Bools]:
        """Gives the cars, the rewards, and which episodes have ended."""
        steering, pedal = actions[:, :1], actions[:, 1:]
        self.simulation.step(steering * self._lock_rad, pedal, -pedal)  # Each is clamped to its range.
        seen = self.simulation.observe()
        rewards = seen.progress_m[:, 0] - self._progress_m
        self._progress_m = seen.progress_m[:, 0].copy()
        return seen, rewards, seen.touched[:, 0] | seen.left_road[:, 0] | self._finished(seen)

    def observations(self, seen: Observation) -> Arrays:
        columns = (seen.ahead_mps, seen.aside_mps, seen.yaw_rate_rps, seen.wheel_angle_rad,
                   seen.lateral_m * self._way, seen.heading_rad, seen.target_speed_mps)
        values = np.minimum(np.maximum(np.array(columns, np.float32)[:, :, 0].T, self._least), self._most)
        arrays: Arrays = {"lidar": seen.ranges_m[:, 0]} if "lidar" in self.bounds else {}
        arrays["motion"], arrays["road"] = values[:, :4].copy(), values[:, 4:].copy()
        return arrays

    def infos(self, seen: Observation) -> Arrays:
        advice, finished = seen.advice, self._finished(seen)
        action = np.empty((len(finished), 2), np.float32)
        action[:, 0] = np.minimum(np.maximum(advice.wheel_angle_rad[:, 0] / self._lock_rad, -1.0), 1.0)
        action[:, 1] = advice.throttle[:, 0] - advice.brake[:, 0]
        action[advice.reverse[:, 0], 1] = -1  # An agent has no reverse gear, so it is told to brake.
        return {
            "position": seen.position[:, 0].copy(),
            "station_m": seen.station_m[:, 0].copy(),
            "distance_m": seen.progress_m[:, 0] - self._began_m,
            "best_lap_s": np.fmin(seen.best_lap_s[:, 0], math.inf),
            "place": seen.place[:, 0].astype(np.int64),
            "touched": seen.touched[:, 0].copy(),
            "left_road": seen.left_road[:, 0] & ~finished,
            "finished": finished,
            "expert_action": action,
        }

    def _finished(self, seen: Observation) -> Bools:
        """An open road's speeds bring a car to rest just short of its end."""
        return seen.progress_m[:, 0] >= (math.inf if self._closed else self._length_m - self._gap_m / 3)

    def _place(self, index: int, generator: np.random.Generator, given: Mapping[str, float]) -> None:
        cars = len(self._widths_m)
        along, across = generator.random(2)
        speed_mps = given.get("speed_mps", 0.0)
        if self._grid is not None and "station_m" not in given:
            stations_m, offsets_m = self._grid[0], self._grid[1].copy()
        else:
            stations_m = self._stations_m(along, given.get("station_m"), self._gap_m + speed_mps / 2)
            wrapped_m = stations_m % self._length_m if self._closed else stations_m
            room_m = np.maximum(np.interp(wrapped_m, self._road.station_m, self._road.width_m) - self._widths_m, 0)
            shares = np.where(np.arange(cars) % 2, 0.25, -0.25)
            shares[0] = 0 if "station_m" in given else 0.8 * (across - 0.5)
            offsets_m = shares * room_m
        if "lateral_m" in given:
            offsets_m[0] = given["lateral_m"] * self._way
        headings_rad = [given.get("heading_rad", 0.0)] + [0.0] * (cars - 1)
        self.simulation.reset(index, stations_m, offsets_m, heading_rad=headings_rad, speed_mps=speed_mps,
                              seed=int(generator.integers(1 << 63)))

    def _stations_m(self, share: float, station_m: float | None, gap_m: float) -> Floats:
        """The agent's, which is `share` of the way round by default, and those of the opponents ahead of it."""
        cars = len(self._widths_m)
        gap_m = min(gap_m, self._length_m / (cars + 1))
        if station_m is None:
            driven_m = share * (self._length_m - (0 if self._closed else cars * gap_m))
            station_m = driven_m if self._way > 0 else self._length_m - driven_m
        stations_m: Floats = station_m + self._way * gap_m * np.arange(cars)
        if not self._closed:  # Those for which the road is too short start behind the agent.
            beyond = (stations_m < 0) | (stations_m > self._length_m)
            beyond[0] = False
            stations_m[beyond] = station_m - self._way * gap_m * np.arange(1, beyond.sum() + 1)
        return stations_m
