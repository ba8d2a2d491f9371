"""The button that gives a notebook of the open table, with what the address asks on every page."""

import secrets
from contextlib import suppress
from dataclasses import replace

from perfkit.decisions.notebook import Asked, Notebook
from perfkit.errors import PerfkitError
from perfkit.web.pages import applications, changes, energy
from perfkit.web.pages.forecast import questions
from perfkit.web.shell import state, uploads
from perfkit.web.widgets import parts


def of_screen() -> Notebook | None:
    """None without a table. A question that the address asks in vain is left at its default."""
    view = state.view()
    if view is None or view.table is None:
        return None
    asked, arguments = Asked(), {"applications": applications.arguments()}
    with suppress(PerfkitError):
        asked = questions.asked(view, view.table)
    for function, page in (("changes", changes.arguments), ("policy", energy.arguments)):
        with suppress(PerfkitError, state.NoData):
            arguments[function] = page()
    asked = replace(asked, arguments={**asked.arguments, **arguments})
    return Notebook(view.table, uploads.sources(view.dataset_id), view.settings, asked)


def button() -> None:
    notebook = of_screen()
    if notebook:
        parts.download("Download as a notebook", notebook.to_zip, "notebook.zip", made_from=secrets.token_hex(8))
