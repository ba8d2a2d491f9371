"""A score as a script and its table, to take home."""

import ast
import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np

from perfkit.arrays import Floats, Names
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.score import Score, effective_members
from perfkit.engine.task import FOLDS_OF_MANY, MOST_FOLDS, WILDEST_MISS, application_folds
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.models import weighing
from perfkit.models.member import Member
from perfkit.models.script import EVEN_SAMPLE, IN_ORDER, MemberScript, Scripted, no_script
from perfkit.results import ChartSpec, Result, Section
from perfkit.runs import Runs
from perfkit.runs.features import Feature
from perfkit.runs.formulas.functions import FunctionFeature
from perfkit.runs.formulas.language import FUNCTIONS, LARGEST, Formula, parse
from perfkit.runs.targets.formula import FormulaTarget
from perfkit.runs.targets.ratios import Cpi, Eta
from perfkit.runs.targets.target import CYCLES, INSTRUCTIONS, Need
from perfkit.suffixes import SCRIPT, check_suffix
from perfkit.tables.csv import as_written, csv_bytes
from perfkit.tables.files.sources import Location
from perfkit.version import __version__
from perfkit.wording import percent


def model_scripts(score: Score) -> list[MemberScript]:
    """A function for each member, and `predict` last. Raises PerfkitError for a model that has no script."""
    rows = max(fold.training_size for fold in application_folds(score.runs))
    scripts: list[MemberScript] = []

    def name_of(member: Member, suffix: str) -> str:
        if not isinstance(member, Scripted):
            raise no_script(f"The model {score.settings.title}", "Choose one of perfkit's own model families.")
        script = member.script(rows)
        same = [earlier for earlier in scripts if earlier.lines == script.lines]
        if same:
            return same[0].name
        is_taken = any(earlier.name == script.name for earlier in scripts)
        scripts.append(replace(script, name=f"{script.name}_{suffix}") if is_taken else script)
        return scripts[-1].name

    members = effective_members(score.runs, score.settings)
    names = [name_of(member, str(number)) for number, member in enumerate(members, 1)]
    predict = MemberScript("predict", ())
    if any(script.in_order for script in scripts):
        predict = MemberScript("predict", ("x, y, groups, columns = in_order(x, y, groups)",), helpers=(IN_ORDER,))
    arguments = _arguments(scripts[0])
    each = f"[member({arguments}) for member in members]"
    inner_cvs = [one for member in members if (one := weighing.inner_cv_of(member))]
    if inner_cvs:
        lighter, rules = [name_of(one.member, "light") for one in inner_cvs], inner_cvs[0]
        lines = [
            f"members = {_listed(names)}",
            f"lighter = {_listed(lighter)}",
            f"weights = weigh(lighter, x, y, groups, blocks={rules.blocks}, most={rules.rows})",
            f"return weights @ {each}",
        ]
        helpers = (*predict.helpers, EVEN_SAMPLE, weighing.SCRIPT)
        predict = replace(predict, imports=weighing.SCRIPT_IMPORTS, helpers=helpers)
    else:
        lines = [f"return {names[0]}({arguments})"]
    return [*scripts, replace(predict, lines=(*predict.lines, *lines))]


def function_text(script: MemberScript) -> str:
    return f"def {script.name}({_arguments(script)}):\n" + indent("\n".join(script.lines), "    ")


def _arguments(script: MemberScript) -> str:
    if script.in_order:
        return "x, y, groups, new, columns"
    return "x, y, groups, new"


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"


class ScriptTable:
    """The table that a script reads: the runs in use, with impossible counts made missing.

    Its methods return Python expressions, and add the columns that those need. Users' names enter the script only
    through `repr`, as strings.
    """

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.frame = runs.data.numbers.iloc[runs.rows].copy()
        self.texts: list[str] = []
        self.app = self._labels(runs.app_column)
        for feature in runs.features:
            if feature.level is not None:
                self._labels(feature.column)
        self.frame = self.frame[[*self.texts, *self.frame.columns.drop(self.texts)]]
        self._added: dict[str, str] = {}

    def groups(self) -> str:
        """What is held out together."""
        is_app = len(self.runs.group_names) == len(self.runs.app_names)
        if is_app:
            return self.app
        return self._add("held_out_with", self.runs.groups)

    def feature(self, feature: Feature) -> str:
        if isinstance(feature, FunctionFeature):  # its code stays with the user, and its values come along
            return self._add(f"{feature.source}: {feature.name}", feature.result[self.runs.rows])
        if feature.definition is not None:
            return self._formula(parse(feature.definition))
        if feature.level is not None:
            return f"{_cell(feature.column)} == {as_written(feature.level)!r}"
        terms = [self._number(name) for name in feature.columns]
        if feature.per is not None and (self.runs.data.numbers[feature.per].iloc[self.runs.rows] < 0).any():
            terms[1] += ".clip(lower=0)"
        if feature.per_second:
            terms.append(self._wall())
        return " / ".join(terms)

    def target(self) -> str:
        """The log target, rounded just as perfkit's is: its last digit breaks the ties between a tree's splits."""
        runs, target = self.runs, self.runs.target
        if isinstance(target, Eta):
            clock = self._constant_or_column("peak_clock_hz", runs.data.clock[runs.rows])
            divisor = self._constant_or_column("cores_counted", runs.data.divisor[runs.rows])
            peak = clock if divisor == "1.0" else f"({clock} * {divisor})"
            return f"-np.log10({self._wall()} / ({self._need(CYCLES)} / {peak}))"
        expression = self._plain_target()
        if expression:
            return f"np.log10({expression})"
        return self._add(f"log10 of {target.name}", runs.y)

    def _plain_target(self) -> str | None:
        target = self.runs.target
        if isinstance(target, Cpi):
            return f"{self._need(CYCLES)} / {self._need(INSTRUCTIONS)}"
        if isinstance(target, FormulaTarget):
            return self._formula(parse(target.name))
        if target.name in self.frame and np.allclose(np.log10(self.frame[target.name]), self.runs.y):
            return self._number(target.name)
        return None

    def _need(self, need: Need) -> str:
        return self._number(need.columns(self.runs.data, self.runs.rows)[0])

    def _wall(self) -> str:
        """In seconds, and the median of the passes where there were several."""
        return self._add("wall_time_s", self.runs.data.wall[self.runs.rows])

    def _constant_or_column(self, name: str, values: Floats) -> str:
        if np.ptp(values) == 0:
            return repr(float(values[0]))
        return self._add(name, values)

    def _formula(self, formula: Formula) -> str:
        text = formula.rewritten(self._number, lambda name: f"np.{FUNCTIONS[name].__name__}")
        tree = ast.parse(text, mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, int):
                node.value = float(node.value)  # Python would work on a tower of whole powers for ever
        return ast.unparse(tree)

    def _number(self, column: str) -> str:
        if column in self.texts:
            return f"pd.to_numeric({_cell(column)}, errors='coerce')"
        return _cell(column)

    def _labels(self, column: str) -> str:
        if column not in self.texts:
            self.texts.append(column)
            self.frame[column] = self.runs.table.labels(column).iloc[self.runs.rows]
        return _cell(column)

    def _add(self, wanted: str, values: Floats | Names) -> str:
        if wanted not in self._added:
            name = wanted
            while name in self.frame:
                name += "_"
            self.frame[name], self._added[wanted] = values, name
            if values.dtype == object:
                self.texts.append(name)
        return _cell(self._added[wanted])


