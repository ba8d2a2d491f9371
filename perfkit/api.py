"""The public functions. Each takes runs, and the same choices as the command line."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypedDict, Unpack

import pandas as pd
from sklearn.base import BaseEstimator

from perfkit.decisions import tuning
from perfkit.decisions.applications import Applications, summarise
from perfkit.decisions.changes import Changes, changes_in
from perfkit.decisions.exporting import Export, export_score
from perfkit.decisions.forecasting import Forecaster, ForecastReport, read_curves
from perfkit.decisions.forecasting.report import Question, Setting, forecast_table, settings_in
from perfkit.decisions.notebook import Notebook, is_notebook
from perfkit.decisions.planning.counter_choice import CounterSet, check_slots, choose_counters
from perfkit.decisions.planning.counter_question import (
    forecast_question,
    origin_of,
    target_question,
    with_every_counter,
)
from perfkit.decisions.planning.run_plan import RunPlan, plan_runs
from perfkit.decisions.policy import USUAL_LIMIT, Policy, Terms, estimate, make_policy, read_sweep, read_use
from perfkit.decisions.policy.job_mix import job_log_source
from perfkit.decisions.predict import Model
from perfkit.decisions.predict.model import fit_runs
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.decisions.tuning import Selector, SweepColumns, Tuned
from perfkit.decisions.tuning.reading import direction_warning, new_problems, refuse_mixed_choices
from perfkit.diagnostics import comparison, diagnosis
from perfkit.diagnostics.judging import Judgement, read_submission, unmatched_sentences
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.estimator import PerfkitRegressor
from perfkit.loading import load, load_measured, load_table, notes_of, table_notes, warn_of_lost_rows
from perfkit.results import Result
from perfkit.runs import Runs
from perfkit.runs.costs import ObjectiveName
from perfkit.runs.settings import FeatureFunction
from perfkit.settings import Settings
from perfkit.suffixes import NOTEBOOK, SCRIPT, check_folder_name, check_suffix
from perfkit.tables.files.sources import Data, Location, sources_of
from perfkit.tables.table import ReadOptions, Source, Table
from perfkit.views.charts.files import for_python
from perfkit.views.charts.results import draw_chart
from perfkit.views.report import Report
from perfkit.views.report.contents import gather

__all__ = [
    "Forecaster",
    "Model",
    "PerfkitRegressor",
    "Settings",
    "applications",
    "changes",
    "compare",
    "counters",
    "diagnose",
    "export",
    "fit",
    "forecast",
    "judge",
    "plan",
    "policy",
    "report",
    "score",
    "tune",
]

# Every public result comes through this module, so this is where results learn to draw.
Result.draw_chart = lambda spec: for_python(draw_chart(spec))


class DataOptions(TypedDict, total=False):
    """How files become a table, and the table runs. What is left out is guessed."""

    pattern: str | None  # columns from file names, such as "{machine}/{app}.txt"
    pivot: Sequence[str] | None  # (metric column, value column); () never pivots
    fold_by: Sequence[str]  # rows that agree on these columns become one run
    sheet: str | None
    decimal: Literal[".", ","] | None
    machine_columns: Sequence[str] | None  # each holds one machine's times; () leaves them as they are
    encoding: str | None  # of text files, such as "cp1253"
    roles: Mapping[str, str] | Sequence[tuple[str, str]]  # such as {"nodes": "cores"}
    target: str | None  # "eta", "cpi" or a column
    time_unit: str | None  # of the wall time, such as "ms"
    peak_ghz: float | None
    divisor: Literal["one", "cores"] | None  # "one" for per-rank counts, "cores" for summed ones
    exclude_apps: Sequence[str]
    exclude_rows: Sequence[int]  # counted from 1
    families: Sequence[Sequence[str]]  # applications that are held out together
    twins: Literal["together", "apart"]  # "apart" holds out one name at a time, and gives no verdict on twins
    keep_failed: bool  # use the runs that an exit code or a status reports as failed
    # "name = arithmetic on columns", several of those, names mapped to arithmetic, or functions from frame to frame
    formulas: str | FeatureFunction | Sequence[str | FeatureFunction] | Mapping[str, str]
    only_formulas: bool  # without the built-in features
    dropped_counters: Sequence[str]  # ignored since a choice of counters left them out; `keep_only` sets it


class Options(DataOptions, total=False):
    """Those, and what is fitted. What is left out comes from the preset."""

    preset: str  # "recommended", "textbook" or "naive"
    model: str | BaseEstimator  # a family, such as "blend" or "ridge", or your own scikit-learn regressor
    log1p: bool
    indicators: bool  # of missing values
    solver: str  # of the net
    hidden: int | Sequence[int]  # units, or the units of each layer, such as (64, 32)
    l2: float
    seeds: int
    early_stopping: bool
    standardise: bool  # the target
    rescale: bool  # each feature by its typical training value, before log1p
    clip: bool  # new runs' features to the training range


def runs_of(data: Data, settings: Settings) -> Runs:
    """The data as runs. Call it straight from a public function, so that a warning names the user's own line."""
    loaded = load(data, settings)
    warn_of_lost_rows(loaded.table, loaded.runs, stacklevel=3)
    return loaded.runs


