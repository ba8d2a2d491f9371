"""Small simulated tables, and the shortest way from one to runs."""

from perfkit.engine.compute import MemoryCache, Runner
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings, build_runs
from perfkit.runs.examples import simulate
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Source

RIDGE = ModelSettings(model="ridge")
ODD_NAMES = ["NA", "007", "=1+1", "*a*_b.c[0] $x$ :red[y]", '</script><img src="http://example.invalid/x">é']


def clean(apps=12, **options):
    """A campaign with nothing wrong with it."""
    return simulate(apps, **options).astype({"PAPI_TOT_CYC": float, "PAPI_TOT_INS": float, "PAPI_BR_MSP": float})


def oddly_named():
    frame = simulate()
    return frame.assign(app=frame["app"].map(dict(zip(frame["app"].unique(), ODD_NAMES, strict=True))))


def runs_of(frame, **settings):
    return build_runs(read([Source("runs.csv", csv_bytes(frame))]), DataSettings(**settings))


def runs_at(path, options=ReadOptions(), **settings):
    return build_runs(read(read_paths([path]), options), DataSettings(**settings))


def fresh_runner(**options):
    """With an empty cache."""
    return Runner(cache=MemoryCache(), **options)


def written(frame, path):
    path.write_bytes(csv_bytes(frame))
    return path
