"""A model as the functions of a script: one for each member, and `predict`, which puts them together."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent

from perfkit.evaluation.folds import application_folds
from perfkit.evaluation.score import Score, effective_members
from perfkit.models import weighing
from perfkit.models.member import Member
from perfkit.models.script import EVEN_SAMPLE, IN_ORDER, Script, Scripted, no_script


def model_scripts(score: Score) -> list[Script]:
    """Each under a name of its own, with `predict` last. Raises PerfkitError for a model that has no script."""
    rows = max(fold.training_size for fold in application_folds(score.runs))
    scripts: list[Script] = []

    def name_of(member: Member, suffix: str) -> str:
        if not isinstance(member, Scripted):
            raise no_script(f"The model {score.settings.title}", "Choose one of perfkit's own model families.")
        script = member.script(rows)
        if same := [earlier for earlier in scripts if earlier.lines == script.lines]:
            return same[0].name
        is_taken = any(earlier.name == script.name for earlier in scripts)
        scripts.append(replace(script, name=f"{script.name}_{suffix}") if is_taken else script)
        return scripts[-1].name

    members = effective_members(score.runs, score.settings)
    names = [name_of(member, str(number)) for number, member in enumerate(members, 1)]
    predict = Script("predict", ())
    if any(script.in_order for script in scripts):
        predict = Script("predict", ("x, y, groups, columns = in_order(x, y, groups)",), helpers=(IN_ORDER,))
    arguments = _arguments(scripts[0])
    each = f"[member({arguments}) for member in members]"
    if rehearsals := [one for member in members if (one := weighing.rehearsal_of(member))]:
        lighter, rules = [name_of(one.member, "light") for one in rehearsals], rehearsals[0]
        lines = [
            f"members = {_listed(names)}",
            f"rehearsed = {_listed(lighter)}",
            f"weights = weigh(rehearsed, x, y, groups, columns, blocks={rules.blocks}, most={rules.rows})",
            f"return weights @ {each}",
        ]
        helpers = (*predict.helpers, EVEN_SAMPLE, weighing.SCRIPT)
        predict = replace(predict, imports=weighing.SCRIPT_IMPORTS, helpers=helpers)
    elif len(names) > 1:
        lines = [f"members = {_listed(names)}", f"return np.mean({each}, axis=0)"]
    else:
        lines = [f"return {names[0]}({arguments})"]
    return [*scripts, replace(predict, lines=(*predict.lines, *lines))]


def function_text(script: Script) -> str:
    return f"def {script.name}({_arguments(script)}):\n" + indent("\n".join(script.lines), "    ")


def _arguments(script: Script) -> str:
    return "x, y, groups, new, columns" if script.in_order else "x, y, groups, new"


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"
