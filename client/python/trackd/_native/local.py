"""A track in this process, with no server. Its calls are those of `Client`, and give the same bits."""

import contextlib
import ctypes
import math
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trackd._answers import Answers
from trackd._arrays import Floats, Ids
from trackd._bodies import Body
from trackd._cars import Cars, Driver, Route
from trackd._edited import Ref
from trackd._enums import PitState, RaceFlag, ZoneKind
from trackd._errors import Error
from trackd._model import Vehicle, Zone
from trackd._native import structs, values
from trackd._native.library import Handle, call, listed
from trackd._native.tick import Ticker
from trackd._native.values import given, optional, text, whole
from trackd._places import Ground, Spots, Standing, place_columns

_MOST_ON_A_GRID = 1024


@dataclass(frozen=True, eq=False)
class Interfaces:
    """Those of one path of a `Local` track, a row for each, as `Path` has them."""

    ids: Ids
    positions: Floats
    rotations: Floats
    left_walls: Floats
    right_walls: Floats
    width_m: Floats
    station_m: Floats


class Local:
    """A track from a shipping file, which `Client.export_track("NAME.trackd")` writes.

    Threads may share it. A change takes effect on each stream's next tick, and is not saved.
    """

    def __init__(self, file: bytes | str | os.PathLike[str]) -> None:
        data = bytes(file) if isinstance(file, (bytes, bytearray, memoryview)) else Path(file).read_bytes()
        self._handle = Handle("track", "track_load", data, len(data), None)
        self._lock = threading.Lock()  # It is taken before any stream's.
        self._streams: weakref.WeakSet[LocalStream] = weakref.WeakSet()
        info = structs.new(structs.track_info)
        call("track_get_info", self._handle.get(), info)
        self.revision: int = info.revision  # It rises with each change.
        self.length_m: float = info.length_m  # Of the main path.
        self.closed: bool = info.closed  # Whether the main path is a loop.

    def __enter__(self) -> "Local":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Its streams are closed too."""
        with self._lock:
            for stream in self._streams:
                stream.close()
            self._handle.close()

    def drive(self, *, threads: int = 1) -> "LocalStream":
        """Opens a stream, with a traffic and a race of its own. `threads` share the work of each tick."""
        return LocalStream(self, threads)

    def query(self, cars: Cars) -> Answers:
        """One batch. Give the cars their last `hints` or `states`, as nothing is kept."""
        with self.drive() as stream:
            return stream.ask(cars)

    def grid(
        self, count: int, driver: Driver = Driver(), columns: int = 2, *, gap_m: float | None = None,
        ground: Ground | None = None, frame: str = "",
    ) -> Spots:
        """A starting grid, pole position first."""
        if not 1 <= count <= _MOST_ON_A_GRID:
            raise Error("INVALID_ARGUMENT", "INVALID_VALUE", f"count is {count}; it must be from 1 to 1024")
        options = structs.new(
            structs.grid_options, vehicle=text("vehicle", driver.vehicle), reversed=driver.route.reversed,
            columns=whole("columns", columns, 32), gap_m=optional(gap_m), ground=values.ground(ground))
        spots = structs.room(structs.spot, count)
        with self._using(frame) as track:
            call("track_grid", track, options, spots, count)
        return values.spots_of(spots, frame)

    def respawn(
        self, position: ArrayLike, driver: Driver = Driver(), hint: int = 0, run_up_m: float = 0, *,
        ground: Ground | None = None, frame: str = "",
    ) -> Spots:
        """Where to put back one car that is lost, as one row."""
        packed = values.Packed()
        options = structs.new(
            structs.respawn_options, position=values.numbers("position", position, 3), hint=whole("hint", hint),
            driver=packed.span(structs.driver, [packed.driver(driver)]).data, run_up_m=run_up_m,
            ground=values.ground(ground))
        spots = structs.room(structs.spot, 1)
        with self._using(frame) as track:
            call("track_respawn", track, options, spots)
        return values.spots_of(spots, frame)

    def poses(
        self, station_m: ArrayLike, lateral_m: ArrayLike = 0, path_ids: ArrayLike = 0, *, reversed: bool = False,
        ground: Ground | None = None, frame: str = "",
    ) -> Spots:
        """Where a car stands at each station and offset from the road's middle, on the main path by default."""
        columns = place_columns(station_m, lateral_m, path_ids)
        places = np.zeros(len(columns[0]), values.dtype_of(structs.place))
        places["station_m"], places["lateral_m"], places["path_id"] = columns
        options = structs.new(structs.poses_options, reversed=reversed, ground=values.ground(ground))
        spots = structs.room(structs.spot, len(places))
        with self._using(frame) as track:
            call("track_poses", track, options, places.ctypes.data, spots, len(places))
        return values.spots_of(spots, frame)

    def choose_route(self, seed: int, reversed: bool = False, branch_chance: float | None = None) -> Route:
        """An arm at each fork, at random, but none that is to be avoided."""
        options = structs.new(
            structs.route_options, seed=whole("seed", seed), reversed=reversed, branch_chance=optional(branch_chance))
        with self._using() as track:
            return Route(listed(ctypes.c_uint64, "track_choose_route", track, options), reversed)

    def vehicles(self) -> dict[str, Vehicle]:
        """The presets and the track's own, with their numbers but not their tables."""
        with self._using() as track:
            vehicles = map(values.vehicle_of, listed(structs.vehicle, "track_list_vehicles", track))
        return {vehicle.name: vehicle for vehicle in vehicles}

    def interfaces(self, path: Ref = 0, *, frame: str = "") -> Interfaces:
        """Those of one path, the main one by default, in driving order."""
        with self._using(frame) as track:
            rows = values.records(listed(structs.interface, "track_list_interfaces", track, whole("path", path)))
        columns = [rows["id"], rows["pose"]["position"], rows["pose"]["rotation"]]
        columns += [rows[name] for name in ("left_wall", "right_wall", "width_m", "station_m")]
        return Interfaces(*(column.copy() for column in columns))

    def zones(self) -> list[Zone]:
        with self._using() as track:
            return [
                Zone(one.id, one.name.decode(), ZoneKind(one.kind), one.first_interface_id, one.last_interface_id,
                     one.from_t, one.to_t, one.grip, "")
                for one in listed(structs.zone, "track_list_zones", track)
            ]

    def add_zone(
        self, first: Ref, last: Ref, kind: ZoneKind = ZoneKind.SURFACE, *, name: str = "", from_t: float = 0,
        to_t: float = 1, grip: float | None = None,
    ) -> int:
        """Returns its id."""
        zone = structs.new(
            structs.zone, name=text("name", name), kind=kind, first_interface_id=whole("first", first),
            last_interface_id=whole("last", last), from_t=from_t, to_t=to_t or math.nan, grip=given(grip))
        id = ctypes.c_uint64()
        self._change("track_put_zone", zone, ctypes.byref(id))
        return id.value

    def delete_zone(self, zone: Ref) -> None:
        self._change("track_delete_zone", whole("zone", zone))

    def set_switch(self, branch: Ref, is_set: bool = True, *, reversed: bool = False) -> None:
        """Sets a fork to this branch, or back to straight on. `reversed` means the switch where it rejoins."""
        self._change("track_set_switch", whole("branch", branch), reversed, is_set)

    def set_weather(self, grip: float) -> None:
        """Multiplies the grip of every surface by this. Dry is 1."""
        self._change("track_set_weather", grip)

    def set_pose(self, position: ArrayLike = (0, 0, 0), rotation: ArrayLike = (0, 0, 0, 1), *, frame: str = "") -> None:
        """Places the whole track in the world, with its ground."""
        self._change("track_set_pose", values.pose(position, rotation), frame=frame)

    def set_vehicle(self, name: str, base: str = "", **numbers: float) -> None:
        """Stores a copy of `base`, or changes the vehicle of this name. `numbers` are fields of `Vehicle`."""
        if unknown := set(numbers) - set(structs.VEHICLE_NUMBERS.split()):
            raise TypeError(f"a vehicle has no number {min(unknown)}")
        vehicle = structs.new(structs.vehicle, name=text("name", name), **{key: given(numbers[key]) for key in numbers})
        self._change("track_put_vehicle", vehicle, text("base", base))

    def _change(self, function: str, *arguments: Any, frame: str = "") -> None:
        with self._using(frame) as track:
            call(function, track, *arguments)
            self.revision += 1

    @contextlib.contextmanager
    def _using(self, frame: str = "") -> Iterator[int]:
        """The handle, in this frame. The frame is the whole track's, so its streams wait meanwhile."""
        with self._lock, contextlib.ExitStack() as undo:
            track = self._handle.get()
            if frame:
                for stream in self._streams:
                    undo.enter_context(stream._lock)
                call("track_set_frame", track, text("frame", frame))
                undo.callback(call, "track_set_frame", track, b"")
            yield track


