"""The parts of the Code page."""

from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

from perfkit.decisions.code import INSTALL, LIBRARIES, is_installed, require
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.dataflow import ANALYSES
from perfkit.decisions.code.forecast import CodeForecast, forecast_from_code
from perfkit.decisions.code.shares import Mix, find_mix
from perfkit.decisions.code.training import EPOCHS, F1, Tested, train_and_test
from perfkit.decisions.forecasting import LABELS
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.tables.table import Source
from perfkit.views.charts.basic import curve
from perfkit.views.charts.code import ratio_curves
from perfkit.web.pages.forecast.scoring import curves_of
from perfkit.web.shell import address, navigation, state, uploads
from perfkit.web.widgets import choices, jobs, parts, sections, text, upload
from perfkit.wording import count

UPLOAD = "code-upload"
METHOD = """
Nothing that you upload is compiled or run. A **program** is a folder, or a file, at the top of the upload. Instructions
are counted as they are written, so one inside a loop counts once.

- **Forecast.** Programs are joined to the open runs' applications by name. Trees learn from the shares of each kind of
  work per memory access, and an LSTM, a net that reads a sequence, from the instructions in order. Each application is
  held out with all that have much the same mix, and gets the learner that did better on the others. The **typical
  curve** is the median of the others.
- **Data flow.** Given one instruction, the **root**, an LSTM marks those that can run after it (reachability), that can
  run only after it (dominance) or that repeat it (subexpressions). A compiler works these out exactly, so they show
  how much of a program such a net can follow. Some programs train it, others choose its best **epoch** (one pass over
  the training programs), and the rest test it. **F1** is 1 if it marks all the right instructions and no others.
"""


@dataclass(frozen=True, eq=False)
class Opened:
    corpus: Corpus
    mix: Mix


def has_upload() -> bool:
    return address.get(UPLOAD) is not None


def _read(runner: Runner, sources: list[Source]) -> Opened:
    corpus = Corpus.of_sources(sources)
    return Opened(corpus, find_mix(corpus))


def open_code() -> Opened | None:
    """The code that the address names. None if there is none, while it is read, or after drawing why it cannot be."""
    upload_id = address.get(UPLOAD)
    if upload_id is None:
        return None
    try:
        key = uploads.key(upload_id)
        return jobs.known(key, _read) or jobs.result_of(
            key, _read, list(uploads.sources(upload_id)), doing="Reading the code"
        )
    except PerfkitError as problem:
        text.error(problem)
        return None


def chooser() -> None:
    def accept(sources: list[Source]) -> None:
        Corpus.of_sources(sources)  # so that files of no use never replace what is open
        address.change({UPLOAD: uploads.keep(sources)})

    label = "Code: LLVM IR (.ll, .bc), PTX (.ptx), lists of instructions (.ops), or a zip with a folder a program"
    upload.uploader("code", label, accept)
    if not all(map(is_installed, LIBRARIES)):
        text.small("PTX and lists work as they are. To read LLVM IR and to train an LSTM, install the extra:")
        st.code(INSTALL, language="bash")


def mix(opened: Opened) -> None:
    _, evidence = opened.mix.sections()
    sections.draw(evidence, titled=False, simulated=False)
    for note in opened.mix.notes:
        text.small(note)
    parts.download_table("Download the shares", opened.mix.frame(), "instruction-shares")


def forecast(opened: Opened) -> None:
    view = state.view()
    if view is None or view.table is None:
        text.body("A forecast learns from runs of some of these programs at several settings, such as clocks.")
        navigation.link("overview", "Upload such runs →")
        return
    try:
        curves = curves_of(view, view.table)
        origins = {curves.grid.label(place): place for place in curves.origins}
        with st.container(horizontal=True):
            usual = curves.grid.label(curves.usual_origin)
            words = curves.grid.words_of_label.get
            origin = origins[
                choices.select("code-from", "Ratios to", list(origins), usual, width=340, format_func=words)
            ]
            slowdown = choices.slowdown_limit("code-slowdown") if "runtime" in curves.quantities else None
        key = (view.runs_key, opened.corpus.key, opened.mix.notes, origin, slowdown)
        arguments = (curves, opened.corpus, origin, None, slowdown)
        result = jobs.result_of(key, forecast_from_code, *arguments, doing="Holding out each application")
    except PerfkitError as problem:
        text.error(problem)
        return
    if result:
        answer, errors, *_ = result.sections()
        text.body(answer.text, "simulated" if answer.simulated else None)
        _one_program(result)
        sections.draw(errors)
        parts.download_table("Download the forecasts", result.frame, "forecasts-from-code")
        sections.notes(result.notes)


