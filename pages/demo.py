"""Hide one code, mend a naive model of it, then forecast it from one run and pick its configuration."""

from perfkit.evaluation.folds import why_no_score
from perfkit.ui.pages.demo import forecasts, guesses, moves
from perfkit.ui.pages.demo.ahead import work_ahead
from perfkit.ui.shell import state
from perfkit.ui.widgets import jobs

# Any other step scores a model.
SCREENS = {
    "codes": guesses.codes,
    "hide": guesses.hide,
    "why": guesses.why,
    "forecast": forecasts.forecast,
    "pick": forecasts.pick,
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
    SCREENS.get(step.name, guesses.guess)(step, runs, hidden)
