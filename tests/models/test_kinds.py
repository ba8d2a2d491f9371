from dataclasses import dataclass, fields, is_dataclass, replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.neighbors import KNeighborsRegressor

import perfkit
from perfkit.models.defaults import PARTS, Part
from perfkit.models.kinds import KINDS
from perfkit.models.kinds.constants import ConfigurationMedian, Mean, Median
from perfkit.models.kinds.trees import Forest
from perfkit.models.member import InnerCV
from perfkit.models.members import members_of
from perfkit.models.scaling import Estimator, Preparation, ScaledMember
from perfkit.models.settings import MODEL_TITLES, ModelSettings
from perfkit.models.training_set import TrainingSet
from perfkit.runs.examples import simulate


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


def test_an_added_family_is_scored_but_needs_arrays_to_be_saved(monkeypatch):
    monkeypatch.setitem(KINDS, "nearest", lambda spec: Nearest(Preparation.of(spec)))
    monkeypatch.setitem(PARTS, "nearest", (Part("nearest"),))
    monkeypatch.setitem(MODEL_TITLES, "nearest", "nearest runs")
    result = perfkit.score(simulate(), model="nearest")
    assert result.error_pct < result.baseline_error_pct
    with pytest.raises(perfkit.PerfkitError, match="no form that a model file can hold"):
        perfkit.fit(simulate(), model="nearest")


def variations(thing):
    """The same dataclass with one value changed, for each value in it at any depth."""
    for field in fields(thing):
        value = getattr(thing, field.name)
        if is_dataclass(value):
            others = variations(value)
        elif isinstance(value, bool):
            others = [not value]
        elif field.name == "inner_cv":
            others = [InnerCV(Median(), 4, 500)]
        else:
            others = [f"other {value}"]
        yield from (replace(thing, **{field.name: other}) for other in others)


@pytest.mark.parametrize("model", MODEL_TITLES)
def test_every_value_of_a_member_is_in_its_key(model):
    for member in members_of(ModelSettings(model=model)):
        keys = [member.key, *(other.key for other in variations(member))]
        assert len(set(keys)) == len(keys) > 7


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
    training = TrainingSet(x, np.array([1.0, 2, 3, 10]), np.array([0, 0, 1, 1]), np.array([True, False]))
    (fitted,) = member.fit_many([training], lambda: None)
    assert fitted.by_seed(np.array([[1.0, 0], [2, 0], [3, 0]])).tolist() == [expected]


@pytest.mark.parametrize(("inputs", "inner_trees"), [(10, 4), (40, 10), (200, 12)])
def test_the_trees_that_weigh_a_forest_grow_in_number_with_its_inputs(inputs, inner_trees):
    x = np.random.default_rng(0).normal(size=(20, inputs))
    trees = members_of(ModelSettings())[1]
    assert len(trees.fit(x, x[:, 0], lambda: None).left) == 12
    assert len(trees.preparation.inner_cv.member.fit(x, x[:, 0], lambda: None).left) == inner_trees
