"""The parts of the Energy page. All that is chosen on it is in the address, so the Overview shows the same policy."""

import io
import math
import zipfile
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

import streamlit as st

from perfkit.decisions.notebook import Files
from perfkit.decisions.policy import USUAL_LIMIT, Estimates, JobMix, Policy, Terms, estimate, read_sweep, read_use
from perfkit.decisions.policy.job_mix import SACCT, JobLog, corrections_in
from perfkit.decisions.policy.result import CHARTED_LIMITS, GOALS, TITLE
from perfkit.decisions.policy.slurm import why_no_options
from perfkit.decisions.policy.sweep import GPU_CLOCKS, Sweep, usual_settings, varying_settings, why_no_policy
from perfkit.errors import PerfkitError
from perfkit.results import Section
from perfkit.runs.examples.energy import job_log_source
from perfkit.runs.measured import MeasuredRuns, level
from perfkit.tables.columns.plain import in_words
from perfkit.tables.table import Source
from perfkit.web.shell import address, navigation, sidebar, state, uploads
from perfkit.web.widgets import brief, choices, jobs, open_data, parts, sections, text, upload
from perfkit.wording import without_options

# In the address.
SET, LIMIT, MINIMISE, DEVICE = "energy-set", "energy-limit", "energy-minimise", "energy-device"
DEFAULT = "energy-default-"  # before a setting's name
MIX, MATCHES = state.JOB_LOG, "energy-matches"
# For each of the terms that are typed as numbers: its label, its least and most, its step and its help.
NUMBERS = {
    "other_watts": ("Rest of the node (W)", 0.0, 1e5, 10.0, "What the measured power misses. It moves the best clock."),
    "pue": ("Cooling (PUE)", 1.0, 10.0, 0.05, "The building’s energy over the computers’."),
    "price": ("Price of a kWh", 0.0, 1e6, 0.01, "In your currency."),
    "mix_days": ("Days in the log", 0.01, 1e5, 1.0, "By default its dates say, or else it is a year."),
}
UNSTATED = {"other_watts": "0", "pue": "1", "mix_days": "as dated, or 365"}
METHOD = """
Each application gets the level of least energy whose time is within the limit of the default's. Other settings stay as
they are. Savings are shares of the total joules.

**Noise.** The least of noisy values flatters, so each curve is smoothed first, by as much as the repeats and the
curves' roughness call for. A pick keeps a margin from the limit, and its saving is counted on the low side.

**A single run.** An application with no sweep gets the forecast's pick, with the forecast's margin.

**One level for all** only has to keep the *total* time within the limit, so it may slow some applications far more.

**Job names** match an application whose name they hold as whole words, in any case: `WRF_run` and `wrf4` are `wrf`,
and `wrfplus` is not. The Slurm script applies the same rule, and your corrections.
"""


def _number(term: str) -> float | None:
    _, least, most, _, _ = NUMBERS[term]
    try:
        value = float(address.get(f"energy-{term}") or "nan")
    except ValueError:
        value = math.nan
    return value if least <= value <= most else None


def _number_box(term: str) -> None:
    label, least, most, step, about = NUMBERS[term]
    kept = choices.showing(f"energy_{term}", _number(term), partial(choices.remember, f"energy-{term}"))
    st.number_input(label, least, most, None, step, "%g", help=about, placeholder=UNSTATED.get(term), **kept)


def _terms() -> Terms:
    numbers = {term: _number(term) for term in NUMBERS}
    return Terms(
        max_slowdown=float(choices.chosen(LIMIT, CHARTED_LIMITS, int(USUAL_LIMIT))),
        minimise=choices.chosen(MINIMISE, list(GOALS)),
        other_watts=numbers["other_watts"] or 0,
        pue=numbers["pue"] or 1,
        price=numbers["price"],
        mix_days=numbers["mix_days"],
        device=choices.chosen(DEVICE, (None, "cpu", "gpu")),
    )


@st.cache_resource(max_entries=24, ttl="2h", show_spinner=False)
def _sweep(key: str, _runs: MeasuredRuns, chosen: tuple[str, ...], default: tuple[tuple[str, str], ...]) -> Sweep:
    return read_sweep(_runs, chosen, dict(default))


@st.cache_resource(max_entries=4, ttl="2h", show_spinner="Reading the job log…")
def _log(key: str, _upload_id: str) -> JobLog:
    return read_use(uploads.sources(_upload_id)[0])


