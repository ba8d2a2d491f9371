"""Forecasts of runs not made: beyond the measured levels beside Extra-P, and on another machine.

`python -m benchmarks.unmeasured`
"""

import json
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import perfkit
from benchmarks.common import against, data_folder, heading, row

SETTINGS = ("machine", "network", "freq_mhz", "size")
FEWEST_SEEN = 4
DRAWS = 4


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


def cut_in_half(name, setting, rows):
    """The runs up to half of each curve's largest level, the medians above that, and the columns that name a curve."""
    runs = pd.read_csv(data_folder() / "sweeps" / name).query(rows)
    curve = ["app", *(column for column in SETTINGS if column in runs)]
    runs = runs.groupby([*curve, setting], as_index=False).runtime_s.median()
    runs["seen"] = runs[setting] <= runs.groupby(curve)[setting].transform("max") / 2
    runs = runs[runs.groupby(curve).seen.transform("sum") >= FEWEST_SEEN]
    return runs[runs.seen].drop(columns="seen"), runs[~runs.seen].drop(columns="seen"), curve


def by_application(values, frame, curve):
    return 100 * values.groupby([frame[name] for name in curve]).mean().groupby("app").mean().mean()


def beyond(name, setting, rows, with_extra_p=True):
    """The real errors and coverage. Each machine is a table of its own, so no level above a cut is seen there."""
    seen, hidden, curve = cut_in_half(name, setting, rows)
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
    return errors | {"stated": np.mean(stated), "inside": inside, "refused": refused}


def beside_extra_p():
    expected = json.loads((data_folder() / "sweeps" / "scaling_expected.json").read_text())
    heading("Table", "Forecast", "Unchanged", "Extra-P", "Rehearsed", "Inside", "Refused runs")
    found = pd.DataFrame({name: beyond(name, how["setting"], how["rows"]) for name, how in expected.items()}).T
    for name, one in found.iterrows():
        row(name, *(f"{value:.1f}%" for value in one.iloc[:5]), f"{one.refused:.0f}")
    mean = np.exp(np.log(found.predicted / found.extra_p)[:4].mean())
    worst, inside = (found.predicted / found.unchanged).max(), found.inside.mean()
    print(f"\nAgainst Extra-P on the first four: {mean:.3f}. {against('At most 0.7', mean <= 0.7)}")
    print(f"Worst against unchanged: {worst:.3f}. {against('At most 1.15', worst <= 1.15)}")
    print(f"80% intervals hold {inside:.1f}%. {against('70 to 92%', 70 <= inside <= 92)}\n")


def lulesh():
    parts = [
        pd.read_csv(data_folder() / f"sweeps/lulesh_{name}.csv").assign(machine=name)
        for name in ("icelake", "sapphire")
    ]
    return pd.concat(parts, ignore_index=True).query("freq_mhz == 2000 and cores <= 14")


def other_machine(runs, seed):
    """Half of the applications, drawn by name, lose their runs on Sapphire Rapids."""
    apps = sorted(runs.app.unique())
    is_hidden = runs.app.isin(np.random.default_rng(seed).permutation(apps)[: len(apps) // 2]) & (
        runs.machine == "sapphire"
    )
    result = perfkit.forecast(runs[~is_hidden], to={"machine": "sapphire"})
    times = runs.pivot_table(index=["app", "cores"], columns="machine", values="runtime_s", aggfunc="median").dropna()
    both = result.frame.query("quantity == 'runtime'").dropna(subset="predicted").join(times, ["app", "cores"], "inner")
    known = times.drop(index=both.app.unique())
    typical = both.icelake * both.cores.map((known.sapphire / known.icelake).groupby("cores").median())
    score = result.quantities["runtime"]
    return {
        "real": by_application((both.predicted / both.sapphire - 1).abs(), both, ["app"]),
        "typical": by_application((typical / both.sapphire - 1).abs(), both, ["app"]),
        "stated": score.error_pct,
        "inside": by_application(both.sapphire.between(both.low, both.high), both, ["app"]),
        "range": result.target.errors["runtime"]["error_range_pct"],
        "verdict": score.verdict.code,
    }


def machines():
    heading("Table", "Draw", "Real error", "Typical ratio", "Stated", "Inside", "Stated range", "Verdict")
    for name, runs in {"LULESH": lulesh(), "SPEChpc": pd.read_csv(data_folder() / "sweeps/spechpc_tiny.csv")}.items():
        for seed in range(DRAWS):
            *figures, (low, high), verdict = other_machine(runs, seed).values()
            row(name, str(seed), *(f"{value:.1f}%" for value in figures), f"{low:.1f} to {high:.1f}%", verdict)


if __name__ == "__main__":
    with threadpool_limits(1):
        beside_extra_p()
        machines()
