"""Hide one code, mend a naive model of it, then forecast it from one run and pick its configuration."""

from perfkit.engine.task import why_no_score
from perfkit.web.pages import demo
from perfkit.web.shell import state
from perfkit.web.widgets import jobs

# Any other step scores a model.
SCREENS = {
    "codes": demo.codes,
    "hide": demo.hide,
    "why": demo.why,
    "forecast": demo.forecast,
    "pick": demo.pick,
}

step = demo.current_step()
if step is None:
    demo.introduction()
else:
    _, runs = state.require()
    hidden = demo.header(step, runs)
    problem = why_no_score(runs)
    if problem:
        raise problem
    jobs.when_idle(demo.work_ahead, runs)
    SCREENS.get(step.name, demo.guess)(step, runs, hidden)
