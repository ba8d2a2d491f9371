import numpy as np
import pytest

import perfkit
from perfkit.errors import PerfkitError
from perfkit.runs import features, targets
from perfkit.runs.notes import run_notes
from perfkit.runs.targets import Clue, Target, restore_target
from perfkit.runs.targets.ratios import Ratio
from perfkit.runs.targets.target import INSTRUCTIONS, WALL_TIME
from tests.made_up import clean, runs_of


class Spi(Ratio):
    """A whole new target: seconds per instruction."""

    KIND = "spi"
    needs = (WALL_TIME, INSTRUCTIONS)
    predicts = WALL_TIME
    may_not_see = frozenset({Clue.TIMES, Clue.TIMESTAMPS, Clue.CYCLES, Clue.MADE_OF_CYCLES})
    quantity = axis = "runtime"
    formula = "wall time / instructions"

    def scale(self, data):
        return data.instructions

    def counter_features(self, data):
        return features.per_instruction(data, "PAPI_TOT_INS")


@pytest.fixture(scope="module")
def frame():
    return clean(6)


def test_a_new_target_is_one_class_and_one_line(frame, monkeypatch, tmp_path):
    monkeypatch.setattr(targets, "TARGETS", [Spi, *targets.TARGETS])

    runs = runs_of(frame, target="spi")
    np.testing.assert_allclose(10**runs.y * frame["PAPI_TOT_INS"].to_numpy()[runs.rows], runs.data.wall[runs.rows])
    assert not any("PAPI_TOT_CYC" in feature.columns for feature in runs.features)

    scored = perfkit.score(frame, target="spi", model="ridge")
    perfkit.fit(frame, target="spi", model="ridge").save(tmp_path / "spi.perfkit")
    model = perfkit.Model.from_bytes((tmp_path / "spi.perfkit").read_bytes())
    assert model.card.target == Spi("spi", "spi")
    assert model.card.error_pct == pytest.approx(scored.error_pct)

    new = frame.copy()
    new.loc[0, "PAPI_TOT_INS"] = np.nan
    predicted = model.predict(new).frame
    assert predicted["warning"][0] == "not predicted: no usable instruction count"
    in_sample = runs.data.instructions[runs.rows] * 10 ** model.predict_log(runs.x)
    np.testing.assert_allclose(predicted["predicted"][runs.rows[1:]], in_sample[1:])
    with pytest.raises(PerfkitError, match="spi needs instructions"):
        runs_of(frame.drop(columns="PAPI_TOT_INS"), target="spi")


@pytest.mark.parametrize(
    ("name", "kind"),
    [("ETA", "eta"), ("cpi", "cpi"), ("power_w", "power"), ("PAPI_TOT_CYC", "time"), ("energy_j", "other")],
)
def test_each_name_finds_its_kind_and_comes_back_from_its_stored_fields(frame, name, kind):
    rising = np.arange(len(frame)) + 100.0
    target = runs_of(frame.assign(power_w=rising, energy_j=rising**2), target=name).target
    assert target.kind == kind
    assert restore_target(Target(target.name, target.kind)) == target


def test_a_stored_target_of_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="unknown kind"):
        restore_target(Target("spi", "spi"))


def test_an_error_names_the_option_that_mends_it(frame):
    with pytest.raises(PerfkitError) as caught:
        runs_of(frame.drop(columns="PAPI_TOT_INS"), target="cpi")
    assert caught.value.option == "target"


def test_the_tally_of_left_out_rows_keeps_a_name_with_a_colon(frame):
    table = frame.assign(**{"energy:pkg": np.arange(len(frame), dtype=float)})
    assert "Left out 1 row: 1 with no usable value of energy:pkg." in run_notes(runs_of(table, target="energy:pkg"))
