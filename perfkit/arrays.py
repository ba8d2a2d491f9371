"""Names for the array types used throughout, and the digest that stands for arrays in a cache."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Names = NDArray[np.object_]


def digest(described: object, *arrays: NDArray[Any]) -> str:
    """Of arrays of numbers, and of the repr of what their bytes do not say, such as a shape.

    Run folders name their folds by it, so it must stay as it is.
    """
    hashed = hashlib.sha256(repr(described).encode())
    for array in arrays:
        hashed.update(np.ascontiguousarray(array).tobytes())
    return hashed.hexdigest()