class LocalStream:
    """Keeps each car's hint, progress and driver from tick to tick. It still works after an `Error`."""

    def __init__(self, track: Local, threads: int = 1) -> None:
        options = structs.new(structs.drive_options, threads=whole("threads", threads, 32))
        self._track = track
        self._ticker = Ticker()
        self._lock = threading.RLock()
        with track._using() as handle:
            self._handle = Handle("drive", "drive_create", handle, options)
            track._streams.add(self)

    def __enter__(self) -> "LocalStream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._handle.close()

    def ask(self, cars: Cars, forget_ids: Iterable[int] = ()) -> Answers:
        """`forget_ids` are the cars that have left, or that start afresh with this batch."""
        leaving = tuple(forget_ids)
        with self._lock:
            if leaving:
                call("drive_forget", self._handle.get(), values.id_array(leaving), len(leaving))
            return self._ticker.tick(self._handle.get(), cars, self._track.revision)

    def update_bodies(self, bodies: Iterable[Body] = (), remove_ids: Iterable[int] = (), *, frame: str = "") -> None:
        """Adds, moves and removes bodies that are no cars. Each stays until it is removed."""
        packed, removed = values.Packed(), values.id_array(remove_ids)
        added = packed.span(structs.body, [packed.body(body) for body in bodies])
        with self._track._using(frame), self._lock:
            call("drive_update_bodies", self._handle.get(), added.data, added.count, removed, len(removed))

    def hold(self, ids: Iterable[int], held: bool = True) -> None:
        """Makes cars brake to a stop and stand, or lets them go again."""
        array = values.id_array(ids)
        with self._lock:
            call("drive_hold", self._handle.get(), array, len(array), held)

    def standings(self) -> list[Standing]:
        """The cars that ask for `Output.RACE`, the leader first."""
        with self._lock:
            drive = self._handle.get()
            return [_standing(drive, car) for car in listed(structs.standing, "drive_list_standings", drive)]

    def save(self) -> bytes:
        """All that the stream remembers, for rollbacks and replays."""
        with self._lock:
            return bytes(listed(ctypes.c_char, "drive_save", self._handle.get()))

    def restore(self, saved: bytes) -> None:
        """Puts back what this stream or another saved. The same batches then give the same bits again."""
        data = memoryview(saved).tobytes()
        with self._lock:
            call("drive_restore", self._handle.get(), data, len(data))


def _standing(drive: int, car: Any) -> Standing:
    sectors = values.records(listed(structs.sector_time, "drive_list_sector_times", drive, car.car_id))
    last_lap_s, best_lap_s = (None if math.isnan(lap_s) else lap_s for lap_s in (car.last_lap_s, car.best_lap_s))
    return Standing(
        car.car_id, car.place, car.laps, car.progress_m, car.gap_s, car.interval_s, last_lap_s, best_lap_s,
        sectors["last_s"].copy(), sectors["best_s"].copy(), car.invalid_laps, RaceFlag(car.flag),
        PitState(car.pit_state), car.pit_stops)