@st.cache_resource(max_entries=8, ttl="2h", show_spinner=False)
def _mix(key: str, _log: JobLog, apps: list[str], corrections: dict[str, str | None]) -> JobMix:
    return JobMix.of(_log, apps, corrections)


def _levels(runs: MeasuredRuns, column: str) -> list[str]:
    return [level(one) for one in sorted(runs.settings[column].dropna().unique())]


def _chosen(runs: MeasuredRuns) -> tuple[str, ...]:
    """A choice that was made for another table is passed over, here and in `_default`."""
    varying = varying_settings(runs)
    return tuple(name for name in address.get_all(SET) if name in varying) or tuple(usual_settings(runs))


def _default(runs: MeasuredRuns) -> tuple[tuple[str, str], ...]:
    given = ((name, address.get(DEFAULT + name)) for name in runs.settings.columns)
    return tuple((name, value) for name, value in given if value and value in _levels(runs, name))


def _open_sweep(view: state.View, runs: MeasuredRuns) -> Sweep:
    return _sweep(repr(view.runs_key), runs, _chosen(runs), _default(runs))


def _estimates(view: state.View, runs: MeasuredRuns) -> Estimates | None:
    key = (view.runs_key, view.name, _chosen(runs), _default(runs))
    return jobs.result_of(
        key, estimate, _open_sweep(view, runs), view.settings, doing="Working out the policy", quick=True
    )


def _corrections() -> dict[str, str | None]:
    return corrections_in((address.get(MATCHES) or "").splitlines())


def _weighed(estimates: Estimates, log_id: str | None = None) -> tuple[Policy, PerfkitError | None]:
    """The policy with the job log, or without it and why."""
    terms, log_id = _terms(), log_id or address.get(MIX)
    if not log_id:
        return Policy(estimates, terms), None
    try:
        key, corrections = uploads.key(log_id), _corrections()
        mix = _mix(key, _log(key, log_id), estimates.apps, corrections)
    except PerfkitError as problem:
        return Policy(estimates, terms), problem
    return Policy(estimates, replace(terms, matches=corrections), mix), None


def arguments() -> dict[str, object]:
    """What makes `perfkit.policy` give the policy of this page. A job log that cannot be used is left out, as here."""
    runs, terms = state.require_measured()[1], asdict(_terms())
    usual = asdict(Terms())
    given = {name: value for name, value in terms.items() if value != usual[name] or name == "max_slowdown"}
    if address.get_all(SET):
        given["set"] = _chosen(runs)
    if default := _default(runs):
        given["default"] = dict(default)
    if log_id := address.get(MIX):
        with suppress(PerfkitError):
            _log(uploads.key(log_id), log_id)
            given |= {"mix": Files(uploads.sources(log_id), is_one=True), "match": _corrections()}
    return given


def current_policy(log_id: str | None = None) -> Policy | None:
    """The policy that the Energy page shows, or None while it is worked out. Raises PerfkitError if there is none.

    `log_id` names a job log to use in place of the page's.
    """
    estimates = _estimates(*state.require_measured())
    return _weighed(estimates, log_id)[0] if estimates else None


def open_policy() -> tuple[Policy, PerfkitError | None] | None:
    """Draw the sidebar's controls, and return the policy and any fault of its job log. None after saying why not."""
    if state.view() is None:
        text.lead("Which clock should each application get, and what would the centre save?")
        text.body("This needs runs of your applications at two or more clocks or power caps, with time and power.")
        _other_data("overview", "or upload your own →")
        return None
    view, runs = state.require_measured()
    sweep = None
    try:
        sweep = _open_sweep(view, runs)
        estimates = _estimates(view, runs)
    except PerfkitError as problem:
        if why_no_policy(runs):  # the table was made for other questions, which is no mistake
            text.lead(problem.cause)
            text.body(without_options(problem.remedy))
        else:
            text.error(problem)
        _other_data("data", "or check the columns’ roles on the Data page →")
        estimates = None
    if runs.costs.has("power") and runs.costs.has("time"):
        with sidebar.page_controls():
            _setting_controls(runs, sweep)
    return _weighed(estimates) if estimates else None


