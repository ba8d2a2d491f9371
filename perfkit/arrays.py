"""Names for the array types used throughout, single precision, and the digest that stands for arrays in a cache."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Names = NDArray[np.object_]


def single_precision(x: Floats) -> Singles:
    """What trees are grown on. Values too large for it are clipped."""
    single: Singles = x.clip(-1e30, 1e30, out=np.empty(x.shape, np.float32))
    return single


def digest(described: object, *arrays: NDArray[Any]) -> str:
    """Of arrays of numbers, and of the repr of what their bytes do not say, such as a shape.

    Run folders name their folds by it, so it must stay as it is.
    """
    hashed = hashlib.sha256(repr(described).encode())
    for array in arrays:
        hashed.update(np.ascontiguousarray(array).tobytes())
    return hashed.hexdigest()
