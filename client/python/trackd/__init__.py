"""A client of trackd for simulators and learning: arrays in, arrays out.

Units are metres, seconds and radians, and +Y is up. The API's own messages are in `trackd.v1`.
"""

from trackd._answers import Answers, CarError, Preview
from trackd._calls import Call
from trackd._cars import Bodies, Cars, DriveMode, Driver, Output, Route, Turn
from trackd._client import Client, Spots, Stream
from trackd._errors import Error, Interrupted

__all__ = [
    "Answers",
    "Bodies",
    "Call",
    "CarError",
    "Cars",
    "Client",
    "DriveMode",
    "Driver",
    "Error",
    "Interrupted",
    "Output",
    "Preview",
    "Route",
    "Spots",
    "Stream",
    "Turn",
]
