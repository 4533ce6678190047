"""One tick in this process, for as little of Python's time as can be.

The library reads the caller's arrays where they are, and writes all of a tick's answers into one new
block of memory. What stays the same from tick to tick, such as the drivers and the places of the
columns in that block, is worked out once.
"""

import ctypes
import functools
from ctypes import addressof, c_char, sizeof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackd._answers import Answers, CarError, LearnedCar, Preview
from trackd._bodies import BodyKind
from trackd._cars import INPUT_COLUMNS, Cars, Driver, input_columns
from trackd._enums import Output
from trackd._native import structs, values
from trackd._native.library import CAR_ERRORS, check, library

_WORD = sizeof(ctypes.c_size_t)
_MOST_SAMPLES = 1024
_GROUPS = {
    Output.STATION: "station_m",
    Output.TARGET_SPEED: "target_speed_mps",
    Output.PATH: "path_ids",
    Output.OFFSET: "lateral_m height_m",
    Output.WALLS: "on_track t left_wall_m right_wall_m",
    Output.DIRECTION: "directions",
    Output.CURVATURE: "curvature_per_m",
    Output.NEAREST: "nearest_interface_ids distance_m inside_radius node_max_speed_mps",
    Output.AIM: "aim_points aim_at_end",
    Output.STEERING: "turns behind steer_rad steer_curvature_per_m",
    Output.PREVIEW: " ".join("preview_" + name for name, _ in structs.preview._fields_),
    Output.PROGRESS | Output.RACE: "progress_m laps this_lap_s last_lap_s best_lap_s places wrong_way",
    Output.HINT: "hints",
    Output.STATE: "states",
    Output.LINE_OFFSET: "line_offset_m",
    Output.TRAFFIC: "target_speed_mps traffic_speed_mps yields_to_ids hindrances lanes",
    Output.TRAILERS: "trailer_positions trailer_forwards",
    Output.SURFACE: "normals load_mps2 grip zone_ids acceleration_mps2",
    Output.CONTROLS: "wheel_angle_rad throttle brake reverse drive_modes",
    Output.LEARNED: "learned",
    Output.RACE: "race_places gap_s interval_s sectors last_sector_s lap_valid last_lap_valid flags pit_states "
                 "pit_stops pace",
    Output.RACECRAFT: "manoeuvres rival_ids",
}
# Where each column's pointer is in a batch, in words. Its length is in the next.
_INPUT_WORDS = {name: getattr(structs.batch, name).offset // _WORD for name in INPUT_COLUMNS} | {
    name: (structs.batch.bodies.offset + getattr(structs.car_bodies, name).offset) // _WORD
    for name in ("speeds_mps", "kind_indexes")
}


def address_of(array: Any) -> int:
    try:
        return addressof(c_char.from_buffer(array))  # It takes a quarter of the time of the other way.
    except (TypeError, ValueError):  # The array is read-only, or empty.
        return int(array.ctypes.data)


def _words_of(struct: Any) -> Any:
    return memoryview(struct).cast("B").cast("N")


def _is_enum(name: str) -> bool:
    """Those have a byte each in `Answers`, and four in the library."""
    return bool(getattr(vars(Answers).get(name), "_dtype", None) == np.uint8)


def _size_of(name: str, cars: int, samples: int, trailers: int) -> tuple[int, int]:
    """How many values a column has, and the bytes of each."""
    special = {
        "states": (cars, sizeof(structs.span)), "learned": (cars, sizeof(structs.vehicle)),
        "preview_reach_m": (cars, 8), "trailer_positions": (3 * trailers, 8), "trailer_forwards": (3 * trailers, 8),
    }
    if name in special:
        return special[name]
    previews = name.startswith("preview_")
    column = vars(Preview)[name[8:]] if previews else vars(Answers)[name]
    width = int(np.prod(column._inner)) * (samples if previews else 1)
    return cars * width, 4 if _is_enum(name) else column._dtype.itemsize


