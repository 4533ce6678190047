"""The API's enums, with its numbers. The .proto files describe each value.

A column of answers holds plain numbers, which compare equal to these. It has 0 for a car to which
the column does not apply.
"""

import enum
from typing import Any


class Output(enum.Flag):
    """Groups of columns. Join them with `|`."""

    STATION = 1 << 1
    TARGET_SPEED = 1 << 2
    PATH = 1 << 3
    OFFSET = 1 << 4
    WALLS = 1 << 5
    DIRECTION = 1 << 6
    CURVATURE = 1 << 7
    NEAREST = 1 << 8
    AIM = 1 << 9
    STEERING = 1 << 10
    PREVIEW = 1 << 11
    PROGRESS = 1 << 12
    HINT = 1 << 13
    STATE = 1 << 14
    LINE_OFFSET = 1 << 15
    TRAFFIC = 1 << 16
    TRAILERS = 1 << 17
    SURFACE = 1 << 18
    CONTROLS = 1 << 19
    LEARNED = 1 << 20
    RACE = 1 << 21
    RACECRAFT = 1 << 22


class _Open(enum.IntEnum):
    """An enum to which a newer server may add values. Those are named UNKNOWN."""

    @classmethod
    def _missing_(cls, value: object) -> Any:
        if not isinstance(value, int):
            return None
        unknown = int.__new__(cls, value)
        unknown._name_, unknown._value_ = "UNKNOWN", value
        return unknown


class Turn(_Open):
    """The values of `Answers.turns`."""

    STRAIGHT = 1
    LEFT = 2
    RIGHT = 3


class DriveMode(_Open):
    """The values of `Answers.drive_modes`."""

    DRIVING = 1
    RECOVERING = 2
    NEEDS_RESPAWN = 3


class Behaviour(_Open):
    """How a car that is a body treats the others."""

    CAREFUL = 1
    RACING = 2
    PLAYER = 3


class Lane(_Open):
    """The values of `Answers.lanes`."""

    LINE = 1
    LEFT = 2
    RIGHT = 3
    KEPT = 4
    CHOSEN = 5


class Hindrance(_Open):
    """What holds a vehicle back, as in `Answers.hindrances`."""

    NONE = 1
    YIELDING = 2
    STANDSTILL = 3
    HELD = 4
    NO_ROOM = 5
    STATION = 6
    DEAD_END = 7
    SIGNAL = 8


class Manoeuvre(_Open):
    """The values of `Answers.manoeuvres`."""

    NONE = 1
    FOLLOWING = 2
    PASSING = 3
    BACKING_OUT = 4
    DEFENDING = 5
    GIVING_WAY = 6
    WAITING = 7


class RaceFlag(_Open):
    """The values of `Answers.flags`."""

    GREEN = 1
    YELLOW = 2
    BLUE = 3


class PitState(_Open):
    """The values of `Answers.pit_states`."""

    NONE = 1
    CALLED = 2
    STOPPED = 3
    LEAVING = 4


class ZoneKind(_Open):
    SURFACE = 1
    JUMP = 2
    HOLE = 3
    SECTOR = 4
    PIT_BOX = 5
    NO_OVERTAKING = 6
    YELLOW_FLAG = 7


class SnapMode(_Open):
    """Which of the surfaces straight above and below a point is taken."""

    NEAREST = 1
    TOP = 2


class Objective(_Open):
    """What the optimiser makes as small as it can."""

    TIME = 1
    CURVATURE = 2
    LENGTH = 3


class JobStage(_Open):
    WAITING = 1
    WORKING = 2
    STORING = 3  # From here on, cancelling has no effect.
    DONE = 4


class FindingKind(_Open):
    FOLDED_WALL = 1
    ZERO_LENGTH_STEP = 2
    FLIPPED = 3
    TOO_NARROW = 4
    OFF_MESH = 5
    DEAD_END = 6
    AIRBORNE = 7
    TOO_TIGHT = 8
    LINE_IN_HOLE = 9
    RACE_ZONE = 10


class RemarkKind(_Open):
    FORK = 1
    END = 2
    GAP = 3


class CommitKind(_Open):
    EDIT = 1
    IMPORT = 2
    MESH = 3
    UNDO = 4
    REDO = 5
    RESTORE = 6
    TRACE = 7
    OPTIMIZE = 8


class HitKind(_Open):
    MESH = 1
    WALL = 2
    BODY = 3


class TrainEventKind(_Open):
    SPAWNED = 1
    HALTED = 2
    DEPARTED = 3
    VANISHED = 4
    REMOVED = 5


class AtEnd(_Open):
    """What a follower of waypoints does at the last node of its path."""

    STOP = 1
    WRAP = 2


class Role(_Open):
    VIEWER = 1
    BOT = 2
    EDITOR = 3
    ADMIN = 4
