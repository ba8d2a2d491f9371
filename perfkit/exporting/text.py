"""Put a script together from the table's expressions and each member's own text."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent

from perfkit.evaluation.folds import FOLDS_OF_MANY, MOST_FOLDS, application_folds
from perfkit.evaluation.samples import WILDEST_MISS
from perfkit.evaluation.score import Score, effective_members
from perfkit.exporting.table import ScriptTable, missing_where_absurd
from perfkit.formats.csv import as_written
from perfkit.models.script import Script, Scripted, no_script
from perfkit.runs import Runs
from perfkit.version import __version__

_TEMPLATE = '''\
"""Hold out each application in turn, predict it from the others, and print the error in percent.

perfkit {version} wrote this, and got {error:.2f}%.{cautions}
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
{imports}

table = pd.read_csv(
    Path(__file__).parent / {table_name!r},
    dtype=defaultdict(lambda: float, {texts}),
    keep_default_na=False,
    na_values=[""],
)
apps = {apps}
log_target = {target}
features = {{
{features}
}}
features = pd.DataFrame(features).astype(float)
features = {cleaned}  # a division by zero is a gap
{configuration}

{functions}


def predict(x, y, groups, new):
    return {prediction}


x, y = features.to_numpy(), log_target.to_numpy()
groups = pd.factorize({groups})[0]
{folds}predicted = np.empty(len(y))
for fold in np.unique({fold}):
    held_out = {fold} == fold
    predicted[held_out] = predict(x[~held_out], y[~held_out], groups[~held_out], x[held_out])

miss = np.clip({miss}, -{wildest}, {wildest}){why_reversed}
errors = pd.Series(100 * np.abs(10**miss - 1)).groupby(apps, sort=False).mean()
print(errors.round(1).to_string(header=False))
print(f"Held-out error: {{errors.mean():.4f}}%")
'''
_BLOCKS = (
    "# With this many applications, several are held out at a time.\n"
    f"folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % {FOLDS_OF_MANY}\n"
)


def script_text(score: Score, table: ScriptTable, table_name: str) -> str:
    """Adds to `table` the columns that the script needs."""
    runs, members = score.runs, member_scripts(score)
    features = [f"    {feature.name!r}: {table.feature(feature)}," for feature in runs.features]
    target, groups = table.target(), table.groups()
    helpers = dict.fromkeys(helper for member in members for helper in member.helpers)
    functions = "\n\n\n".join([*(helper.strip() for helper in helpers), *map(_function, members)])
    in_blocks = len(runs.group_names) > MOST_FOLDS
    is_reciprocal = runs.target.sign < 0
    configuration = [feature.name for feature in runs.features if feature.is_config]
    return _TEMPLATE.format(
        version=__version__,
        error=score.error_pct,
        cautions=_cautions(runs, members),
        imports="\n".join(sorted({line for member in members for line in member.imports})),
        table_name=table_name,
        texts="{" + ", ".join(f"{as_written(name)!r}: str" for name in table.texts) + "}",
        apps=table.app,
        target=target,
        features="\n".join(features),
        cleaned=missing_where_absurd(runs.features),
        configuration=f"is_config = features.columns.isin({configuration!r})\n" if "is_config" in functions else "",
        functions=functions,
        prediction=_prediction(members),
        groups="apps" if groups == table.app else groups,
        folds=_BLOCKS if in_blocks else "",
        fold="folds" if in_blocks else "groups",
        miss="y - predicted" if is_reciprocal else "predicted - y",
        why_reversed="  # the error is that of the runtime, which falls as the target rises" if is_reciprocal else "",
        wildest=WILDEST_MISS,
    )


def member_scripts(score: Score) -> list[Script]:
    """Each under a name of its own. Raises PerfkitError for a model that has no script."""
    rows = max(fold.training_size for fold in application_folds(score.runs))
    scripts: list[Script] = []
    for member in effective_members(score.runs, score.settings):
        if not isinstance(member, Scripted):
            raise no_script(f"The model {score.settings.title}", "Choose one of perfkit's own model families.")
        script = member.script(rows)
        is_taken = any(earlier.name == script.name for earlier in scripts)
        scripts.append(replace(script, name=f"{script.name}_{len(scripts) + 1}") if is_taken else script)
    return scripts


def _function(member: Script) -> str:
    return f"def {member.name}(x, y, groups, new):\n" + indent("\n".join(member.lines), "    ")


def _prediction(members: Sequence[Script]) -> str:
    if len(members) == 1:
        return f"{members[0].name}(x, y, groups, new)"
    names = ", ".join(member.name for member in members)
    return f"np.mean([member(x, y, groups, new) for member in ({names})], axis=0)"


def _cautions(runs: Runs, members: Sequence[Script]) -> str:
    lines = [caution for member in members for caution in member.cautions]
    if runs.simulated:
        lines.append("The data is simulated.")
    if runs.invalid:
        lines.append("The verdict was “invalid data”, so this error means nothing.")
    return "".join(f"\n{line}" for line in dict.fromkeys(lines))
