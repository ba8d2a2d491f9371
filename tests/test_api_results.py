import doctest
from dataclasses import fields

import pytest

import perfkit
from perfkit.api import Options
from perfkit.runs.examples import simulate, simulate_energy
from tests.made_up import ODD_NAMES, oddly_named, written


def test_every_setting_is_a_typed_option():
    settings = perfkit.Settings()
    names = {field.name for part in (settings.read, settings.data, settings.model) for field in fields(part)}
    assert names - {"functions"} <= Options.__optional_keys__  # functions come in by `formulas`


@pytest.mark.parametrize(
    "name", ["score", "diagnose", "compare", "fit", "tune", "report", "counters", "plan", "policy", "predict"]
)
@pytest.mark.slow
def test_the_example_in_a_docstring_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(simulate(), tmp_path / "runs.csv")
    written(simulate_energy(), tmp_path / "energy.csv")
    function = perfkit.Model.predict if name == "predict" else getattr(perfkit, name)
    (example,) = doctest.DocTestFinder().find(function, globs={"perfkit": perfkit})
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_results_are_short_in_a_terminal_and_keep_text_as_text_in_a_notebook():
    frame = oddly_named().replace({"app": {ODD_NAMES[0]: "<img src=x>"}})
    model = perfkit.fit(frame, model="ridge")
    named = [perfkit.score(frame, model="ridge"), model, model.predict(frame)]
    for result in [*named, perfkit.diagnose(frame, model="ridge"), perfkit.report(frame, model="ridge")]:
        assert repr(result).startswith(f"<perfkit.{type(result).__name__}: ")
        assert len(repr(result)) < 300
        assert "<table" in result._repr_html_()
        assert "<img" not in result._repr_html_()
        assert result.chart().to_dict()["datasets"]
    assert all("&lt;img src=x&gt;" in result._repr_html_() for result in named)
