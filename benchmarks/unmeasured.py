"""Forecasts of runs not made: beyond the measured levels beside Extra-P, on another machine, and from a second run.

`python -m benchmarks.unmeasured --help`
"""

import json
import subprocess
import sys
import tempfile
import warnings

import click
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import perfkit
from benchmarks.common import against, data_folder, heading, row

SETTINGS = ("machine", "network", "freq_mhz", "size")
DRAWS = 20
HALF = (0.5, 4)  # the reference's cut: a share of each curve's largest level, and the fewest levels left to a curve
OTHER_CUTS = ((0.4, 3), (0.6, 3))
MOST_WITH_TWO_RUNS = {"tables/cbench_a15.csv": 2.0, "sweeps/rajaperf_quartz.csv": 1.5}  # errors of time, in percent
OTHER_SWEEPS = {  # beside those of forecast_expected.json, with the given run's configuration
    "sweeps/spechpc_tiny.csv": {"machine": "sapphire", "cores": 51},
    "sweeps/loghin_x86.csv": {"machine": "xeon", "cores": 20, "freq_mhz": 2200},
    "sweeps/energy_languages.csv": {"setup": "no-turbo", "language": "Python"},
}
# In a process of its own, so that any release can answer.
ONE_RUN = """
import json, sys
import perfkit
quantities = perfkit.forecast(sys.argv[1], **json.loads(sys.argv[2])).to_dict()["quantities"]
print(json.dumps({name: one["error_pct"] for name, one in quantities.items()}))
"""


