"""The types of arrays and of speed limits, and the checks of what a caller gives for them."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ids: TypeAlias = NDArray[np.uint64]
Bools: TypeAlias = NDArray[np.bool_]
MaskedFloats: TypeAlias = "np.ma.MaskedArray[Any, np.dtype[np.float64]]"
Points: TypeAlias = Annotated[Floats, "a row of x, y, z for each"]
Limit: TypeAlias = Annotated[float, "numpy.ma.masked if there is no limit"]

ma: Any = np.ma  # NumPy's own stubs for it differ from release to release.


def masked(values: Floats, mask: Bools, fill: float = math.nan) -> MaskedFloats:
    array: MaskedFloats = ma.MaskedArray(values, mask, fill_value=fill)
    return array


def masked_limits(speeds_mps: Floats) -> MaskedFloats:
    """Masks the limits that are infinite. `filled()` gives infinity for them again."""
    return masked(speeds_mps, np.isinf(speeds_mps), math.inf)


def limit_or_none(speed_mps: Any) -> float | None:
    """None, `numpy.ma.masked` and infinity all mean that there is no limit."""
    if speed_mps is None or ma.getmask(speed_mps).any() or speed_mps == math.inf:
        return None
    return float(speed_mps)


def rows(name: str, given: ArrayLike, width: int = 3) -> Floats:
    """`given` in the shape (n, width). A single row may come without the outer brackets."""
    values = np.asarray(given, np.float64)
    if values.shape not in ((0,), (width,)) and (values.ndim != 2 or values.shape[1] != width):
        raise ValueError(f"{name} has the shape {values.shape}; it must be (n, {width})")
    return values.reshape(-1, width)


def spread(name: str, given: Any, shape: tuple[int, ...], dtype: Any = np.float64) -> NDArray[Any]:
    """`given`, which has this shape or is one value or row for all."""
    values = np.asarray(given, dtype)
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise ValueError(f"{name} has the shape {values.shape}; it must be {shape}, or one for all") from None
