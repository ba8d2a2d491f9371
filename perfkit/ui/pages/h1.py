"""What H1 shows beside its finding."""

from perfkit.charts.basic import bars
from perfkit.ui.widgets import diagnostic, parts


def starting_point() -> None:
    finding = diagnostic.find("H1")
    if finding and finding.values["untrained_sd"] is not None:
        spreads = {
            "spread of the target": finding.values["sd"],
            "spread of an untrained net": finding.values["untrained_sd"],
            "its distance from the target": finding.values["untrained_distance"],
        }
        parts.chart(bars(list(spreads), list(spreads.values()), "log10 units"), "Where training starts")
