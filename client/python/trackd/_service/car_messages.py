"""A batch of cars as a message, and its answers out of one, with no Python object for any value."""

import functools
from typing import Any

from trackd._answers import Answers, CarError, LearnedCar
from trackd._bodies import BodyKind
from trackd._cars import INPUT_COLUMNS, Cars, Driver, input_columns
from trackd._enums import Output
from trackd._service.convert import decode, encode, fields_of
from trackd.v1 import body_pb2, driver_pb2


@functools.lru_cache(maxsize=64)
def _encode_outputs(outputs: Output) -> bytes:
    return bytes(one.value.bit_length() - 1 for one in Output if one in outputs)


@functools.lru_cache(maxsize=4096)
def _serialize(record: Driver | BodyKind) -> bytes:
    message = driver_pb2.Driver() if isinstance(record, Driver) else body_pb2.BodyKind()
    return bytes(encode(message, **fields_of(record)).SerializeToString())


def encode_cars(cars: Cars, batch: Any) -> int:
    """Fills the twin of a CarBatch, and returns how many cars it has."""
    columns = input_columns(cars)
    for name, column in columns.items():
        setattr(batch if name in INPUT_COLUMNS else batch.bodies, name, column.tobytes())
    batch.outputs = _encode_outputs(cars.outputs)
    for driver in cars.drivers:
        batch.drivers.add().MergeFromString(_serialize(driver))
    if cars.straight_within_rad is not None:
        batch.straight_within_rad = cars.straight_within_rad
    batch.preview.length_m = cars.preview_m
    batch.preview.count = cars.preview_count
    batch.time_s = cars.time_s
    batch.no_learning = cars.no_learning
    batch.frame = cars.frame
    batch.states.extend(cars.states)
    if cars.pit_calls:
        encode(batch, pit_calls=cars.pit_calls)
    if cars.bodies is not None:
        for kind in cars.bodies.kinds:
            given = _serialize(kind) if isinstance(kind, BodyKind) else kind.SerializeToString()
            batch.bodies.kinds.add().MergeFromString(given)
    return len(columns["positions"])


def decode_errors(errors: Any) -> dict[int, CarError]:
    return {error.index: CarError(error.reason, error.message) for error in errors}


class MessageAnswers(Answers):
    """Those in the twin of a response."""

    def __init__(self, response: Any, cars: int, samples: int) -> None:
        self._message = response.cars
        self._cars, self._samples = cars, samples or 16
        self.revision, self.epoch, self.errors = response.revision, response.epoch, decode_errors(response.cars.errors)

    def _size(self) -> tuple[int, int]:
        return self._cars, self._samples

    def _read(self, name: str) -> Any:
        if name == "learned":
            return [decode(LearnedCar, car) for car in self._message.learned]
        return getattr(self._message.preview, name[8:]) if name.startswith("preview_") else getattr(self._message, name)