def table_of(data: Data | Sequence[Source], settings: Settings) -> Table:
    """The data as a table, for work that needs no target. It warns as `runs_of` does."""
    table = load_table(data, settings)
    warn_of_lost_rows(table, None, stacklevel=3)
    return table


def applications(
    data: Data,
    settings: Settings = Settings(),
    *,
    peak_gflops: float | None = None,
    peak_gbs: float | None = None,
    **options: Unpack[DataOptions],
) -> Applications:
    """Say what each application costs, how it scales and what bounds it. Nothing is fitted.

    Args:
        data: Measured runs, of one application or more: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        peak_gflops: The roofline's ceiling, in GFLOP/s. By default, the best that was measured.
        peak_gbs: Its memory bandwidth, in GB/s. Likewise.
        **options: Single settings to change, such as `roles`.

    Returns:
        A row for each application as `frame`, with `sentence`, `notes`, `chart()` and `to_dict()`.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> perfkit.applications("runs.csv").frame.columns[:3].tolist()
        ['app', 'runs', 'bound']
    """
    settings = settings.with_options(**options)
    return summarise(load_measured(table_of(data, settings), settings), peak_gflops, peak_gbs)


def changes(
    data: Data,
    after: Data | None = None,
    settings: Settings = Settings(),
    *,
    by: str | Mapping[str, Sequence[object]] | None = None,
    **options: Unpack[DataOptions],
) -> Changes:
    """Say what got slower or hungrier between two sets of runs, against their noise. Nothing is fitted.

    Args:
        data: The runs before the change, or both sets: a data frame, a path or a list of paths.
        after: The runs after the change.
        settings: What the app exports. Only those for reading the data apply.
        by: In place of `after`, a column and its two levels, as `{"opt": ("O2", "O3")}` or `"opt=O2,O3"`.
        **options: Single settings to change, such as `roles`.

    Returns:
        The ratios of after to before: `frame` for each configuration and `apps` for each application, with `sentence`,
        `worse_than(percent)`, `notes`, `chart()` and `to_dict()`.

    Raises:
        PerfkitError: The input cannot be used, or the two sets have nothing in common.

    Example:
        >>> perfkit.changes("runs.csv", after="runs.csv").worse_than(5)
        []
    """
    settings = settings.with_options(**options)
    return changes_in(table_of(data, settings), settings, None if after is None else sources_of(after), by)


