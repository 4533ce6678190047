"""One tick in this process, for as little of Python's time as can be.

The library reads the caller's arrays where they are, and writes all of a tick's answers into one new
block of memory. What stays the same from tick to tick, such as the drivers and the places of the
columns in that block, is worked out once.
"""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import addressof, c_char, sizeof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackd._answers import Answers, CarError, LearnedCar, Preview
from trackd._bodies import BodyKind
from trackd._cars import INPUT_COLUMNS, Cars, input_columns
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
        self.cars, self.samples = cars, samples
        self.answers = structs.new(structs.answers)
        self.address = addressof(self.answers)
        self.words = _words_of(self.answers)
        self.pointers: list[tuple[int, int]] = []  # The word of `answers`, and the offset in the block.
        self.slices: dict[str, slice] = {}
        self.places: dict[object, slice] = {}
        size = 0
        names = " ".join(names for group, names in _GROUPS.items() if group & outputs).split()
        for name in dict.fromkeys(names):
            count, each = _size_of(name, cars, samples, trailers)
            if name.startswith("preview_"):
                word = (structs.answers.preview.offset + getattr(structs.preview, name[8:]).offset) // _WORD
            else:
                word = getattr(structs.answers, name).offset // _WORD
            self.words[word + 1] = count
            self.pointers.append((word, size))
            self.slices[name] = slice(size, size + count * each)
            if getattr(column := vars(Answers).get(name), "_dtype", bool) == np.float64 and count == cars > 0:
                self.places[column] = slice(size // 8, size // 8 + count)
            size += -(-count * each // 8) * 8
        self.doubles = size // 8 + 1  # Even an empty batch's block has an address.
        self.learns = "learned" in self.slices and cars > 0
        self.saves = "states" in self.slices


class _BlockAnswers(Answers):
    _states: Sequence[bytes] = ()
    epoch = ""

    def __init__(self, layout: _Layout, block: NDArray[np.float64], revision: int) -> None:
        self._layout = layout
        self._places = layout.places
        self._block = block
        self.errors = {}
        self.revision = revision

    def _size(self) -> tuple[int, int]:
        return self._layout.cars, self._layout.samples

    def _read(self, name: str) -> Any:
        if name == "states":
            return self._states
        data = self._block.view(np.uint8)[self._layout.slices.get(name, slice(0))]
        if name == "learned":
            cars = (structs.vehicle * (len(data) // sizeof(structs.vehicle))).from_buffer_copy(data.data)
            return [LearnedCar(values.vehicle_of(car), car.delay_s) for car in cars]
        return data.view(np.int32).astype(np.uint8).tobytes() if _is_enum(name) else data


def _count_trailers(kinds: tuple[BodyKind, ...], indexes: NDArray[Any] | None, cars: int) -> int:
    each = np.array([min(kind.trailers, 64) for kind in kinds])
    if indexes is None or indexes.size == 0:
        return int(each[0]) * cars
    return int(each[indexes[(indexes >= 0) & (indexes < len(each))]].sum())


class Ticker:
    """Runs batches on a drive. Not thread-safe."""

    def __init__(self) -> None:
        self._tick = library().trackd_drive_tick
        self._batch = structs.batch()
        self._address = addressof(self._batch)
        self._bytes = memoryview(self._batch).cast("B")
        self._words = _words_of(self._batch)
        self._layouts = functools.lru_cache(maxsize=16)(_Layout)
        self._errors = structs.room(structs.car_error, 0)
        self._settings: object = None  # Those that _prepare() last had.

    def tick(self, drive: int, cars: Cars, revision: int) -> Answers:
        columns = input_columns(cars)
        count = len(columns["positions"])
        kinds: tuple[BodyKind, ...] = ()
        trailers = 0
        if cars.bodies is not None:
            kinds = tuple(map(values.kind_of, cars.bodies.kinds)) or (BodyKind(),)
            if Output.TRAILERS in cars.outputs:
                trailers = _count_trailers(kinds, columns.get("kind_indexes"), count)
        settings = (count, trailers, kinds, tuple(cars.drivers), cars.outputs, cars.frame, cars.no_learning,
                    cars.preview_m, cars.preview_count, cars.straight_within_rad)
        if settings != self._settings:
            self._prepare(cars, count, kinds, trailers)
            self._settings = settings

        self._bytes[:] = self._blank
        words = self._words
        for name, column in columns.items():
            word = _INPUT_WORDS[name]
            words[word] = address_of(column)
            words[word + 1] = column.size
        self._batch.time_s = cars.time_s
        if cars.states or cars.pit_calls:
            packed = values.Packed()
            self._batch.states, self._batch.pit_calls = packed.states(cars.states), packed.pit_calls(cars.pit_calls)

        layout = self._layout
        block = np.empty(layout.doubles)
        start, words = address_of(block), layout.words
        for word, offset in layout.pointers:
            words[word] = start + offset
        if layout.learns:
            structs.vehicle.from_buffer(block, layout.slices["learned"].start).struct_size = sizeof(structs.vehicle)

        block.setflags(False)
        answers = _BlockAnswers(layout, block, revision)
        if (code := self._tick(drive, self._address, layout.address)) != 0:
            check(0 if code == CAR_ERRORS else code)
            for error in self._errors[: layout.answers.error_count]:
                answers.errors[error.index] = CarError(error.reason.decode(), error.message.decode())
        if layout.saves:  # Their bytes are the library's, and do not outlast the next tick.
            spans = (structs.span * count).from_address(start + layout.slices["states"].start)
            answers._states = [ctypes.string_at(span.data, span.count) for span in spans]
        return answers

    def _prepare(self, cars: Cars, count: int, kinds: tuple[BodyKind, ...], trailers: int) -> None:
        """Makes the layout, and a batch that has all but the columns and the time."""
        self._settings = None
        outputs = cars.outputs or Cars.outputs
        packed = values.Packed()
        blank = structs.new(
            structs.batch, outputs=outputs.value, no_learning=cars.no_learning, frame=values.text("frame", cars.frame),
            drivers=packed.span(structs.driver, [packed.driver(driver) for driver in cars.drivers]),
            preview=(cars.preview_m, values.whole("preview_count", cars.preview_count, 32)),
            straight_within_rad=values.optional(cars.straight_within_rad))
        blank.bodies.kinds = packed.span(structs.body_kind, [packed.kind(kind) for kind in kinds])
        self._blank, self._kept = bytes(blank), (blank, packed)
        # The library refuses more samples, so no room is made for them.
        samples = cars.preview_count if 0 < cars.preview_count <= _MOST_SAMPLES else 16
        self._layout = self._layouts(outputs, count, samples, trailers)
        if len(self._errors) < count:
            self._errors = structs.room(structs.car_error, count)
        self._layout.answers.errors = (addressof(self._errors), count)
