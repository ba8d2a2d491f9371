"""H1: target scale, and how far an untrained net starts from it."""

from perfkit.charts.basic import bars
from perfkit.ui import diagnostic, parts

with diagnostic.page("H1", "standardise"):
    values = diagnostic.find("H1").values
    spreads = {"the log target": values["sd"], "an untrained net's output": values["untrained_sd"]}
    parts.chart(bars(list(spreads), list(spreads.values()), "standard deviation"), "Where training starts")
