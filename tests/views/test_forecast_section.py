from types import SimpleNamespace

import pytest

from perfkit.decisions.forecasting import read_curves, score_forecasts
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.loading import load
from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.settings import Settings
from perfkit.views.report.contents import CHAPTERS
from tests.decisions.forecasting.sweeps import sweep

TABLE = simulate_energy(CODES[:5]).query("cores == 64")


def chapter_of(table):
    sections = CHAPTERS["Forecast"](Runner(), SimpleNamespace(runs=load(table, Settings()).runs))
    return {section.title: section for section in sections}


def test_the_report_gives_the_forecast_and_its_picks():
    expected = score_forecasts(Runner(), read_curves(load(TABLE, Settings()).table))
    chapter = chapter_of(TABLE)
    assert expected.picks("energy", 10).summary in chapter[""].text
    assert chapter["Forecast error"].table["forecast error %"][0] == expected.quantities["runtime"].error_pct


def test_a_table_with_one_configuration_is_told_why_it_has_no_forecast():
    table = TABLE.query("freq_mhz == 3000")
    with pytest.raises(PerfkitError) as refused:
        read_curves(load(table, Settings()).table)
    (section,) = chapter_of(table).values()
    assert section.text == f"This table gives no forecast. {refused.value.cause} {refused.value.remedy}"
    assert section.table.empty
    assert not section.charts


def test_savings_are_drawn_only_where_there_are_some():
    table = sweep()
    assert chapter_of(table)["What the picks really saved"].charts
    # When power hardly changes, the fastest run is also the cheapest.
    chapter = chapter_of(table.assign(power_w=100 + table["freq_mhz"] / 1000 + table["cores"]))
    assert "hindsight would have saved 0.0%" in chapter[""].text
    assert "What the picks really saved" not in chapter
