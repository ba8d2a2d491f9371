"""The table that a script reads, and the expressions that make its features and target.

Users' names enter the script only through `repr`, as strings.
"""

import ast

import numpy as np

from perfkit.arrays import Floats, Names
from perfkit.formats.csv import as_written
from perfkit.runs import Runs
from perfkit.runs.features import Feature
from perfkit.runs.formulas.functions import FunctionFeature
from perfkit.runs.formulas.language import FUNCTIONS, LARGEST, Formula, parse
from perfkit.runs.targets.cpi import Cpi
from perfkit.runs.targets.eta import Eta
from perfkit.runs.targets.formula import FormulaTarget
from perfkit.runs.targets.needs import CYCLES, INSTRUCTIONS, Need


class ScriptTable:
    """The runs in use, with impossible counts made missing. Asking for an expression adds the columns that it needs."""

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
        return self.app if is_app else self._add("held_out_with", self.runs.groups)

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
        if expression := self._plain_target():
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
        return repr(float(values[0])) if np.ptp(values) == 0 else self._add(name, values)

    def _formula(self, formula: Formula) -> str:
        text = formula.rewritten(self._number, lambda name: f"np.{FUNCTIONS[name].__name__}")
        tree = ast.parse(text, mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, int):
                node.value = float(node.value)  # Python would work on a tower of whole powers for ever
        return ast.unparse(tree)

    def _number(self, column: str) -> str:
        return f"pd.to_numeric({_cell(column)}, errors='coerce')" if column in self.texts else _cell(column)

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