def _other_data(page: str, label: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        open_data.energy_example_button(primary=True)
        navigation.link(page, label)


def _setting_controls(runs: MeasuredRuns, sweep: Sweep | None) -> None:
    varying = varying_settings(runs)
    if varying:
        kept = choices.showing("energy_set", list(_chosen(runs)), lambda names: address.change({SET: names}))
        st.multiselect("Settings to choose", varying, format_func=in_words, **kept)
    today = dict(_default(runs))
    if sweep:
        today = {
            name: level(value) for name, value in (sweep.usually_held | sweep.grid.settings(sweep.default)).items()
        }
    for name in runs.settings.columns:
        levels = _levels(runs, name)
        if len(levels) > 1:
            value = today.get(name) if today.get(name) in levels else None
            kept = choices.showing(f"energy_default_{name}", value, partial(choices.remember, DEFAULT + name))
            st.selectbox(f"Today’s {text.setting(name)}", levels, None, **kept)
    if sweep:
        choices.select(MINIMISE, "Pick for least", list(GOALS), format_func=GOALS.get)
        _number_box("other_watts")
        _number_box("pue")


def show(policy: Policy, log_problem: PerfkitError | None) -> None:
    answer, chart, picks, *matches, certainty = policy.sections()
    sections.headline(answer)
    limit = choices.chosen(LIMIT, CHARTED_LIMITS, int(USUAL_LIMIT))
    kept = choices.showing("energy_limit", limit, partial(choices.remember, LIMIT))
    st.select_slider("Slowdown allowed", CHARTED_LIMITS, format_func="{:g}%".format, **kept)
    sections.draw(chart, titled=False, simulated=answer.simulated)
    if log_problem:
        text.error(log_problem)
    choices.lazy_tabs(
        "energy-tab",
        {
            "Each application": partial(_picks, policy, picks),
            "Job log": partial(_job_log, policy, matches),
            "Give it to Slurm": partial(_slurm, policy),
        },
    )
    sections.draw(certainty)
    navigation.link("forecast", "For a code that is not in this table, Forecast picks a clock from one run →")
    sections.notes(policy.notes)


def brief_button(policy: Policy) -> None:
    brief.button(TITLE, policy, policy.source)


def _picks(policy: Policy, section: Section) -> None:
    sections.draw(section, titled=False)
    parts.download_table("Download the picks", policy.frame, "policy")


def _job_log(policy: Policy, matches: list[Section]) -> None:
    if not address.get(MIX):
        _log_chooser()
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _number_box("price")
        _number_box("mix_days")
        st.button("Close the job log", on_click=address.change, args=({MIX: None, MATCHES: None},))
    kept = choices.showing("energy_matches", address.get(MATCHES) or "", partial(choices.remember, MATCHES))
    label = "Correct the matches: `JOB=APPLICATION` on each line, or `JOB=` for none"
    st.text_area(label, max_chars=2 * choices.MOST_IN_ADDRESS, placeholder="lmp=lammps", height=68, **kept)
    for section in matches:
        sections.draw(section)


def _log_chooser() -> None:
    def accept(files: list[Source]) -> None:
        log_id = uploads.keep(files)
        _log(uploads.key(log_id), log_id)
        address.change({MIX: log_id, MATCHES: None})

    text.body("A job log weighs the applications by their real use, and gives the saving in kWh a year. To get one:")
    st.code(f"{SACCT} > jobs.txt", language="bash", wrap_lines=True)
    upload.uploader(MIX, "The output of sacct or EAR, or a table of app and node_hours", accept, several=False)
    view, _ = state.require_measured()
    if open_data.is_energy_example(view) and st.button("Try a simulated job log"):
        upload.attempt(MIX, lambda: accept([job_log_source()]))


def _slurm(policy: Policy) -> None:
    sweep = policy.estimates.sweep
    why_not = why_no_options(sweep, policy.terms.device)
    text.body(why_not or "A table, options for users, and a job_submit.lua that leaves a user’s own choice alone.")
    files = policy.slurm_files()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        guess = "gpu" if set(GPU_CLOCKS) & set(sweep.clocks()) else "cpu"
        choices.select(DEVICE, "The clock is that of the", ["cpu", "gpu"], guess, format_func=str.upper, width=190)
        parts.download("Download the files for Slurm", _zip(files), "slurm-policy.zip")
    if not why_not:
        st.code(files["sbatch-options.txt"].decode(), language=None, height=300)


def _zip(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return content.getvalue()