def _one_program(result: CodeForecast) -> None:
    curves, frame = result.question.curves, result.frame
    grid, origin = curves.grid, curves.grid.configurations[result.question.origin]
    with st.container(horizontal=True):
        app = choices.select("code-app", "Program", list(frame["app"].unique()), width=340)
        widest_first = sorted(grid.columns, key=lambda name: -len(grid.levels(grid.columns.index(name))))
        across = choices.select("code-across", "Across", widest_first, width=240)
    if result.objective:
        text.body(result.advice(app))
    if app not in result.new:
        text.small("This program was run. Its forecast comes from the others alone.")
    on_the_line = grid.matching({axis: level for axis, level in enumerate(origin) if grid.columns[axis] != across})
    levels = grid.frame()[across][on_the_line]
    quantities = result.question.quantities
    for column, quantity in zip(st.columns(len(quantities), gap="medium"), quantities, strict=True):
        rows = frame[(frame["app"] == app) & (frame["quantity"] == quantity)][on_the_line]
        with column:
            parts.chart(ratio_curves(rows, levels, across, f"{LABELS[quantity]}, as a ratio"))


def data_flow(opened: Opened) -> None:
    try:
        require("Training an LSTM", "torch", "llvmlite")
        with st.container(horizontal=True, vertical_alignment="center"):
            analysis = choices.segments("code-analysis", "Analysis", list(ANALYSES))
            is_wanted = choices.toggle("code-train", "Train")
        if not is_wanted:
            finds = ANALYSES[analysis].finds
            text.body(f"Can an LSTM find the instructions that {finds}? Training takes a minute for 500 functions.")
            return
        key = (opened.corpus.key, analysis)
        tested = jobs.result_of(
            key, train_and_test, opened.corpus, analysis, doing="Training", slow=True, with_chart=False, so_far=_so_far
        )
    except PerfkitError as problem:
        text.error(problem)
        return
    if tested:
        answer, scores = tested.sections()
        text.body(answer.text)
        text.small(" ".join([*answer.notes, *(note for note in tested.notes if note not in opened.mix.notes)]))
        sections.draw(scores, titled=False, simulated=False)
        _one_function(opened.corpus, tested)


def _so_far(f1_by_epoch: Mapping[str, float]) -> None:
    if f1_by_epoch:
        scores = list(f1_by_epoch.values())
        text.body(f"After epoch {len(scores)} of {EPOCHS}, F1 on the validation programs is {scores[-1]:.3f}.")
        parts.chart(curve(list(map(int, f1_by_epoch)), scores, "epoch", F1), simulated=False)


def _one_function(corpus: Corpus, tested: Tested) -> None:
    text.name("One function that it never saw")
    with st.container(horizontal=True):
        entries = tested.programs[choices.select("code-program", "Program", list(tested.programs), width=220)]
        named = {f"{place}. {corpus.function(entry).name}": entry for place, entry in enumerate(entries, 1)}
        function = corpus.function(named[choices.select("code-function", "Function", list(named), width=320)])
        roots = tested.model.analysis.roots(function)
        root = choices.select("code-root", "Root", roots, roots[len(roots) // 3], format_func=_line, width=140)
    frame = tested.model.label(function, root).frame()
    wrong = int((frame["mistake"] != "").sum())
    text.body(f"The LSTM is wrong about {wrong:,} of the other {count(len(frame) - 1, 'instruction')}.")
    frame.insert(0, "line", frame.index + 1)
    parts.table(frame)


def _line(place: int) -> str:
    return f"line {place + 1}"
