"""Ratios of after to before, with their noise and their verdicts. All the arithmetic is in natural logs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from perfkit.arrays import Floats, Ints, Mask, Names
from perfkit.decisions.changes.sides import Pairs

FALSE_DISCOVERIES = 0.05  # the expected share of wrong verdicts among all the "worse" and "better"
DRIFT = 0.005  # two sessions differ by this much for no reason, so a test must show more
SMALLEST_CHANGE = 0.01
MARGIN = 0.02  # "same" needs the whole interval inside this
MOST_BORROWED = 4  # degrees of freedom that one variance takes from the others
FEWEST_CONFIGURATIONS = 3  # for their agreement to stand in for repeats
USUAL_REPEATS = 3
SETTLING_ERRORS = 2.8  # a difference of this many standard errors is found four times in five
LEAST_VARIANCE = 1e-12
CHANGED = ("worse", "better")


def shrunk(variances: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Each variance drawn towards the typical one, and its degrees of freedom then. NaN where it had none.

    A few repeats say little about their own noise. The more the variances differ beyond chance, the less each takes
    from the others, as in Smyth's moderated t-test.
    """
    known = freedom > 0
    own, degrees = variances[known], freedom[known]
    result = np.full((2, len(variances)), np.nan)
    borrowed, typical = 0.0, 0.0
    if len(own) > 1:
        distinct, places = np.unique(degrees, return_inverse=True)
        logs = np.log(own) - (special.digamma(distinct / 2) - np.log(distinct / 2))[places]
        excess = logs.var(ddof=1) - special.polygamma(1, distinct / 2)[places].mean()
        choices = np.linspace(MOST_BORROWED, 0.25, 16)
        borrowed = min(float(np.interp(excess, special.polygamma(1, choices / 2), choices)), len(own) - 1)
        # Under that model, a variance over the typical one follows an F distribution.
        typical = float(np.median(own / special.fdtri(distinct, borrowed, 0.5)[places]))
    result[:, known] = (degrees * own + borrowed * typical) / (degrees + borrowed), degrees + borrowed
    return result[0], result[1]


def rounding_step(values: Floats) -> float:
    """The unit that all the values are multiples of, such as 1 for whole seconds. 0 if it is under 0.001."""
    present = values[np.isfinite(values)]
    for step in (1, 0.1, 0.01, 0.001):
        if np.allclose(present / step, np.round(present / step), rtol=0, atol=1e-6):
            return step
    return 0


def half_width(rows: pd.DataFrame) -> Floats:
    """Half of the 95% interval of each row's shift."""
    distinct, places = np.unique(rows["freedom"].to_numpy(float), return_inverse=True)
    width: Floats = special.stdtrit(distinct, 0.975)[places] * rows["error"].to_numpy(float)
    return width


