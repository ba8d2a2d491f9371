"""The application that the page forecasts: a known one that is held out, or a new one from an upload."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from perfkit.decisions.forecasting import CaseForecast, Curves, Forecaster, ForecastScore
from perfkit.decisions.forecasting.new_forecasts import origins_of, read_new_cases
from perfkit.decisions.picks import is_policy_question
from perfkit.errors import PerfkitError
from perfkit.web.pages.forecast import one_case
from perfkit.web.pages.forecast.one_case import Goal, OpenForecaster
from perfkit.web.pages.library import saved_files
from perfkit.web.shell import address, navigation, sidebar, state, uploads
from perfkit.web.widgets import choices, new_application, parts, text

CASE, REVEALED = "forecast-app", "forecast-revealed"  # in the address
NEW = "new: "  # before a new application's name, which a known one may share


@dataclass(frozen=True)
class ShownApplication:
    name: str
    is_revealed: bool
    new: CaseForecast | None = None
    notes: tuple[str, ...] = ()  # on how a new application's runs were read
    uploaded: tuple[CaseForecast, ...] = ()  # it and the other new ones, for the download


def choose_application(score: ForecastScore) -> ShownApplication | None:
    """Draw the sidebar's controls, and return the application to show. None while new ones are being forecast."""
    opened, new_id, view = _forecaster(score), new_application.upload_id(), state.view()
    new: dict[str, ShownApplication] = {}
    if new_id:
        try:
            result = one_case.forecast_new_runs(opened, new_id)
        except PerfkitError as problem:
            text.error(problem)
        else:
            if result is None:
                return None
            new = {
                NEW + case.case: ShownApplication(
                    case.case, is_revealed=True, new=case, notes=tuple(result.notes), uploaded=result.cases
                )
                for case in result.cases
            }
    with sidebar.page_controls():
        name = choices.select(CASE, "Application", [*new, *score.cases])
        one = new[name] if name in new else ShownApplication(name, _reveal_toggle(name))
        if new_id:
            new_application.close_button(uploads.name(new_id) if new else None)
        elif view:
            new_application.chooser(view, partial(one_case.read_new_runs, opened), forget=CASE)
    return one


def _reveal_toggle(name: str) -> bool:
    """The address names the application that is revealed, so that the next one starts hidden."""
    revealed = address.get(REVEALED) == name
    kept = choices.showing("forecast_reveal", revealed, lambda on: choices.remember(REVEALED, name if on else None))
    st.toggle("Reveal what was measured", **kept)
    return revealed


def _forecaster(score: ForecastScore) -> OpenForecaster:
    key = repr((score.curves.key, score.curves.name, score.curves.settings.read, score.origin))
    return OpenForecaster(Forecaster.of(score), key, score.origin)


def new_origin(curves: Curves) -> int | None:
    """Where the shown application was run, if it is an uploaded one whose file says so."""
    new_id, name = new_application.upload_id(), address.get(CASE)
    if new_id is None or name in curves.cases:
        return None
    opened = OpenForecaster(Forecaster(curves, curves.usual_origin, ""), repr((curves.key, curves.settings.read)))
    try:
        new = read_new_cases(curves, one_case.read_new_runs(opened, new_id)).curves
    except PerfkitError:  # it may lack only a setting; any other fault is shown with its forecast
        return None
    origins = origins_of(curves, curves.usual_origin, new)
    return origins.get((name or "").removeprefix(NEW), origins[new.cases[0]])


def show(score: ForecastScore, one: ShownApplication | None, goal: Goal) -> None:
    if one is None:
        return
    opened = _forecaster(score)
    case = one.new or score.case(one.name)
    if one.new is None and is_policy_question(goal.objective, case.grid.columns):
        navigation.link("energy", "A test, as if this code were new. Energy chooses its clock from all its runs →")
    one_case.show(case, goal, reveal=one.is_revealed)
    if one.notes:
        text.small(" ".join(one.notes))
    with st.container(horizontal=True, vertical_alignment="center"):
        one_case.download(one.uploaded or [case], goal)
        parts.download("Save the forecaster", opened.forecaster.to_bytes, "forecaster.perfkit", made_from=opened.key)
        saved_files.offer_model(opened, is_new=True)
        text.small("The Predict page can open a saved forecaster, without this table.")
