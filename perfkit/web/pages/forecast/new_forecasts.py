"""Forecasts of an upload's applications, by a forecaster of the open table or a saved one."""

from dataclasses import dataclass

import streamlit as st

from perfkit.decisions.forecasting import Forecaster, NewForecasts
from perfkit.decisions.forecasting.new_forecasts import read_new_cases
from perfkit.engine.compute import Runner
from perfkit.tables.table import Table
from perfkit.web.shell import uploads
from perfkit.web.widgets import jobs


@dataclass(frozen=True)
class OpenForecaster:
    forecaster: Forecaster
    key: str  # equal for equal forecasters


def table(opened: OpenForecaster, upload_id: str) -> Table:
    """Raises PerfkitError if the runs do not suit the forecaster."""
    return _read(repr((opened.key, uploads.key(upload_id))), opened.forecaster, upload_id)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _read(key: str, _forecaster: Forecaster, _upload_id: str) -> Table:
    runs = _forecaster.read(uploads.sources(_upload_id))
    read_new_cases(_forecaster.curves, runs)
    return runs


def _predict(runner: Runner, forecaster: Forecaster, runs: Table) -> NewForecasts:
    return forecaster.predict(runs, runner=runner)


def forecasts(opened: OpenForecaster, upload_id: str) -> NewForecasts | None:
    """None while they are being made. Raises PerfkitError if the runs do not suit the forecaster."""
    key, runs = (opened.key, uploads.key(upload_id)), table(opened, upload_id)
    return jobs.result_of(key, _predict, opened.forecaster, runs, doing="Forecasting the new runs")
