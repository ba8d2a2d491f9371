"""Every fix that a check offers is clicked: its finding clears, and an undo brings it back."""

import ast
import inspect
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest

from perfkit import settings as link
from perfkit.diagnostics import checks
from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.checks.finding import Remedy
from perfkit.engine.score import score_runs
from perfkit.loading import load_runs, load_table
from perfkit.runs import DataSettings
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.storage.items import LOCAL_USER
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source
from perfkit.web.server import resources
from tests.diagnostics.checks.test_doubts import INPUTS, repeated
from tests.made_up import clean, fresh_runner
from tests.web.driver import App, serving


def scaled(frame, rows, column, factor):
    frame.loc[rows, column] *= factor
    return frame


def twin(frame):
    return pd.concat([frame, frame.head(8).assign(app="other", PAPI_TOT_INS=lambda f: f["PAPI_TOT_INS"] * 1.002)])


def heavy_tailed():
    frame = clean(6)
    return frame.assign(PAPI_TLB_DM=frame["PAPI_TOT_INS"] * np.random.default_rng(0).lognormal(-14, 1, len(frame)))


def far_out():
    frame = clean(6)
    return scaled(frame, frame["app"] == "app01", "PAPI_L2_DCM", 10)


def given(name):
    return lambda: pd.read_csv(INPUTS / f"{name}.csv")


NET = {"model": "net", "seeds": 1}
# The check, the table, and the options under which it offers a fix. The model is ridge unless they say otherwise.
FAULTY = {
    "impossible": ("V1", given("impossible_counts"), {}),
    "boosted": ("V1", given("boosted_clock"), {}),
    "summed": ("V1", given("summed_over_cores"), {"divisor": "one"}),
    "lost": ("V1", given("lost_counts"), {}),
    "one run lost": ("V1", lambda: scaled(repeated(1), 3, list(clean(1).filter(like="PAPI")), 1e-4), {}),
    "unit": ("V1", lambda: repeated(1).eval("runtime = runtime_s * 1000").drop(columns="runtime_s"), {}),
    "leak": ("V2", given("leaking_column"), {}),
    "insisted": ("V2", lambda: clean(6).assign(speedup=range(1, 49)), {"roles": {"speedup": "metric"}}),
    "launcher": ("V3", lambda: twin(clean(6)), {}),
    "passes": ("V4", lambda: scaled(clean(6), 7, "wall_B", 2), {}),
    "twins": ("V5", lambda: twin(clean(6)), {"twins": "apart"}),
    "duplicates": ("V5", lambda: pd.concat([clean(6), clean(6).head(2)]), {}),
    "crash": ("V7", lambda: clean(6).assign(exit_code=[139] + 47 * [0]), {"keep_failed": True}),
    "narrow target": ("H1", simulate, NET | {"standardise": False}),
    "heavy tail": ("H2", heavy_tailed, {"log1p": False, "rescale": False}),
    "gaps": ("H3", simulate, {"indicators": False}),
    "big net": ("H4", simulate, NET | {"hidden": 16}),
    "under-trained": ("H5", lambda: clean(6), NET | {"solver": "sgd", "standardise": False}),
    "unstable": ("H5", simulate, NET | {"seeds": 3, "l2": 0.0001}),
    "extrapolating": ("H5", far_out, NET | {"clip": False, "log1p": False}),
}
TOGGLE_FOR = {"narrow target": "Standardise the target", "gaps": "Missingness indicators"}  # no button repeats these


def case(name):
    code, make, options = FAULTY[name]
    source = Source("runs.csv", csv_bytes(make()))
    settings = Settings().with_options(**{"model": "ridge"} | options)
    runs = load_runs(load_table([source], settings), settings)
    score = score_runs(fresh_runner(), runs, settings.model) if CHECKS[code].needs_score else None
    return source, settings, run_check(code, Case(runs, settings.model, score))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("fixes")):
        yield


def status_line(app, code):
    """It begins with the badge."""
    if code.startswith("H"):
        return app.lead()
    return next(line for line in app.text().splitlines() if f"{code} · " in line)


def undos(app):
    return [button for button in app.main.button if button.label == "Undo"]


@pytest.mark.parametrize("name", FAULTY)
def test_a_fix_clears_its_finding_and_an_undo_brings_it_back(server, name):
    source, settings, finding = case(name)
    assert finding.remedies
    page, dataset_id = CHECKS[finding.code].page, resources.store().add_upload(name, [source], LOCAL_USER)
    for remedy in finding.remedies:
        app = App(f"/{page}?{urlencode(link.to_query(settings, dataset_id))}")
        before = status_line(app, finding.code)
        assert before.startswith(("! warning", "✕ problem"))
        if name in TOGGLE_FOR:
            app.toggle(TOGGLE_FOR[name], app.main)
        else:
            app.click(remedy.label, app.main)
        assert status_line(app, finding.code).startswith("✓ ok"), remedy.label
        app.goto(f"/{page}?{app.query()}")  # the undo outlasts a reload
        assert undos(app) or remedy.change == DataSettings()  # a fix that restores the defaults leaves no change
        while undos(app):  # a fix that leaves out two applications has one for each
            app.click("Undo", app.main)
        if settings.data == DataSettings():  # otherwise the undo has also taken back what caused the fault
            assert status_line(app, finding.code) == before


def places_that_offer_fixes():
    for path in Path(checks.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Remedy", "leaving_out"):
                yield path.name, node.lineno


def test_no_check_offers_a_fix_that_is_not_clicked(monkeypatch):
    make = Remedy.__init__

    def make_and_note_where(remedy, *arguments):
        make(remedy, *arguments)
        vars(remedy)["places"] = {(Path(frame.filename).name, frame.lineno) for frame in inspect.stack(0)}

    monkeypatch.setattr(Remedy, "__init__", make_and_note_where)
    clicked = {place for name in FAULTY for remedy in case(name)[2].remedies for place in remedy.places}
    offered = set(places_that_offer_fixes())
    assert offered
    assert not offered - clicked, "add a table to FAULTY on which these are offered"


def test_a_fix_to_the_model_is_listed_until_its_setting_changes(server):
    app = App("/h2?model=ridge&log1p=false&rescale=false&fixed=seeds%3Dmany%3Eseeds%3D5")
    app.example()
    assert "A fix set" not in app.text()
    app.click("Rescale and log1p")
    app.visit("validity")
    assert "A fix set log1p to on and rescale to on" in app.text()
    app.visit("h2")
    app.toggle("log1p")
    assert "A fix set" not in app.text()
