"""The guided demo: mend a naive model, catch a regression, forecast a new code, and add up the centre's saving."""

from perfkit.engine.task import why_no_score
from perfkit.web.pages import demo
from perfkit.web.shell import state
from perfkit.web.widgets import jobs

SCREENS = {
    "codes": demo.codes,
    "naive": demo.naive,
    "why": demo.why,
    "toggles": demo.better_model,
    "recommended": demo.better_model,
    "changes": demo.regression,
    "forecast": demo.forecast,
    "reveal": demo.forecast,
    "pick": demo.pick,
    "saving": demo.saving,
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
    SCREENS[step.name](step, runs, hidden)