def extra_p(levels, times, wanted, is_strong):
    """Extra-P's default modeller; for strong scaling on level × time, as its manual advises."""
    from extrap.entities.callpath import Callpath
    from extrap.entities.coordinate import Coordinate
    from extrap.entities.measurement import Measurement
    from extrap.entities.metric import Metric
    from extrap.modelers.single_parameter.basic import SingleParameterModeler

    values = times * levels**is_strong
    points = [
        Measurement(Coordinate(a), Callpath("main"), Metric("time"), [b]) for a, b in zip(levels, values, strict=True)
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        law = SingleParameterModeler().create_model(points).hypothesis.function
    return np.maximum([float(law.evaluate(level)) / level**is_strong for level in wanted], 1e-9)


def cut_short(name, setting, rows, cut):
    """The medians up to each curve's cut, those above it, and the columns that name a curve."""
    runs, (share, fewest) = pd.read_csv(data_folder() / "sweeps" / name).query(rows), cut
    curve = ["app", *(column for column in SETTINGS if column in runs)]
    runs = runs.groupby([*curve, setting], as_index=False).runtime_s.median()
    runs["seen"] = runs[setting] <= runs.groupby(curve)[setting].transform("max") * share
    runs = runs[runs.groupby(curve).seen.transform("sum") >= fewest]
    return runs[runs.seen].drop(columns="seen"), runs[~runs.seen].drop(columns="seen"), curve


def by_application(values, frame, curve):
    return 100 * values.groupby([frame[name] for name in curve]).mean().groupby("app").mean().mean()


def beyond(name, setting, rows, with_extra_p=True, cut=HALF):
    """The real errors and coverage. Each machine is a table of its own, so no level above a cut is seen there."""
    seen, hidden, curve = cut_short(name, setting, rows, cut)
    forecasts, stated = [], []
    for _, part in seen.groupby(seen.get("machine", np.zeros(len(seen)))):
        levels = hidden.merge(part[curve].drop_duplicates())[setting].unique()
        result = perfkit.forecast(part, at=[{setting: level} for level in levels])
        fixed = {column: part[column].iloc[0] for column in curve if column not in result.frame}
        forecasts.append(result.frame.query("quantity == 'runtime'").assign(**fixed))
        stated.append(result.asked.rehearsals[0]["error_pct"])
    both = hidden.merge(pd.concat(forecasts), on=[*curve, setting], how="left")
    for key, own in seen.groupby(curve):
        rows = (both[curve] == list(key)).all(axis=1)
        both.loc[rows, "unchanged"] = own.runtime_s.iloc[-1]
        if with_extra_p:
            measured = own[setting].to_numpy(float), own.runtime_s.to_numpy()
            both.loc[rows, "extra_p"] = extra_p(*measured, both.loc[rows, setting], setting != "ranks")
    refused, both = int(both.predicted.isna().sum()), both.dropna(subset="predicted")
    errors = {
        column: by_application((both[column] / both.runtime_s - 1).abs(), both, curve)
        for column in ("predicted", "unchanged", "extra_p")
        if column in both
    }
    inside = by_application(both.runtime_s.between(both.low, both.high), both, curve)
    by_machine = {
        machine: by_application(own.runtime_s.between(own.low, own.high), own, curve)
        for machine, own in both.groupby(both.get("machine", np.zeros(len(both))))
    }
    return errors | {"stated": np.mean(stated), "inside": inside, "refused": refused, "by_machine": by_machine}


def beside_extra_p():
    expected = json.loads((data_folder() / "sweeps" / "scaling_expected.json").read_text())
    heading("Table", "Forecast", "Unchanged", "Extra-P", "Rehearsed", "Inside", "Refused runs")
    found = pd.DataFrame({name: beyond(name, how["setting"], how["rows"]) for name, how in expected.items()}).T
    by_machines, found = found.pop("by_machine"), found.astype(float)
    for name, one in found.iterrows():
        row(name, *(f"{value:.1f}%" for value in one.iloc[:5]), f"{one.refused:.0f}")
    mean = np.exp(np.log(found.predicted / found.extra_p)[:4].mean())
    worst, held = (found.predicted / found.unchanged).max(), found.inside.between(70, 92)
    print(f"\nAgainst Extra-P on the first four: {mean:.3f}. {against('At most 0.7', mean <= 0.7)}")
    print(f"Worst against unchanged: {worst:.3f}. {against('At most 1.15', worst <= 1.15)}")
    print(f"80% intervals hold {found.inside.mean():.1f}% on average, and 70 to 92% on {held.sum()} tables. ", end="")
    print(against("On all", held.all()))
    for name, by_machine in by_machines[~held].items():
        print(f"In {name}, by machine:", ", ".join(f"{one} {inside:.0f}%" for one, inside in by_machine.items()))
    for cut in OTHER_CUTS:
        inside = [beyond(name, how["setting"], how["rows"], False, cut)["inside"] for name, how in expected.items()]
        each = ", ".join(f"{one:.0f}%" for one in inside)
        print(f"Cut at {cut[0]}, they hold {each}: {np.mean(inside):.1f}% on average.")
    print()


def lulesh():
    parts = [
        pd.read_csv(data_folder() / f"sweeps/lulesh_{name}.csv").assign(machine=name)
        for name in ("icelake", "sapphire")
    ]
    return pd.concat(parts, ignore_index=True).query("freq_mhz == 2000 and cores <= 14")


def halves(apps):
    """Ways to take half of the applications, in order of name: at random, and as a person might."""
    half = len(apps) // 2
    drawn = {str(seed): np.random.default_rng(seed).permutation(apps)[:half] for seed in range(DRAWS)}
    return drawn | {"even": apps[::2], "odd": apps[1::2], "first": apps[:half], "last": apps[-half:]}


def other_machine(runs, hidden):
    """The `hidden` applications lose their runs on Sapphire Rapids."""
    is_hidden = runs.app.isin(hidden) & (runs.machine == "sapphire")
    result = perfkit.forecast(runs[~is_hidden], to={"machine": "sapphire"})
    times = runs.pivot_table(index=["app", "cores"], columns="machine", values="runtime_s", aggfunc="median").dropna()
    both = result.frame.query("quantity == 'runtime'").dropna(subset="predicted").join(times, ["app", "cores"], "inner")
    both = both[both.app.isin(hidden)]
    known = times.drop(index=both.app.unique())
    typical = both.icelake * both.cores.map((known.sapphire / known.icelake).groupby("cores").median())
    score, (low, high) = result.quantities["runtime"], result.target.errors["runtime"]["error_range_pct"]
    return {
        "real": by_application((both.predicted / both.sapphire - 1).abs(), both, ["app"]),
        "typical": by_application((typical / both.sapphire - 1).abs(), both, ["app"]),
        "stated": score.error_pct,
        "inside": by_application(both.sapphire.between(both.low, both.high), both, ["app"]),
        "low": low,
        "high": high,
        "verdict": score.verdict.code,
    }


def machines():
    for name, runs in {"LULESH": lulesh(), "SPEChpc": pd.read_csv(data_folder() / "sweeps/spechpc_tiny.csv")}.items():
        heading("Table", "Draw", "Real error", "Typical ratio", "Stated", "Inside", "Stated range", "Verdict")
        draws = {draw: other_machine(runs, hidden) for draw, hidden in halves(sorted(runs.app.unique())).items()}
        for draw, one in draws.items():
            *figures, low, high, verdict = one.values()
            row(name, draw, *(f"{value:.1f}%" for value in figures), f"{low:.1f} to {high:.1f}%", verdict)
        found = pd.DataFrame(draws.values())
        ratios, wins = found.real / found.stated, found.real < found.typical
        print(f"\nOver {len(found)} draws the error is {found.real.mean():.1f}%, ", end="")
        print(f"and {found.real.mean() / found.stated.mean():.2f} of the stated one.")
        print(f"Below the typical ratio's {found.typical.mean():.1f}% in {wins.sum()}. {against('In all', wins.all())}")
        print(f"Over 1.3 of the stated one in {(ratios > 1.3).sum()}, and {ratios.max():.2f} at worst. ", end="")
        print(against("At most 1.3", ratios.max() <= 1.3))
        by_chance = (found.real > 1.3 * found.real.mean()).sum()
        print(f"Had it stated the mean real error of all the draws, it would be over 1.3 of that in {by_chance}.")
        print(
            f"Above the stated range in {(found.real > found.high).sum()}, below in {(found.real < found.low).sum()}."
        )
        print(f"Inside: {found.inside.mean():.0f}%, and {found.inside.min():.0f}% at least. ", end="")
        print(against("At least 70%", found.inside.min() >= 70), end="\n\n")


def origins():
    expected = json.loads((data_folder() / "sweeps" / "forecast_expected.json").read_text())
    return {name: answers["from"] for name, answers in expected.items()} | OTHER_SWEEPS


def second_run():
    heading("Table", "One run, on what is left", "Two runs", "Typical curve with two", "Target")
    for name, most in MOST_WITH_TWO_RUNS.items():
        errors = perfkit.forecast(data_folder() / name, origin=origins()[name]).further_runs()
        two = errors.query("runs == 2 and quantity == 'runtime'").iloc[0]
        figures = (f"{value:.2f}%" for value in (two.one_run_error_pct, two.error_pct, two.typical_curve_error_pct))
        row(name, *figures, against(f"At most {most}%", two.error_pct <= most))
    print()


def one_run_errors(python, name, **options):
    with tempfile.TemporaryDirectory() as outside_any_checkout:
        command = [python, "-W", "ignore", "-c", ONE_RUN, data_folder().resolve() / name, json.dumps(options)]
        return json.loads(subprocess.check_output(command, cwd=outside_any_checkout))


def beside_release_2(earlier):
    """With twins apart, since release 2 held out one name at a time."""
    heading("Table", "Quantity", "One run", "Release 2", "Ratio")
    ratios = []
    for name, origin in origins().items():
        now = one_run_errors(sys.executable, name, origin=origin, twins="apart")
        for quantity, then in one_run_errors(earlier, name, origin=origin).items():
            ratios.append(now[quantity] / then)
            row(name, quantity, f"{now[quantity]:.2f}%", f"{then:.2f}%", f"{ratios[-1]:.3f}")
    print(f"\nGeometric mean {np.exp(np.log(ratios).mean()):.3f}, and {max(ratios):.3f} at worst. ", end="")
    print(against("At most 1.03", max(ratios) <= 1.03), end="\n\n")


PARTS = {"beyond": beside_extra_p, "machines": machines, "runs": second_run}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--earlier", help="The Python of an environment with release 2, to compare errors from one run with.")
def main(parts, earlier):
    for part in parts or PARTS:
        PARTS[part]()
    if earlier:
        beside_release_2(earlier)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