def missing_where_absurd(features: tuple[Feature, ...]) -> str:
    if any(feature.is_users for feature in features):
        return f"features.where(features.abs() <= {LARGEST!r})"
    return "features.replace([np.inf, -np.inf], np.nan)"


def _cell(column: str) -> str:
    return f"table[{as_written(column)!r}]"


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
    """The whole script. Adds to `table` the columns that it needs."""
    runs, members = score.runs, model_scripts(score)
    features = [f"    {feature.name!r}: {table.feature(feature)}," for feature in runs.features]
    target, groups = table.target(), table.groups()
    helpers = dict.fromkeys(helper for member in members for helper in member.helpers)
    functions = "\n\n\n".join([*(helper.strip() for helper in helpers), *map(function_text, members)])
    in_blocks = len(runs.group_names) > MOST_FOLDS
    groups = "apps" if groups == table.app else groups
    codes = f"pd.factorize({groups}, sort=True)[0]"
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


def _cautions(runs: Runs, members: Sequence[MemberScript]) -> str:
    lines = [caution for member in members for caution in member.cautions]
    if runs.simulated:
        lines.append("The data is simulated.")
    if runs.invalid:
        lines.append("The verdict was “invalid data”, so this error means nothing.")
    return "".join(f"\n{line}" for line in dict.fromkeys(lines))


USUAL_NAME = Path("held_out.py")


@dataclass(frozen=True, eq=False, repr=False)
class Export(Result):
    """What `perfkit.export` returns."""

    score: Score

    @property
    def error_pct(self) -> float:
        """perfkit's own held-out error, which the script works out again."""
        return self.score.error_pct

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed or left out of the data, and where the script can differ from perfkit."""
        cautions = dict.fromkeys(caution for member in model_scripts(self.score) for caution in member.cautions)
        return [*ScoreReport(self.score).notes, *cautions]

    @property
    def script(self) -> str:
        return self._files(USUAL_NAME)[0].decode()

    def save(self, path: Location) -> None:
        """Write the script, and beside NAME.py its table, NAME-runs.csv."""
        path = Path(path)
        check_suffix(path, SCRIPT)
        script, table = self._files(path)
        beside = table_beside(path)
        if beside.is_file() and not _reads(path, beside) and beside.read_bytes() != table:
            cause = f"The script's table would overwrite {beside}, which no earlier export wrote."
            raise PerfkitError(cause, "Choose another name for the script.")
        write_atomically(beside, table)
        write_atomically(path, script)

    def to_zip(self) -> bytes:
        """Both files, for a download."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in zip((USUAL_NAME, table_beside(USUAL_NAME)), self._files(USUAL_NAME), strict=True):
                archive.writestr(path.name, content)
        return packed.getvalue()

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit export --json` prints: the keys of a score."""
        return ScoreReport(self.score).to_dict()

    def sections(self) -> Iterator[Section]:
        error = f"{percent(self.error_pct)} on {self.score.runs.scored_on}"
        text = f"A script that fits {self.score.settings.title}, for an error of {error}."
        chart = ChartSpec("Error on each held-out application", "beside_baseline", self.score)
        yield Section(text=text, charts=[chart], simulated=self.score.runs.simulated)

    def _files(self, path: Path) -> tuple[bytes, bytes]:
        table = ScriptTable(self.score.runs)
        script = script_text(self.score, table, table_beside(path).name)
        return script.encode(), csv_bytes(table.frame)


def export_score(score: Score) -> Export:
    """The score as a script and its table. Raises PerfkitError for a model that has no script."""
    model_scripts(score)
    return Export(score)


def table_beside(script: Path) -> Path:
    return script.with_name(f"{script.stem}-runs.csv")


def _reads(script: Path, table: Path) -> bool:
    return script.is_file() and f"Path(__file__).parent / {table.name!r}".encode() in script.read_bytes()
