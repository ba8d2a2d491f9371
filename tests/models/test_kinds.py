import json
import shutil
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import perfkit
from perfkit.models.fit import Training
from perfkit.models.kinds.constants import ConfigurationMedian, Mean, Median
from perfkit.models.kinds.trees import Forest
from perfkit.models.member import Rehearsal
from perfkit.models.members import members_of
from perfkit.models.settings import MODEL_TITLES, recommended

COMPATIBILITY = Path(__file__).parents[1] / "migrations"
NEAREST = """
from dataclasses import dataclass

from sklearn.neighbors import KNeighborsRegressor

from perfkit.models.member import ModelKind
from perfkit.models.plain import Estimator
from perfkit.models.scaling import Preparation, ScaledMember


class Neighbours(KNeighborsRegressor, Estimator):
    pass


@dataclass(frozen=True)
class Nearest(ScaledMember):
    @property
    def key(self):
        return ("nearest", self.preparation.key)

    def seconds(self, shape):
        return 1e-3

    def fit(self, x, y, tick):
        return Neighbours(3).fit(x, y)


KIND = ModelKind("nearest", "nearest runs", lambda request: Nearest(Preparation.of(request)))
"""
RECIPE_2 = """
from dataclasses import replace

from perfkit.recipes.recipe import Part
from perfkit.recipes.v1 import RECIPE as BEFORE

RECIPE = replace(
    BEFORE,
    number=99,
    presets={**BEFORE.presets, "recommended": {**BEFORE.presets["recommended"], "seeds": 2, "clip": False}},
    models={"blend": (Part("nearest"), Part("ridge"))},
    ridge_alpha=0.1,
    features=replace(BEFORE.features, ratios={}),
)
"""
USE = """
import json, sys
from click.testing import CliRunner
import perfkit
from perfkit.cli import main

runs, old_settings, old_model, old_folder = sys.argv[1:]

def command(*words):
    result = CliRunner().invoke(main, [*words, runs, "--jobs", "1"], catch_exceptions=False)
    return result.stdout if result.exit_code == 0 else result.output

def score(*words):
    return json.loads(command("score", "--json", *words))

print(json.dumps({
    "nearest": [perfkit.score(runs, model="nearest").to_dict(), score("--model", "nearest")],
    "new work": [perfkit.score(runs).to_dict(), score()],
    "new ridge": score("--model", "ridge"),
    "recipe 1": [
        perfkit.score(runs, recipe=1, model="ridge").to_dict(),
        score("--recipe", "1", "--model", "ridge"),
        score("--settings", old_settings, "--model", "ridge"),
    ],
    "old model": perfkit.Model.load(old_model).card.settings.model.recipe,
    "resumed": perfkit.fit(runs, resume=old_folder).card.settings.model.recipe,
    "resumed by command": command("fit", "--resume", old_folder, "-o", "resumed.perfkit"),
    "new model": perfkit.fit(runs, model="ridge").card.settings.model.recipe,
    "refusal": command("fit", "--model", "nearest", "-o", "nearest.perfkit"),
}))
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """What a copy of perfkit gives after a family and a recipe are added, each as one module and one line."""
    root = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(perfkit.__file__).parent, root / "perfkit")
    for folder, name, text in ("models/kinds", "nearest", NEAREST), ("recipes", "v99", RECIPE_2):
        (package / folder / f"{name}.py").write_text(text)
        listing = package / folder / "__init__.py"
        listing.write_text(listing.read_text().replace("FILES = (", f'FILES = ("{name}", '))
    arguments = [
        COMPATIBILITY / "format1" / "runs.csv",
        COMPATIBILITY / "release1" / "recommended.json",
        COMPATIBILITY / "format1" / "ridge.perfkit",
        shutil.copytree(COMPATIBILITY / "release1" / "run", root / "run"),
    ]
    done = subprocess.run([sys.executable, "-c", USE, *arguments], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_an_added_family_is_scored_by_the_api_and_the_command(extended):
    from_python, from_command = extended["nearest"]
    assert from_python["error_pct"] == from_command["error_pct"] != extended["new ridge"]["error_pct"]
    assert from_python["error_pct"] < from_python["baseline_error_pct"]
    assert "no form that a model file can hold" in extended["refusal"]


def test_new_work_gets_an_added_recipe(extended):
    from_python, from_command = extended["new work"]
    assert from_python["recipe"] == from_command["recipe"] == extended["new model"] == 99
    assert from_python["error_pct"] == from_command["error_pct"]
    assert set(from_python["features"]) < set(extended["recipe 1"][0]["features"])


def test_stored_work_keeps_recipe_1_and_its_numbers(extended):
    pinned = json.loads((COMPATIBILITY / "release1" / "printed.json").read_text())["ridge"]["printed"]["error_pct"]
    for result in extended["recipe 1"]:
        assert (result["recipe"], result["error_pct"]) == (1, pytest.approx(pinned, rel=1e-9))
    assert extended["new ridge"]["error_pct"] != pytest.approx(pinned, rel=1e-3)
    assert extended["old model"] == extended["resumed"] == 1
    assert "Fitted on" in extended["resumed by command"]


def variations(thing):
    """The same dataclass with one value changed, for each value in it at any depth."""
    for field in fields(thing):
        value = getattr(thing, field.name)
        if is_dataclass(value):
            others = variations(value)
        elif isinstance(value, bool):
            others = [not value]
        elif field.name == "rehearsal":
            others = [Rehearsal(Median(), 4, 500)]
        else:
            others = [f"other {value}"]
        yield from (replace(thing, **{field.name: other}) for other in others)


@pytest.mark.parametrize("model", MODEL_TITLES)
def test_every_value_of_a_member_is_in_its_key(model):
    for member in members_of(replace(recommended(1), model=model)):
        keys = [member.key, *(other.key for other in variations(member))]
        assert len(set(keys)) == len(keys) > 8


@pytest.mark.parametrize("runs", [1, 200])
def test_a_forest_predicts_to_the_last_digit_what_scikit_learn_does(runs):
    random = np.random.default_rng(0)
    x, new = random.normal(size=(120, 5)), random.normal(size=(runs, 5))
    grown = ExtraTreesRegressor(12, random_state=0).fit(x, x[:, 0] * x[:, 1])
    assert Forest.of(grown.estimators_).predict(new).tolist() == grown.predict(new).tolist()


@pytest.mark.parametrize(
    ("member", "expected"), [(Median(), [2.5] * 3), (Mean(), [4.0] * 3), (ConfigurationMedian(), [2.0, 6.0, 2.5])]
)
def test_the_baselines_are_members(member, expected):
    x = np.array([[1.0, 9], [2, 8], [1, 7], [2, 6]])
    training = Training(x, np.array([1.0, 2, 3, 10]), np.array([0, 0, 1, 1]), np.array([True, False]))
    (fitted,) = member.fit_many([training], lambda: None)
    assert fitted.by_seed(np.array([[1.0, 0], [2, 0], [3, 0]])).tolist() == [expected]
