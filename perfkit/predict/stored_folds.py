"""A fold's result as arrays of numbers, which is how run folders and a server's cache hold it."""

import numpy as np

from perfkit.evaluation.fold_fit import FoldResult
from perfkit.predict.archive import Arrays

REQUIRED = ("held_out", "training_rows", "training", "by_seed")
OPTIONAL = ("shuffled", "inner")


def fold_arrays(result: FoldResult) -> Arrays:
    arrays = {name: getattr(result, name) for name in OPTIONAL if getattr(result, name) is not None}
    if result.iterations:
        arrays["iterations"] = np.array(result.iterations, np.int64)
    if result.stop_reasons:
        # As character codes, since an archive holds only numbers.
        arrays["stop_reasons"] = np.array([ord(letter) for letter in " ".join(result.stop_reasons)], np.int64)
    # These go last, so that an archive whose list of entries ends early is never taken for whole.
    return arrays | {name: getattr(result, name) for name in REQUIRED}


def fold_from(arrays: Arrays) -> FoldResult | None:
    """None if a part is missing."""
    if not arrays.keys() >= set(REQUIRED):
        return None
    return FoldResult(
        **{name: arrays[name] for name in REQUIRED + OPTIONAL if name in arrays},
        iterations=tuple(int(number) for number in arrays.get("iterations", ())),
        stop_reasons=tuple("".join(chr(int(code)) for code in arrays.get("stop_reasons", ())).split()),
    )
