import json

import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli import main
from perfkit.decisions.policy import Terms, make_policy, read_use
from perfkit.tables.table import Source
from tests.decisions.policy.sweeps import estimates_of, sweep

RUNS = sweep(3)[0]
SACCT = """JobID|JobName|State|NNodes|Elapsed|Start|End
1|CODE0_run7|COMPLETED|4|1-01:00:00|2025-01-01T00:00:00|2025-01-02T01:00:00
1.batch|batch|COMPLETED|1|1-01:00:00|2025-01-01T00:00:00|2025-01-02T01:00:00
1.0|code0|COMPLETED|4|1-01:00:00|2025-01-01T00:00:00|2025-01-02T01:00:00
2|run-code1.sh|TIMEOUT|2|10:00:00|2025-02-01T00:00:00|2025-02-01T10:00:00
3|lmp|COMPLETED|8|10:00:00|2025-03-14T14:00:00|2025-03-15T00:00:00
4|code2|PENDING|64|00:00:00|Unknown|Unknown
"""
EAR = """JOB_ID;STEP_ID;NODENAME;JOBNAME;DEF_FREQ_KHZ;TIME_SEC;DC_NODE_POWER_W
7;0;n1;code0;2800000;3600;300
7;0;n2;code0;2800000;3600;310
8;0;n1;other;2800000;7200;290
"""


@pytest.fixture(scope="module")
def known():
    return estimates_of(RUNS)


def weighed(known, text, **terms):
    return make_policy(known, Terms(30, **terms), read_use(Source("jobs.txt", text.encode())))


def test_a_year_of_kwh_hours_and_money_from_sacct(known):
    result = weighed(known, SACCT, price=0.3, other_watts=50, pue=1.2).to_dict()
    picks = pd.DataFrame(result["picks"]).set_index("app")
    hours = pd.Series({"code0": 100, "code1": 20, "code2": 0}) * 365 / 73
    kwh = hours * (RUNS.query("freq_mhz == 2800").set_index("app")["power_w"] + 50) * 1.2 / 1000
    saved = (kwh * (1 - picks["energy_ratio"])).sum()
    assert result["kwh_per_year"] == pytest.approx(saved)
    assert result["kwh_per_year_interval"][0] < saved < result["kwh_per_year_interval"][1]
    assert result["money_per_year"] == pytest.approx(0.3 * saved)
    assert result["extra_node_hours_per_year"] == pytest.approx((hours * (picks["time_ratio"] - 1)).sum())
    assert result["covered_pct"] == pytest.approx(60)
    assert result["saving_pct"] == pytest.approx(60 * saved / kwh.sum())


def test_uncovered_hours_save_nothing(known):
    table = "app,node_hours\ncode0,1000\n"
    alone, diluted = weighed(known, table), weighed(known, f"{table}other,3000\n")
    assert alone.kwh_per_year == diluted.kwh_per_year > 0
    assert diluted.saving_pct == pytest.approx(alone.saving_pct / 4)
    assert weighed(known, table, mix_days=73).kwh_per_year == pytest.approx(5 * alone.kwh_per_year)


def test_corrections_come_first(known):
    result = weighed(known, SACCT, matches={"lmp": "code2", "run": None})
    assert result.mix.hours.tolist() == [0, 0, 80]


def test_ear_counts_each_node(known):
    mix = weighed(known, EAR).mix
    assert (mix.hours.tolist(), mix.covered) == ([2, 0, 0], 0.5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("app,node_hours\nlmp,5\nvasp,9\n", "No job name in jobs.txt matches an application. Its busiest are “vasp”"),
        ("app,core_hours\ncode0,5\ncode1,2\n", "no job names with node-hours"),
        ("app,node_hours\ncode0,0\ncode1,-2\n", "used any node-hours"),
        ("JobID|JobName|Elapsed\n1|code0|01:00:00\n", "how many nodes"),
    ],
)
def test_a_useless_log_is_refused(known, text, words):
    with pytest.raises(perfkit.PerfkitError, match=words):
        weighed(known, text)


def test_the_command_gives_what_python_gives_on_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in ("example --name energy -o energy.csv", "example --name jobs -o jobs.txt"):
        assert CliRunner().invoke(main, line).exit_code == 0
    options = "--set freq_mhz --max-slowdown 10 --mix jobs.txt --match clim=climate --price 0.2"
    done = CliRunner().invoke(main, f"policy energy.csv {options} --json -o picks.csv --jobs 1")
    result = perfkit.policy("energy.csv", max_slowdown=10, mix="jobs.txt", match={"clim": "climate"}, price=0.2)
    assert json.loads(done.stdout) == result.to_dict()
    assert result.mix.log.simulated
    assert pd.read_csv("picks.csv")["kwh_per_year"].sum() == pytest.approx(result.kwh_per_year)
    assert CliRunner().invoke(main, "policy energy.csv --mix jobs.txt -o jobs.txt").exit_code == 2
