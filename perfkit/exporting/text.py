"""Put a script together from the table's expressions and each member's own text."""

from collections.abc import Sequence

from perfkit.evaluation.folds import FOLDS_OF_MANY, MOST_FOLDS
from perfkit.evaluation.samples import WILDEST_MISS
from perfkit.evaluation.score import Score
from perfkit.exporting.model import function_text, model_scripts
from perfkit.exporting.table import ScriptTable, missing_where_absurd
from perfkit.formats.csv import as_written
from perfkit.models.script import Script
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
    f"folds = np.random.default_rng(0).permutation(groups.max() + 1)[{{codes}}] % {FOLDS_OF_MANY}\n"
)


def script_text(score: Score, table: ScriptTable, table_name: str) -> str:
    """Adds to `table` the columns that the script needs."""
    runs, members = score.runs, model_scripts(score)
    features = [f"    {feature.name!r}: {table.feature(feature)}," for feature in runs.features]
    target, groups = table.target(), table.groups()
    helpers = dict.fromkeys(helper for member in members for helper in member.helpers)
    functions = "\n\n\n".join([*(helper.strip() for helper in helpers), *map(function_text, members)])
    in_blocks = len(runs.group_names) > MOST_FOLDS
    groups = "apps" if groups == table.app else groups
    codes = f"pd.factorize({groups}, sort=True)[0]" if runs.recipe.folds_by_name else "groups"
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
        groups=groups,
        folds=_BLOCKS.format(codes=codes) if in_blocks else "",
        fold="folds" if in_blocks else "groups",
        miss="y - predicted" if is_reciprocal else "predicted - y",
        why_reversed="  # the error is that of the runtime, which falls as the target rises" if is_reciprocal else "",
        wildest=WILDEST_MISS,
    )


def _cautions(runs: Runs, members: Sequence[Script]) -> str:
    lines = [caution for member in members for caution in member.cautions]
    if runs.simulated:
        lines.append("The data is simulated.")
    if runs.invalid:
        lines.append("The verdict was “invalid data”, so this error means nothing.")
    return "".join(f"\n{line}" for line in dict.fromkeys(lines))
