"""H1: target scale, and how far an untrained net starts from it."""

from perfkit.charts.basic import bars
from perfkit.ui.pages import diagnostic
from perfkit.ui.widgets import parts

with diagnostic.page("H1", "standardise"):
    values = diagnostic.find("H1").values
    spreads = {
        "spread of the target": values["sd"],
        "spread of an untrained net": values["untrained_sd"],
        "its distance from the target": values["untrained_distance"],
    }
    parts.chart(bars(list(spreads), list(spreads.values()), "log10 units"), "Where training starts")
