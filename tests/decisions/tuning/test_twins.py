"""Twin problems under unrelated names cannot give each other's picks away."""

import json

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.decisions.tuning.example import simulate_sweep
from tests.decisions.tuning.sweeps import planted, renamed_copies, sweep_of
from tests.decisions.tuning.test_command import run
from tests.decisions.tuning.test_objectives import clocks
from tests.made_up import written


def no_rule():
    frame = planted(families=12, each=3)
    frame[["size", "density"]] = planted(families=12, each=3, seed=1)[["size", "density"]]
    return frame


def test_twins_are_held_out_together_unless_asked_and_then_never_win(tmp_path):
    frame = renamed_copies(no_rule(), copies=4)
    options = {"lower_is_better": True, "selector": "trees", "features": ["size", "density"]}
    together = perfkit.tune(frame, **options)
    assert together.picks()["family"].nunique() == 12
    assert together.to_dict()["speedup"] < 1.05
    assert "abeam0 + bbeam0 + cbeam0 + dbeam0" in " ".join(together.notes)

    path = written(frame, tmp_path / "sweep.csv")
    printed = run(path, "--lower-is-better", "--selector=trees", "--features=size,density", "--twins=apart", "--json")
    apart = json.loads(printed.stdout)
    assert apart["speedup_interval"][0] > 1.1
    assert apart["verdict"] == "cannot_tell"
    assert "held out apart" in printed.stderr


def test_near_twins_are_found_with_only_two_features():
    frame = simulate_sweep().rename(columns={"matrix": "problem"})
    assert len(set(sweep_of(frame).families)) == 24
    families = sweep_of(renamed_copies(frame, noise=0.02)).families
    assert list(families[:288]) == list(families[288:])


def test_copies_of_two_families_are_refused():
    with pytest.raises(perfkit.PerfkitError, match="once twins count as one"):
        sweep_of(renamed_copies(planted(families=2), copies=3, noise=0))


def test_sizes_that_every_family_was_run_at_make_no_twins():
    frame = planted(families=6, each=4)
    frame["size"], frame["density"] = np.tile([100, 1000, 10_000, 100_000], 6), np.tile([0.1, 0.5], 12)
    assert len(set(sweep_of(frame).families)) == 6


def test_copied_applications_are_one_family():
    frame = clocks().head(12)
    frame = pd.concat([frame, frame.assign(app="other " + frame["app"])])
    together, apart = (
        perfkit.tune(frame, from_runs="freq_mhz", minimise="energy", selector="net", twins=twins)
        for twins in ("together", "apart")
    )
    assert (together.picks()["family"].nunique(), apart.picks()["family"].nunique()) == (6, 12)
    assert "held out apart" in apart.caveats[0]