class _Layout:
    """Where the columns of one kind of batch lie in its block."""

    def __init__(self, outputs: Output, cars: int, samples: int, trailers: int) -> None:
        outputs = outputs or Cars.outputs
        self.outputs = outputs.value
        self.answers = structs.new(structs.answers)
        self.words = _words_of(self.answers)
        self.pointers: list[tuple[int, int]] = []  # The word of `answers`, and the offset in the block.
        self.slices: dict[str, slice] = {}
        self.size = 0
        names = " ".join(names for group, names in _GROUPS.items() if group & outputs).split()
        for name in dict.fromkeys(names):
            count, each = _size_of(name, cars, samples, trailers)
            if name.startswith("preview_"):
                word = (structs.answers.preview.offset + getattr(structs.preview, name[8:]).offset) // _WORD
            else:
                word = getattr(structs.answers, name).offset // _WORD
            self.words[word + 1] = count
            self.pointers.append((word, self.size))
            self.slices[name] = slice(self.size, self.size + count * each)
            self.size += -(-count * each // 64) * 64
        self.enums = frozenset(filter(_is_enum, self.slices))
        self.learns = "learned" in self.slices and cars > 0
        self.saves = "states" in self.slices


def _read(layout: _Layout, block: memoryview, states: list[bytes], name: str) -> Any:
    if name == "states":
        return states
    data = block[layout.slices[name]] if name in layout.slices else block[:0]
    if name in layout.enums:
        return np.frombuffer(data, np.int32).astype(np.uint8).tobytes()
    if name == "learned":
        cars = (structs.vehicle * (len(data) // sizeof(structs.vehicle))).from_buffer_copy(data)
        return [LearnedCar(values.vehicle_of(car), car.delay_s) for car in cars]
    return data


def _count_trailers(kinds: tuple[BodyKind, ...], indexes: NDArray[Any] | None, cars: int) -> int:
    each = np.array([min(kind.trailers, 64) for kind in kinds] or [0])
    if indexes is None or indexes.size == 0:
        return int(each[0]) * cars
    return int(each[indexes[(indexes >= 0) & (indexes < len(each))]].sum())


class Ticker:
    """Runs batches on a drive. Not thread-safe."""

    def __init__(self) -> None:
        self._tick = library().trackd_drive_tick
        self._blank = bytes(structs.new(structs.batch))  # With the drivers and the kinds, which `_packed` holds.
        self._packed = values.Packed()
        self._drivers: tuple[Driver, ...] = ()
        self._kinds: tuple[BodyKind, ...] = ()
        self._batch = structs.batch()
        self._bytes = memoryview(self._batch).cast("B")
        self._words = _words_of(self._batch)
        self._layout = functools.lru_cache(maxsize=16)(_Layout)
        self._errors = structs.room(structs.car_error, 0)

    def tick(self, drive: int, cars: Cars, revision: int) -> Answers:
        columns = input_columns(cars)
        count = len(columns["positions"])
        kept = self._fill_batch(cars, columns)
        # The library refuses more samples, so no room is made for them.
        samples = cars.preview_count if 0 < cars.preview_count <= _MOST_SAMPLES else 16
        trailers = 0
        if self._kinds and Output.TRAILERS in cars.outputs:
            trailers = _count_trailers(self._kinds, columns.get("kind_indexes"), count)
        layout = self._layout(cars.outputs, count, samples, trailers)
        self._batch.outputs = layout.outputs

        block = np.empty(layout.size, np.uint8)
        start, words, answers = address_of(block), layout.words, layout.answers
        for word, offset in layout.pointers:
            words[word] = start + offset
        if layout.learns:
            structs.vehicle.from_buffer(block, layout.slices["learned"].start).struct_size = sizeof(structs.vehicle)
        if len(self._errors) < count:
            self._errors = structs.room(structs.car_error, count)
        answers.errors = (addressof(self._errors), count)

        code = self._tick(drive, addressof(self._batch), addressof(answers))
        del kept
        errors = {}
        if code == CAR_ERRORS:
            for error in self._errors[: answers.error_count]:
                errors[error.index] = CarError(error.reason.decode(), error.message.decode())
        elif code != 0:
            check(code)
        states = []
        if layout.saves:  # Their bytes are the library's, and do not outlast the next tick.
            spans = block[layout.slices["states"]].view(np.uintp).reshape(-1, 2).tolist()
            states = [ctypes.string_at(data, size) for data, size in spans]
        read = functools.partial(_read, layout, block.data.toreadonly(), states)
        return Answers(read, count, samples, errors, revision, "")

    def _fill_batch(self, cars: Cars, columns: dict[str, NDArray[Any]]) -> object:
        """Returns what the batch points to, besides `columns`."""
        drivers = tuple(cars.drivers)
        kinds = () if cars.bodies is None else tuple(map(values.kind_of, cars.bodies.kinds)) or (BodyKind(),)
        if drivers != self._drivers or kinds != self._kinds:
            packed, blank = values.Packed(), structs.new(structs.batch)
            blank.drivers = packed.span(structs.driver, [packed.driver(driver) for driver in drivers])
            blank.bodies.kinds = packed.span(structs.body_kind, [packed.kind(kind) for kind in kinds])
            self._packed, self._blank, self._drivers, self._kinds = packed, bytes(blank), drivers, kinds
        batch, words = self._batch, self._words
        self._bytes[:] = self._blank
        for name, column in columns.items():
            word = _INPUT_WORDS[name]
            words[word] = address_of(column)
            words[word + 1] = column.size
        batch.time_s = cars.time_s
        batch.no_learning = cars.no_learning
        if cars.frame:
            batch.frame = values.text("frame", cars.frame)
        if cars.preview_m:
            batch.preview = (cars.preview_m, values.whole("preview_count", cars.preview_count, 32))
        if cars.straight_within_rad is not None:
            batch.straight_within_rad = values.optional(cars.straight_within_rad)
        if not (cars.states or cars.pit_calls):
            return None
        packed = values.Packed()
        batch.states = packed.states(cars.states)
        batch.pit_calls = packed.pit_calls(cars.pit_calls)
        return packed