def counters(
    data: Data,
    settings: Settings = Settings(),
    *,
    slots: int,
    require: str | Sequence[str] = (),
    forbid: str | Sequence[str] = (),
    forecast: bool = False,
    origin: Setting | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> CounterSet:
    """Choose the events to count in one pass, and score the choice on applications that had no part in it.

    Args:
        data: Runs with every counter that you might want: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        slots: How many events the processor counts at once, with cycles and instructions.
        require: Events that the set must have.
        forbid: Events that it must not have.
        forecast: Choose for the forecast, and not for the target.
        origin: Choose for the forecast from this configuration, such as `{"freq_mhz": 2000}`.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `target` or `roles`.

    Returns:
        The set as `events`, its `error_pct` beside `all_error_pct`, `random_error_pct` and `no_counters_error_pct`,
        and `curve()`, `chosen()`, `lines()`, `keep_only(settings)`, `notes`, `chart()` and `to_dict()`.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> perfkit.counters("runs.csv", slots=3, require="PAPI_BR_MSP").events
        ['PAPI_TOT_CYC', 'PAPI_TOT_INS', 'PAPI_BR_MSP']
    """
    check_slots(slots)
    settings = with_every_counter(settings.with_options(**options))
    if forecast or origin:
        table = table_of(data, settings)
        curves = read_curves(table, settings)
        question = forecast_question(curves, origin_of(curves, origin))
    else:
        question = target_question(runs_of(data, settings))
    required, forbidden = ([names] if isinstance(names, str) else names for names in (require, forbid))
    with Runner(jobs) as runner:
        return choose_counters(runner, question, slots, required, forbidden)


def export(
    data: Data,
    settings: Settings = Settings(),
    *,
    output: Location | None = None,
    jobs: int = 1,
    **options: Unpack[Options],
) -> Export | Notebook:
    """Write the score as a script for scikit-learn, or the analysis as a notebook. The rest is as for `score`.

    Args:
        output: NAME.py, with its table in NAME-runs.csv beside it, or NAME.ipynb, with its data in NAME-data.

    Returns:
        The export, with `script`, `save(path)`, `error_pct`, `notes`, `chart()` and `to_dict()`.
        A notebook fits nothing until it is run, and has only `save(path)`, `notes` and `to_dict()`.

    Example:
        >>> exported = perfkit.export("runs.csv", model="ridge", output="ridge.py")
        >>> "from sklearn.linear_model import Ridge" in exported.script
        True
    """
    settings = settings.with_options(**options)
    if output is not None:
        check_suffix(Path(output), NOTEBOOK, SCRIPT)
    exported: Export | Notebook
    if output is not None and is_notebook(Path(output)):
        sources = sources_of(data)
        exported = Notebook(table_of(sources, settings), sources, settings)
    else:
        with Runner(jobs) as runner:
            exported = export_score(score_runs(runner, runs_of(data, settings), settings.model))
    if output is not None:
        exported.save(output)
    return exported


def forecast(
    data: Data,
    settings: Settings = Settings(),
    *,
    origin: Setting | None = None,
    new: Data | None = None,
    to: Setting | None = None,
    at: Sequence[Setting] = (),
    hold: Sequence[str] = (),
    minimise: ObjectiveName | None = None,
    max_slowdown: float | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> ForecastReport:
    """Forecast the time, power and energy of runs not yet made: a new code, a gap, another machine or more cores.

    Args:
        data: Runs of several applications at several configurations: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        origin: The configuration of the one given run, such as `{"freq_mhz": 2000}`. By default, the best-measured.
        new: Measured runs of new applications to forecast.
        to: The only configurations to score and forecast, such as `{"machine": "B"}`. See `.target`.
        at: Configurations to forecast at, between the measured levels or beyond them. See `.asked`.
        hold: Settings that picks must not change.
        minimise: What to pick a configuration by.
        max_slowdown: In per cent, how much slower than the given run a pick may be.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `roles` or `families`.

    Returns:
        The score with each application held out: `quantities`, `pick`, `further_runs()`, `notes`, `chart()` and
        `to_dict()`. The forecasts are in `frame`, and `save(path)` keeps the forecaster.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> result = perfkit.forecast("runs.csv", minimise="core-hours", max_slowdown=10)
        >>> list(result.quantities)
        ['runtime']
    """
    settings = settings.with_options(**options)
    table = table_of(data, settings)
    new_table = None
    if new is not None:
        new_table = read_as_before(settings.read, sources_of(new))
        warn_of_lost_rows(new_table, None, stacklevel=2)
    with Runner(jobs) as runner:
        return forecast_table(
            runner, table, settings, Question(origin, to, at, hold, minimise, max_slowdown), new_table
        )


def judge(
    data: Data, settings: Settings = Settings(), *, held_out: Data, jobs: int = 1, **options: Unpack[Options]
) -> Judgement:
    """Give the verdict on held-out predictions made elsewhere, and test them against perfkit's model.

    perfkit cannot check that they were really held out. The other arguments are those of `score`.

    Args:
        held_out: A data frame or a file, with a column `predicted` in the unit of the measured values, and columns
            that say which run each is for: `line`, `row`, or the application and its configuration.

    Returns:
        The judgement, with `error_pct`, `verdict`, `against_model`, `per_app()`, `unmatched()` and `to_dict()`.

    Example:
        >>> theirs = perfkit.score("runs.csv", model="ridge", log1p=False).predictions()
        >>> result = perfkit.judge("runs.csv", held_out=theirs, model="ridge")
        >>> len(result.unmatched())
        0
    """
    settings = settings.with_options(**options)
    runs = runs_of(data, settings)
    submission = read_submission(held_out, runs, settings.read)
    unmatched = unmatched_sentences(submission.matched)
    if unmatched:
        warnings.warn(f"{' '.join(unmatched[:3])} The result's .unmatched() lists every row.", stacklevel=2)
    with Runner(jobs) as runner:
        return Judgement(submission, score_runs(runner, runs, settings.model))


def policy(
    data: Data,
    settings: Settings = Settings(),
    *,
    set: str | Sequence[str] = (),
    default: Setting | None = None,
    max_slowdown: float = USUAL_LIMIT,
    minimise: Literal["energy", "edp"] = "energy",
    mix: Location | pd.DataFrame | None = None,
    mix_days: float | None = None,
    match: Mapping[str, str | None] | None = None,
    price: float | None = None,
    other_watts: float = 0,
    pue: float = 1,
    device: Literal["cpu", "gpu"] | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> Policy:
    """Choose a clock or a power cap for each application, and say what the centre would save.

    Args:
        data: Runs at several levels, with time and power: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        set: The settings to choose. By default, the clocks or power caps that vary.
        default: The levels in use today, such as `{"freq_mhz": 2800, "cores": 18}`. By default, the highest.
        max_slowdown: In per cent, how much slower than at the default an application may be.
        minimise: What to pick by.
        mix: The centre's use: sacct or EAR output, or a table of `app` and `node_hours`.
        mix_days: The days that it covers. By default its dates say, or else it is a year.
        match: Corrections, from a job name to its application or to None.
        price: Of a kWh.
        other_watts: A node's power that the measurement misses.
        pue: The building's energy over the computers'.
        device: Whose clock it is, for Slurm's files. By default, the columns' names say.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `roles` or `exclude_apps`.

    Returns:
        The policy: `picks`, `frame`, `saving_pct`, `kwh_per_year`, `trade_off()`, `save_slurm(folder)`, `notes`,
        `chart()` and `to_dict()`.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> result = perfkit.policy("energy.csv", set="freq_mhz", max_slowdown=10)
        >>> result.to_dict()["default"]
        {'freq_mhz': 3000}
    """
    settings = settings.with_options(**options)
    terms = Terms(max_slowdown, minimise, other_watts, pue, price, mix_days, match or {}, device)
    chosen = set.split(",") if isinstance(set, str) else set
    sweep = read_sweep(load_measured(table_of(data, settings), settings), chosen, settings_in(default or {}))
    log = None
    if mix is not None:
        log = read_use(sources_of(mix)[0] if isinstance(mix, pd.DataFrame) else job_log_source(Path(mix)))
    with Runner(jobs) as runner:
        return make_policy(estimate(runner, sweep, settings), terms, log)


def report(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]) -> Report:
    """Diagnose the runs, for a report to keep or to share. The arguments are those of `score`.

    Returns:
        The report, with `save()`, `save_bundle()`, `html()`, `methods`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.report("runs.csv", model="ridge")
        >>> result.methods.split(".")[0]
        'We used 40 simulated runs of 5 applications'
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return Report(gather(runner, diagnosis.diagnose(runner, runs_of(data, settings), settings.model), settings))


def plan(
    data: Data, settings: Settings = Settings(), *, core_hours: float, slots: int = 6, **options: Unpack[DataOptions]
) -> RunPlan:
    """Choose the runs to make with a budget: flagged runs, missing passes, unmeasured configurations and repeats.

    Args:
        data: The runs so far, with wall times and core counts: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        core_hours: The budget, up to 1,000,000,000.
        slots: The events in one pass, with cycles and instructions.
        **options: Single settings to change, such as `roles` or `target`.

    Returns:
        The plan, most useful first: `runs`, `frame`, `core_hours`, `summary`, `notes`, `chart()` and `to_dict()`.
        `campaign("./bin/{app} {size}").text` is a file for `perfkit measure`, and `script(...).text` one for Slurm.

    Raises:
        PerfkitError: The input cannot be used, or the budget buys no run. It names the cause and the remedy.

    Example:
        >>> result = perfkit.plan("runs.csv", core_hours=50)
        >>> result.core_hours <= 50
        True
    """
    return plan_runs(runs_of(data, settings.with_options(**options)), core_hours, slots)


def score(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]) -> ScoreReport:
    """Hold out each application in turn, and predict it from the others.

    Args:
        data: A data frame, the path of a file or folder of any kind that perfkit reads, or a list of paths.
        settings: What the app exports, read with `Settings.from_json`.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `target`, `roles`, `preset`, `model` or `log1p`.

    Returns:
        The score, with `error_pct`, `baseline_error_pct`, `verdict`, `per_app()`, `predictions()`, `chart()` and
        `to_dict()`. Its `notes` list the repairs to the data, and a repair that loses rows also warns.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> result = perfkit.score("runs.csv", model="ridge")
        >>> result.per_app().columns.tolist()
        ['app', 'rows', 'error_pct', 'baseline_error_pct']
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return ScoreReport(score_runs(runner, runs_of(data, settings), settings.model))


def diagnose(
    data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]
) -> diagnosis.Diagnosis:
    """Run every check, and give the verdict and the next steps. The arguments are those of `score`.

    Returns:
        The diagnosis, with `findings`, `verdict`, `next_steps()`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.diagnose("runs.csv", model="ridge", log1p=False)
        >>> [finding.code for finding in result.findings][:5]
        ['H1', 'H2', 'H3', 'H4', 'H5']
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return diagnosis.diagnose(runner, runs_of(data, settings), settings.model)


def compare(
    data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]
) -> comparison.Comparison:
    """Compare the toggles and the model families on the same folds. The arguments are those of `score`.

    Returns:
        The comparison, with `effects`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.compare("runs.csv", seeds=1)
        >>> [effect["setting"] for effect in result.to_dict()["effects"]]
        ['log1p', 'indicators', 'solver']
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return comparison.compare(runner, runs_of(data, settings), settings.model)


def fit(
    data: Data,
    settings: Settings | None = None,
    *,
    jobs: int = 1,
    resume: Location | None = None,
    **options: Unpack[Options],
) -> Model:
    """Measure the held-out error, then fit on every application. The other arguments are those of `score`.

    Args:
        resume: A folder to keep progress in. If this call is killed, the same call goes on from there.

    Returns:
        The model, with `predict()`, `save()`, `notes` and `chart()`.

    Example:
        >>> model = perfkit.fit("runs.csv", model="ridge")
        >>> model.save("model.perfkit")
        >>> predictions = perfkit.Model.load("model.perfkit").predict("runs.csv")
    """
    folder = Path(resume) if resume else None
    if folder:
        check_folder_name(folder)
    settings = (settings or Settings()).with_options(**options)
    with Runner(jobs) as runner:
        return fit_runs(runs_of(data, settings), settings, runner, folder)


def tune(
    data: Data,
    settings: Settings = Settings(),
    *,
    from_runs: str | None = None,
    minimise: ObjectiveName = "time",
    max_slowdown: float | None = None,
    problem: str | None = None,
    features: Sequence[str] = (),
    candidates: Sequence[str] = (),
    value: str | None = None,
    family: str | None = None,
    lower_is_better: bool = False,
    default: str | None = None,
    selector: Selector = "cautious",
    pick_for: Data | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> Tuned:
    """Score a selector that picks the best candidate for problems that it has not seen.

    Args:
        data: A sweep, or with `from_runs` a table of runs, in any form that `score` takes.
        from_runs: The configuration column to choose.
        minimise: With `from_runs`, what to have least of.
        max_slowdown: With `from_runs`, how much slower than the default a pick may be, in percent.
        problem, features, candidates, value, family: A sweep's columns. Those that are left out are guessed.
        lower_is_better: A sweep's values are times, and not throughputs.
        default: The candidate that you use today.
        selector: How readily to leave the default.
        pick_for: New problems' features. Their picks become the result's `new_picks`.
        **options: Single settings to change, such as `twins="apart"`, which lets twin problems into different folds.

    Returns:
        The score, with `sentence`, `verdict`, `totals()`, `picks()`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.tune("runs.csv", from_runs="ncore", minimise="core-hours", max_slowdown=50)
        >>> result.to_dict()["minimise"]
        'core-hours'
    """
    settings = settings.with_options(**options)
    layout = SweepColumns(problem, _names(features), _names(candidates), value, family, lower_is_better)
    refuse_mixed_choices(from_runs, layout, minimise, max_slowdown)
    if from_runs:
        runs = runs_of(data, settings)
        sweep, repairs = tuning.sweep_of_runs(runs, from_runs, minimise, max_slowdown), notes_of(runs)
    else:
        table = table_of(data, settings.with_options(machine_columns=()))  # here they are candidates
        sweep, repairs = tuning.sweep_of_table(table, layout, settings.data.twins), table_notes(table)
        warning = direction_warning(table, sweep, "lower_is_better=True")
        if warning:
            warnings.warn(f"In {table.name}, {warning}", UserWarning, stacklevel=2)
    sweep = replace(sweep, notes=(*repairs, *sweep.notes))
    new = None
    if pick_for is not None:
        spelt = ReadOptions(decimal=settings.read.decimal, encoding=settings.read.encoding)
        new = new_problems(sweep, load_table(pick_for, Settings(read=spelt)))
    with Runner(jobs) as runner:
        result = tuning.tune(sweep, selector, default, runner)
        if new:
            return replace(result, new_picks=tuning.pick_new(sweep, *new, selector, default, runner))
        return result


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
