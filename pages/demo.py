"""Hide one code, mend a naive model of it, then forecast it from one run and pick its configuration."""

from perfkit.engine.task import why_no_score
from perfkit.web.pages.demo import moves, screens
from perfkit.web.pages.demo.screens import work_ahead
from perfkit.web.shell import state
from perfkit.web.widgets import jobs

# Any other step scores a model.
SCREENS = {
    "codes": screens.codes,
    "hide": screens.hide,
    "why": screens.why,
    "forecast": screens.forecast,
    "pick": screens.pick,
}

step = moves.current_step()
if step is None:
    moves.introduction()
else:
    _, runs = state.require()
    hidden = moves.header(step, runs)
    if problem := why_no_score(runs):
        raise problem
    jobs.when_idle(work_ahead, runs)
    SCREENS.get(step.name, screens.guess)(step, runs, hidden)
