"""Between a rotation and the direction that it faces, in each engine's own axes.

Nothing here converts from one frame to another. The server and libtrackd do that.
"""

import numpy as np

from trackd._arrays import Floats
from trackd._errors import Error

_X, _Y, _Z = np.eye(3)
# Which way something that is not rotated faces, and which way is up.
_AXES = {
    "": (_Z, _Y), "unity": (_Z, _Y), "gltf": (_Z, _Y), "stk": (_Z, _Y), "godot": (-_Z, _Y),
    "blender": (_Y, _Z), "ros": (_X, _Z), "unreal": (_X, _Z),
}


def _axes_of(frame: str) -> tuple[Floats, Floats]:
    if frame.lower() not in _AXES:
        names = ", ".join(name for name in _AXES if name)
        raise Error("INVALID_ARGUMENT", "INVALID_VALUE", f"frame is {frame!r}; it must be one of {names}")
    return _AXES[frame.lower()]


def forwards_of(rotations: Floats, frame: str) -> Floats:
    """For a unit quaternion (v, w), a vector f turns to f + 2 v x (v x f + w f)."""
    forward, _ = _axes_of(frame)
    v, w = rotations[:, :3], rotations[:, 3:]
    return np.asarray(forward + 2 * np.cross(v, np.cross(v, forward) + w * forward))


def level_rotations(forwards: Floats, frame: str) -> Floats:
    """The turns about the vertical that face along the level part of each direction."""
    forward, up = _axes_of(frame)
    half_rad = np.arctan2(forwards @ np.cross(up, forward), forwards @ forward)[:, None] / 2
    return np.hstack([np.sin(half_rad) * up, np.cos(half_rad)])
