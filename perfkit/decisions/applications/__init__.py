"""What the applications are like, and what bounds each. All of it describes measured runs: nothing is fitted."""

from perfkit.decisions.applications.summary import Applications, summarise, why_no_bounds

__all__ = ["Applications", "summarise", "why_no_bounds"]
