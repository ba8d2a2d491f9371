import numpy as np
import pandas as pd

from perfkit.diagnostics.campaign import Cell, coverage
from perfkit.loading import load
from perfkit.settings import Settings
from perfkit.views.charts.campaign import campaign_map
from perfkit.views.charts.files import Figure
from perfkit.views.charts.theme import MOST_MARKS


def sweep(apps, clocks, cores=(1,), repeats=1):
    levels = [[f"app{n}" for n in range(apps)], clocks, cores, range(repeats)]
    frame = pd.MultiIndex.from_product(levels, names=["app", "freq_mhz", "cores", "repeat"]).to_frame(index=False)
    random = np.random.default_rng(0)
    return frame.assign(runtime=random.uniform(1, 9, len(frame)), cache_misses=random.uniform(1e5, 1e6, len(frame)))


def marks(frame):
    return Figure(campaign_map(load(frame, Settings()).runs), False).data().dropna(subset="series")


def test_gaps_and_runs_left_out_have_their_cells():
    frame = sweep(3, [2000, 1000], repeats=2)
    frame.loc[[0, 4, 5], "runtime"] = np.nan
    found = coverage(load(frame.drop(index=[10, 11]), Settings()).runs)
    assert [found.label(0), found.label(1)] == ["freq_mhz=1000", "freq_mhz=2000"]
    assert found.cells.tolist() == [
        [Cell.MEASURED, Cell.PARTLY_LEFT_OUT],
        [Cell.MEASURED, Cell.LEFT_OUT],
        [Cell.NOT_RUN, Cell.MEASURED],
    ]
    assert found.sentence == "3 applications × 2 configurations: 1 of 6 not run; 3 runs left out."


def test_fewer_runs_are_no_gap_without_configurations():
    drawn = marks(sweep(3, [1000], repeats=4).iloc[1:])
    assert set(drawn["series"]) == {"measured"}
    assert drawn["used"].sum() == 11


def test_a_patchy_campaign_takes_few_marks_and_hides_no_run():
    frame = sweep(60, range(1000, 1600, 100), range(1, 7)).sample(frac=0.5, random_state=0)
    frame.iloc[7, frame.columns.get_loc("runtime")] = np.nan
    drawn = marks(frame)
    assert len(drawn) <= MOST_MARKS
    assert drawn["used"].sum() == len(frame) - 1
    assert drawn.loc[drawn["series"].str.contains("left out"), "left_out"].tolist() == [1]