def _sums(groups: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(float)


@np.errstate(invalid="ignore", divide="ignore")
def pair_shifts(pairs: Pairs, values: Floats) -> pd.DataFrame:
    """A row for each pair that has the values, which are positive and one for each run, on both sides.

    Its columns are app, before and after (geometric means), runs_before, runs_after, shift (the log of their ratio),
    error (its standard error), freedom, noise (of one run) and repeated. With no evidence of noise, those are NaN.
    """
    values = values[pairs.runs]
    present = values > 0
    logs, groups, size = np.log(values[present]), pairs.groups[present], 2 * len(pairs.apps)
    counts = np.bincount(groups, minlength=size)
    means = _sums(groups, logs, size) / counts
    squares = _sums(groups, (logs - means[groups]) ** 2, size)
    kept = counts.reshape(-1, 2).min(axis=1) > 0
    counts, means, squares = (array.reshape(-1, 2)[kept] for array in (counts, means, squares))
    apps, shift = pairs.apps[kept], means[:, 1] - means[:, 0]

    # Repeats that agree only because they were rounded do not show that there is no noise.
    least = np.maximum((rounding_step(values) / np.exp(means.min(axis=1))) ** 2 / 12, LEAST_VARIANCE)
    own_freedom = counts.sum(axis=1) - 2.0
    repeated = own_freedom > 0
    variance, freedom = shrunk(np.maximum(squares.sum(axis=1) / own_freedom, least), own_freedom)
    scatter, scatter_freedom = _neighbour_scatter(apps, shift)
    variance = np.where(repeated, variance, scatter / 2)
    return pd.DataFrame(
        {
            "app": apps,
            "before": np.exp(means[:, 0]),
            "after": np.exp(means[:, 1]),
            "runs_before": counts[:, 0],
            "runs_after": counts[:, 1],
            "shift": shift,
            "error": np.sqrt(np.maximum(variance * (1 / counts).sum(axis=1), 2 * least)),
            "freedom": np.where(repeated, freedom, scatter_freedom),
            "noise": np.sqrt(np.maximum(variance, least)),
            "repeated": repeated,
        },
        np.flatnonzero(kept),
    )


def _neighbour_scatter(apps: Names, shift: Floats) -> tuple[Floats, Floats]:
    """For each pair, the variance of a shift as its application's neighbouring configurations show it, and its freedom.

    A change that grows with the cores or the clock is then not taken for noise.
    """
    codes, names = pd.factorize(apps)
    follows = codes[1:] == codes[:-1]
    steps = np.bincount(codes[1:][follows], minlength=len(names)).astype(float)
    variance = _sums(codes[1:][follows], np.diff(shift)[follows] ** 2, len(names)) / (2 * steps)
    freedom = np.where(steps + 1 >= FEWEST_CONFIGURATIONS, 2 * steps / 3, 0)  # neighbouring steps share a pair
    variance, freedom = shrunk(np.maximum(variance, LEAST_VARIANCE), freedom)
    return variance[codes], freedom[codes]


def mean_shifts(rows: pd.DataFrame, by: "pd.Series[str]") -> pd.DataFrame:
    """For each group of rows, their number (`parts`) and their mean shift, with its error and freedom."""
    terms = rows.assign(variance=rows["error"] ** 2, spread=rows["error"] ** 4 / rows["freedom"])
    groups = terms.groupby(by, sort=False)
    variance, parts = groups["variance"].sum(skipna=False), groups.size()
    return pd.DataFrame(
        {
            "parts": parts,
            "shift": groups["shift"].mean(),
            "error": np.sqrt(variance) / parts,
            "freedom": (variance**2 / groups["spread"].sum(skipna=False)).round(1),  # Satterthwaite's
        }
    )


def _app_shifts(pairs: pd.DataFrame) -> pd.DataFrame:
    """A row for each application. Where it lacks repeats, its error is that of its configurations' agreement."""
    apps = mean_shifts(pairs, pairs["app"])
    groups = pairs.groupby("app", sort=False)
    parts = apps["parts"].to_numpy(float)
    by_agreement = ~groups["repeated"].all().to_numpy(bool) & (parts >= FEWEST_CONFIGURATIONS)
    scatter = np.maximum(groups["shift"].var().to_numpy(), LEAST_VARIANCE)
    variance, freedom = shrunk(scatter, np.where(by_agreement, parts - 1, 0))
    apps["error"] = np.where(by_agreement, np.maximum(np.sqrt(variance / parts), apps["error"]), apps["error"])
    apps["freedom"] = np.where(by_agreement, freedom, apps["freedom"])
    for name in ("before", "after"):
        apps[name] = np.exp(pairs[name].map(np.log).groupby(pairs["app"], sort=False).mean())
    apps["noise"] = groups["noise"].mean() / np.sqrt(parts)
    apps["runs_before"], apps["runs_after"] = groups["runs_before"].min(), groups["runs_after"].min()
    return apps.reset_index()


def _overall_shift(pairs: Pairs, values: Floats, apps: pd.DataFrame) -> pd.DataFrame:
    """One row, in which each application weighs the same. One with unknown noise is taken to be the noisiest."""
    filled = apps.fillna({"error": apps["error"].max(), "freedom": apps["freedom"].min()})
    overall = mean_shifts(filled, pd.Series("all", apps.index)).reset_index(drop=True)

    # The first repeats of all applications often ran together, on a node that was slow or fast for them all.
    logs = pd.Series(np.log(values[pairs.runs]), pairs.groups).dropna()
    groups = logs.groupby(level=0)
    repeat, side = groups.cumcount().to_numpy(), logs.index.to_numpy() % 2
    usual = groups.transform("size").groupby(side).transform("median").to_numpy()
    shared = (logs - groups.transform("mean"))[repeat < usual].groupby([side[repeat < usual], repeat[repeat < usual]])
    rounds = shared.mean()
    freedom = len(rounds) - 2
    if freedom > 0 and len(apps) > 1:
        error = np.sqrt((rounds**2).sum() / freedom * (1 / rounds.groupby(level=0).size()).sum())
        together = overall.assign(error=error, freedom=freedom)
        if half_width(together)[0] > half_width(overall)[0]:
            return together
    return overall


@dataclass(frozen=True, eq=False)
class Ratios:
    """Frames with quantity, ratio, low, high, verdict and parts (the pairs or applications that a row is the mean of).

    `pairs` and `apps` also have app, before, after and repeats_needed. `pairs` has the number of its `pair`.
    """

    pairs: pd.DataFrame
    apps: pd.DataFrame
    overall: pd.DataFrame


def judge_ratios(pairs: Pairs, outcomes: pd.DataFrame) -> Ratios | None:
    """The ratio of each outcome, with false discoveries held down over them all. None if no pair has one."""
    parts = []
    for quantity in outcomes.columns:
        values = outcomes[quantity].to_numpy(float)
        of_pairs = pair_shifts(pairs, values).rename_axis("pair").reset_index().assign(parts=1)
        if len(of_pairs):
            of_apps = _app_shifts(of_pairs)
            scopes = {"pair": of_pairs, "app": of_apps, "overall": _overall_shift(pairs, values, of_apps)}
            parts += [frame.assign(scope=scope, quantity=quantity) for scope, frame in scopes.items()]
    if not parts:
        return None
    rows = pd.concat(parts, ignore_index=True)
    shift, width = rows["shift"].to_numpy(), half_width(rows)
    rows = rows.assign(ratio=np.exp(shift), low=np.exp(shift - width), high=np.exp(shift + width))
    changed = _is_changed(rows) & (np.abs(rows["ratio"] - 1) >= SMALLEST_CHANGE)
    same = (rows["low"] > 1 - MARGIN) & (rows["high"] < 1 + MARGIN)
    rows["verdict"] = np.select([changed & (shift > 0), changed, same], ["worse", "better", "same"], "cannot_tell")
    rows["repeats_needed"] = _repeats_needed(rows).where(rows["verdict"] == "cannot_tell")
    return Ratios(*(rows[rows["scope"] == scope].reset_index(drop=True) for scope in ("pair", "app", "overall")))


def _is_changed(rows: pd.DataFrame) -> Mask:
    """Whether each row is shown to differ by more than the drift."""
    size, error, freedom = (rows[name].abs().to_numpy(float) for name in ("shift", "error", "freedom"))
    p = special.stdtr(freedom, (DRIFT - size) / error) + special.stdtr(freedom, (-DRIFT - size) / error)
    is_single = (rows["repeated"] == False).to_numpy()  # noqa: E712 (it is NaN in the rows of means)
    is_own_test = ((rows["scope"] == "pair") | (rows["parts"] > 1)).to_numpy() & ~is_single & np.isfinite(p)
    changed: Mask = p <= _discovery_limit(p[is_own_test])

    # One run a side may be one bad run. It counts only where the whole application moved that way.
    direction = np.sign(rows["shift"])
    of_app = direction.where(changed & (rows["scope"] == "app")).groupby([rows["quantity"], rows["app"]])
    changed[is_single] = ((direction == of_app.transform("max")) & (p < FALSE_DISCOVERIES))[is_single]
    return changed


def _discovery_limit(p: Floats) -> float:
    """The largest p-value that Benjamini and Hochberg's rule accepts, or -1."""
    ordered = np.sort(p)
    return float(ordered[ordered <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1) / len(p)].max(initial=-1))


def _repeats_needed(rows: pd.DataFrame) -> "pd.Series[float]":
    """The runs a side that would likely show the change, or else that there is none, if the ratio is as it seems."""
    size = rows["shift"].abs()
    room = np.maximum(size - DRIFT, MARGIN - size)
    needed = np.ceil(2 * (SETTLING_ERRORS * rows["noise"] / room) ** 2)
    at_least = (rows[["runs_before", "runs_after"]].min(axis=1) + 1).clip(lower=USUAL_REPEATS)
    return pd.Series(np.fmax(needed, at_least), rows.index)
