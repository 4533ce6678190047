"""Finds and loads libtrackd, and turns its error codes into exceptions."""

import ctypes
import ctypes.util
import functools
import os
import sys
import weakref
from ctypes import c_bool, c_char_p, c_double, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from trackd._errors import Error
from trackd._native import structs

CAR_ERRORS = 100
_CODES = {
    3: "INVALID_ARGUMENT", 4: "DEADLINE_EXCEEDED", 5: "NOT_FOUND", 6: "ALREADY_EXISTS", 7: "PERMISSION_DENIED",
    8: "RESOURCE_EXHAUSTED", 9: "FAILED_PRECONDITION", 12: "UNIMPLEMENTED", 13: "INTERNAL", 14: "UNAVAILABLE",
    16: "UNAUTHENTICATED",
}
_TYPES = {"p": c_void_p, "s": c_char_p, "n": c_size_t, "u": c_uint32, "i": c_uint64, "d": c_double, "b": c_bool}
# Each function's arguments, by the letters above.
_ARGUMENTS = {
    "track_load": "pnpp", "track_free": "p", "track_set_frame": "ps", "track_get_info": "pp",
    "track_list_vehicles": "ppnp", "track_list_interfaces": "pipnp", "track_list_zones": "ppnp",
    "track_set_switch": "pibb", "track_set_weather": "pd", "track_set_pose": "pp", "track_put_zone": "ppp",
    "track_delete_zone": "pi", "track_put_vehicle": "pps", "track_choose_route": "pppnp", "track_grid": "pppn",
    "track_respawn": "ppp", "track_poses": "ppppn",
    "drive_create": "ppp", "drive_free": "p", "drive_tick": "ppp", "drive_forget": "ppn",
    "drive_update_bodies": "ppnpn", "drive_hold": "ppnb", "drive_list_standings": "ppnp",
    "drive_list_sector_times": "pipnp", "drive_save": "ppnp", "drive_restore": "ppn",
    "sim_create": "ppp", "sim_free": "p", "sim_reset": "pupni", "sim_step": "ppn", "sim_observe": "ppnpn",
}


def _path() -> str:
    name = {"win32": "libtrackd.dll", "darwin": "libtrackd.dylib"}.get(sys.platform, "libtrackd.so")
    packed = Path(__file__).with_name(name)
    return os.environ.get("TRACKD_LIBRARY") or (
        str(packed) if packed.exists() else ctypes.util.find_library("trackd") or name)


@functools.cache
def library() -> Any:
    """The one that TRACKD_LIBRARY names, or else the package's own, or else the system's."""
    try:
        loaded = ctypes.CDLL(_path())
        for name, letters in _ARGUMENTS.items():
            function = getattr(loaded, "trackd_" + name)
            function.argtypes = [_TYPES[letter] for letter in letters]
            function.restype = None if name.endswith("_free") else ctypes.c_int32
    except (OSError, AttributeError) as error:
        raise ImportError(f"cannot use libtrackd; install trackd's wheel, or set TRACKD_LIBRARY: {error}") from None
    loaded.trackd_last_error.restype = loaded.trackd_last_reason.restype = c_char_p
    return loaded


def check(code: int) -> None:
    if code != 0:
        reason, message = library().trackd_last_reason(), library().trackd_last_error()
        raise Error(_CODES.get(code, "UNKNOWN"), reason.decode(), message.decode(errors="replace"))


def call(name: str, *arguments: Any) -> None:
    """Calls trackd_<name>. Structs are passed by their address."""
    passed = (ctypes.byref(one) if isinstance(one, ctypes.Structure) else one for one in arguments)
    check(getattr(library(), "trackd_" + name)(*passed))


def listed(element: Any, name: str, *arguments: Any) -> Any:
    """The whole array of a function that ends in (array, capacity, count)."""
    count = c_size_t()
    while True:
        array = structs.room(element, count.value) if hasattr(element, "struct_size") else (element * count.value)()
        call(name, *arguments, array, len(array), ctypes.byref(count))
        if count.value == len(array):  # Else it has yet to be counted, or another thread has changed it.
            return array


class Handle:
    """One of the library's objects, which is freed by `close()` or when it is collected.

    Its owner holds a lock while it is in use, as the library runs without Python's.
    """

    def __init__(self, kind: str, create: str, *arguments: Any) -> None:
        made = c_void_p()
        call(create, *arguments, ctypes.byref(made))
        self._kind = kind
        self._address = made.value
        self._free = weakref.finalize(self, getattr(library(), f"trackd_{kind}_free"), made.value)
        self._free.atexit = False  # A daemon thread may still be using it then.

    def __reduce__(self) -> Any:
        raise TypeError(f"a {self._kind} of libtrackd cannot be copied or pickled; make one in each process")

    def get(self) -> int:
        if self._address is None:
            raise Error("CANCELLED", "", f"the {self._kind} has been closed")
        return self._address

    def close(self) -> None:
        self._address = None
        self._free()
