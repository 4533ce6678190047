"""Twins of the driving messages, in which each packed column is plain bytes.

A packed column of fixed-width values lies on the wire just as its array does in memory. So the
twins are read and written as the real messages are, and no value is ever a Python object.
"""

from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from trackd.v1 import body_pb2, cast_service_pb2, drive_service_pb2

_COLUMNS_OF = {"CarBatch", "CarAnswers", "CarBodies", "Preview", "ScanResponse"}


def _twins() -> dict[str, Any]:
    files = []
    service = drive_service_pb2.DESCRIPTOR
    for file in [*service.dependencies, service, body_pb2.DESCRIPTOR, cast_service_pb2.DESCRIPTOR]:
        files.append(FileDescriptorProto.FromString(file.serialized_pb))
        for message in files[-1].message_type:
            for field in message.field if message.name in _COLUMNS_OF else ():
                packed = field.type not in (Field.TYPE_MESSAGE, Field.TYPE_BYTES, Field.TYPE_STRING)
                if packed and field.label == Field.LABEL_REPEATED:
                    field.label = Field.LABEL_OPTIONAL
                    field.type = Field.TYPE_BYTES
                    field.ClearField("type_name")
    return dict(message_factory.GetMessages(files))


_TWINS = _twins()


def twin(name: str) -> Any:
    """The class of the message `trackd.v1.<name>`."""
    return _TWINS["trackd.v1." + name]
