"""Between Python's values and the API's messages, whose fields have the same names.

Vectors, rotations and colours are arrays, times are datetimes, an absent speed limit is masked, and
any other absent value is None.
"""

import dataclasses
import functools
import importlib
import operator
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from datetime import timezone
from typing import Any, TypeVar

import numpy as np
from google.protobuf.descriptor import FieldDescriptor as Field

from trackd._arrays import Floats, Limit, Points
from trackd._model import Pose

Record = TypeVar("Record")

_SERVICES = ("admin", "cast", "drive", "history", "mesh", "plan", "session", "track", "traffic", "upload", "watch")
_COMPONENTS = {"Vec3": "xyz", "Quat": "xyzw", "Colour": "rgba"}


@functools.cache
def message_class(name: str) -> Any:
    """The request or response of this name."""
    for service in _SERVICES:
        if found := getattr(importlib.import_module(f"trackd.v1.{service}_service_pb2"), name, None):
            return found
    raise LookupError(f"the API has no message {name}")


def is_repeated(field: Any) -> bool:
    # Protobuf 7 has only the first, and releases before 6 only the second.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == Field.LABEL_REPEATED)


def fields_of(record: Any) -> dict[str, Any]:
    """Those of a dataclass, by name."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def encode(message: Any, /, **values: Any) -> Any:
    """Sets the fields whose values are not None, and returns the message."""
    for name, value in values.items():
        if value is not None:
            try:
                _setter(message.DESCRIPTOR.fields_by_name[name])(message, value)
            except (TypeError, ValueError) as error:
                raise (TypeError if isinstance(error, TypeError) else ValueError)(f"{name}: {error}") from None
    return message


def _fill(message: Any, value: Any) -> None:
    kind = message.DESCRIPTOR.name
    message.SetInParent()
    if hasattr(value, "SerializeToString"):
        message.MergeFromString(value.SerializeToString())
    elif isinstance(value, Mapping):
        encode(message, **value)
    elif kind in _COMPONENTS:
        numbers, names = np.asarray(value, float), _COMPONENTS[kind]
        if numbers.shape != (len(names),):
            raise ValueError(f"it has the shape {numbers.shape}; it must be ({len(names)},), for {', '.join(names)}")
        for name, number in zip(names, numbers.tolist()):
            setattr(message, name, number)
    elif kind == "Ref":
        encode(message, **(value._reference() if hasattr(value, "_reference") else {"id": value}))
    elif kind == "Version":
        encode(message, **{"checkpoint" if isinstance(value, str) else "revision": value})
    elif dataclasses.is_dataclass(value):
        fields = fields_of(value)
        if kind in ("Body", "Collider"):
            fields["pose"] = {"position": fields.pop("position"), "rotation": fields.pop("rotation")}
        encode(message, **fields)
    else:
        raise TypeError(f"{value!r} is no {kind}")


def _fill_each(messages: Any, values: Iterable[Any]) -> None:
    for value in values:
        _fill(messages.add(), value)


def _many(values: Iterable[Any]) -> Iterable[Any]:
    return [values] if isinstance(values, (str, bytes)) else values  # One name is not its letters.


def _number(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError(f"{value!r} is no number")
    return float(value)


@functools.cache
def _setter(field: Any) -> Callable[[Any, Any], object]:
    name, nested = field.name, field.message_type
    if nested is not None and nested.GetOptions().map_entry:
        return lambda message, value: getattr(message, name).update(value)
    if nested is not None and is_repeated(field):
        return lambda message, values: _fill_each(getattr(message, name), values)
    if nested is not None:
        return lambda message, value: _fill(getattr(message, name), value)
    # NumPy's scalars are not all taken as they are.
    converters: dict[int, Callable[[Any], Any]] = {
        Field.CPPTYPE_DOUBLE: _number, Field.CPPTYPE_BOOL: bool, Field.CPPTYPE_STRING: lambda text: text,
    }
    plain = converters.get(field.cpp_type, lambda whole: int(operator.index(whole)))
    if is_repeated(field):
        return lambda message, values: getattr(message, name).extend(map(plain, _many(values)))
    return lambda message, value: setattr(message, name, plain(value))


def vectors(messages: Iterable[Any], components: str = "xyz") -> Floats:
    """A row for each vector or rotation."""
    return np.array(list(map(operator.attrgetter(*components), messages)), float).reshape(-1, len(components))


def decode_pose(message: Any) -> Pose:
    rotation = vectors([message.rotation], "xyzw")[0] if message.HasField("rotation") else np.array([0.0, 0, 0, 1])
    return Pose(vectors([message.position])[0], rotation)


def decode(record: type[Record], message: Any, /, **given: Any) -> Record:
    """Makes a dataclass of the message's fields, and of those that are `given` in their place."""
    readers = _readers(typing.cast(Any, record), message.DESCRIPTOR, tuple(given))
    return record(**{name: read(message) for name, read in readers}, **given)


@functools.cache
def _readers(record: Any, descriptor: Any, given: tuple[str, ...]) -> list[tuple[str, Callable[[Any], Any]]]:
    hints = {field.name: field.type for field in dataclasses.fields(record) if field.name not in given}
    return [(name, _reader(descriptor.fields_by_name[name], hint)) for name, hint in hints.items()]


def _reader(field: Any, hint: Any) -> Callable[[Any], Any]:
    name = field.name
    get = operator.attrgetter(name)
    if hint is Limit:
        return lambda message: get(message) if message.HasField(name) else np.ma.masked
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) is dict:
        return lambda message: dict(get(message))
    if typing.get_origin(hint) is tuple:
        each = _converter(field, arguments[0])
        return lambda message: tuple(map(each, get(message)))
    if is_repeated(field) and field.message_type is not None:
        return lambda message: vectors(get(message))
    if is_repeated(field):
        dtype = float if field.cpp_type == Field.CPPTYPE_DOUBLE else np.uint64
        return lambda message: np.array(get(message)[:], dtype).reshape((-1, 3) if hint is Points else -1)
    if typing.get_origin(hint) not in (types.UnionType, typing.Union):
        convert = _converter(field, hint)
        return lambda message: convert(get(message))
    convert = _converter(field, arguments[0])
    if field.message_type is None and field.containing_oneof is None:  # It cannot be absent, only zero.
        return lambda message: convert(get(message)) if get(message) or field.enum_type is None else None
    return lambda message: convert(get(message)) if message.HasField(name) else None


def _converter(field: Any, hint: Any) -> Callable[[Any], Any]:
    kind = field.message_type.name if field.message_type is not None else ""
    if kind in _COMPONENTS:
        components = operator.attrgetter(*_COMPONENTS[kind])
        return lambda message: np.array(components(message))
    if kind == "Box":
        return lambda box: vectors([box.min, box.max])
    if kind == "Pose":
        return decode_pose
    if kind == "Timestamp":
        return lambda time: time.ToDatetime().replace(tzinfo=timezone.utc)
    if kind == "Vehicle":
        return lambda vehicle: decode(hint, vehicle, driven_share=vehicle.driven_share or 1.0)
    if kind == "Preview":
        return lambda preview: decode(hint, preview, reach_m=preview.reach_m[0])
    if kind:
        return lambda message: decode(hint, message)
    return lambda value: hint(value) if field.enum_type is not None else value
