"""Small simulated sweeps, as a user's files."""

import numpy as np
import pandas as pd

from perfkit.decisions.tuning import SweepColumns, sweep_of_table
from perfkit.decisions.tuning.example import FAMILIES
from perfkit.tables.csv import csv_bytes
from perfkit.tables.reading import read
from perfkit.tables.table import Source


def planted(families=8, each=8, seed=0):
    """`small` wins below a size of 1,000 and `large` above 30,000. `steady` is the best single candidate."""
    random = np.random.default_rng(seed)
    size = np.round(10 ** random.uniform(2, 5.5, families * each))
    factors = {"steady": 1.0, "small": np.where(size < 1e3, 0.5, 3.0), "large": np.where(size > 3e4, 0.5, 3.0)}
    return pd.DataFrame(
        {
            "problem": [f"{family}{number}" for family in FAMILIES[:families] for number in range(each)],
            "size": size,
            "density": random.uniform(0, 1, len(size)).round(3),
        }
        | {name: (np.sqrt(size) * f * random.lognormal(0, 0.03, len(size))).round(4) for name, f in factors.items()}
    )


def renamed_copies(frame, copies=2, noise=0.002, seed=0):
    """Each problem under several names that share no first letters, with that much noise on every number."""
    random, numbers = np.random.default_rng(seed), frame.select_dtypes("number")
    parts = []
    for letter in "abcdefgh"[:copies]:
        noisy = numbers * random.lognormal(0, noise, numbers.shape)
        parts.append(frame.assign(problem=letter + frame["problem"], **noisy))
    return pd.concat(parts, ignore_index=True)


def long_form(wide):
    return wide.melt(["problem", "size", "density"], var_name="kernel", value_name="time_s")


def table_of(frame, name="sweep.csv"):
    return read([Source(name, csv_bytes(frame))])


def sweep_of(frame, **layout):
    return sweep_of_table(table_of(frame), SweepColumns(**layout))
