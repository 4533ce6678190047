"""trackd for Python: arrays in, arrays out.

`Client` works on a session of a server. `Local` runs the same tick in this process, and needs
neither grpcio nor protobuf. Units are metres, seconds and radians, and +Y is up, unless a call names
another frame. The API's own messages are in `trackd.v1`.
"""

import importlib
from typing import TYPE_CHECKING

from trackd._answers import Answers, CarError, LearnedCar, Preview
from trackd._bodies import (
    Beam, Body, BodyKind, CastFilter, CastResult, Collider, Fan, Hit, LiveBody, Railway, Sphere, Train, TrainEvent,
)
from trackd._cars import AdaptivePace, Bodies, Cars, Driver, DriverStyle, PitCall, Route
from trackd._edited import KEEP, Edited, Range, Snap
from trackd._enums import (
    AtEnd, Behaviour, CommitKind, DriveMode, FindingKind, Hindrance, HitKind, JobStage, Lane, Manoeuvre, Objective,
    Output, PitState, RaceFlag, RemarkKind, Role, SnapMode, TrainEventKind, Turn, ZoneKind,
)
from trackd._errors import Error, Interrupted
from trackd._model import (
    Change, Edge, EngineCurve, GripTable, Interface, LayerRule, Mesh, Node, Path, Placement, Pose, Settings,
    StoredInterface, StoredPath, Track, TyreCurve, Vehicle, Zone,
)
from trackd._native.local import Interfaces, Local, LocalStream
from trackd._native.simulation import Controls, Observation, Simulation
from trackd._places import Followers, Ground, RoadAhead, RoadSurface, Speed, Spots, Standing, Steering
from trackd._results import (
    AddedMesh, Caller, Checkpoint, Commit, Diff, Exported, Finding, Imported, Lap, MeshObject, Optimized,
    OptimizedLine, Presence, Progress, Remark, Reverted, Session, SessionInfo, Skipped, Snapped, Token, Traced,
    TracedSurfaces, Triangles, Update, Validation,
)

# These need gRPC, so each is imported from its module when it is first used.
_OF_THE_SERVICE = {
    "Batch": "batches", "Call": "calls", "Client": "client", "Stream": "streams", "Trains": "streams", "Watch": "watch",
}

if TYPE_CHECKING:
    from trackd._service.batches import Batch
    from trackd._service.calls import Call
    from trackd._service.client import Client
    from trackd._service.streams import Stream, Trains
    from trackd._service.watch import Watch
else:

    def __getattr__(name):
        if name not in _OF_THE_SERVICE:
            raise AttributeError(f"module 'trackd' has no attribute {name!r}")
        try:
            return getattr(importlib.import_module("trackd._service." + _OF_THE_SERVICE[name]), name)
        except ModuleNotFoundError as missing:
            raise ModuleNotFoundError(f"trackd.{name} needs the packages grpcio and protobuf: {missing}") from missing

    def __dir__():
        return sorted({*globals(), *_OF_THE_SERVICE})


__all__ = [
    "AdaptivePace", "AddedMesh", "Answers", "AtEnd", "Batch", "Beam", "Behaviour", "Bodies", "Body", "BodyKind", "Call",
    "Caller", "CarError", "Cars", "CastFilter", "CastResult", "Change", "Checkpoint", "Client", "Collider", "Commit",
    "CommitKind", "Controls", "Diff", "DriveMode", "Driver", "DriverStyle", "Edge", "Edited", "EngineCurve", "Error",
    "Exported", "Fan", "Finding", "FindingKind", "Followers", "GripTable", "Ground", "Hindrance", "Hit", "HitKind",
    "Imported", "Interface", "Interfaces", "Interrupted", "JobStage", "KEEP", "Lane", "Lap", "LayerRule", "LearnedCar",
    "LiveBody", "Local", "LocalStream", "Manoeuvre", "Mesh", "MeshObject", "Node", "Objective", "Observation",
    "Optimized", "OptimizedLine", "Output", "Path", "PitCall", "PitState", "Placement", "Pose", "Presence", "Preview",
    "Progress", "RaceFlag", "Railway", "Range", "Remark", "RemarkKind", "Reverted", "RoadAhead", "RoadSurface", "Role",
    "Route", "Session", "SessionInfo", "Settings", "Simulation", "Skipped", "Snap", "SnapMode", "Snapped", "Speed",
    "Sphere", "Spots", "Standing", "Steering", "StoredInterface", "StoredPath", "Stream", "Token", "Traced",
    "TracedSurfaces", "Track", "Train", "TrainEvent", "TrainEventKind", "Trains", "Triangles", "Turn", "TyreCurve",
    "Update", "Validation", "Vehicle", "Watch", "Zone", "ZoneKind",
]
