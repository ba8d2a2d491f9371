"""The features in use: the built-in ones and the user's own, less those that give the target away."""

from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.errors import PerfkitError
from perfkit.runs.features import Feature, feature_matrix
from perfkit.runs.formulas.functions import features_from
from perfkit.runs.formulas.language import bound, parse_all
from perfkit.runs.giveaways import Giveaway, find_giveaways
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, Column, DataSettings, Role
from perfkit.runs.targets import Clue, Target
from perfkit.runs.targets.measured import TIME_ROLES
from perfkit.tables.columns import meaning
from perfkit.wording import listing


@dataclass(frozen=True, eq=False)
class ChosenFeatures:
    features: tuple[Feature, ...]
    x: Floats  # (rows in use, features)
    giveaways: tuple[Giveaway, ...]
    unused: tuple[tuple[str, str], ...]  # (one of the user's features, why it is left out)


def choose_features(
    data: Measurements, target: Target, settings: DataSettings, rows: Ints, apps: Ints
) -> ChosenFeatures:
    """The features that the model sees, and their values in `rows`. `apps` numbers those rows' applications."""
    own = own_features(data, target, settings, rows)
    built_in = target.features(data)
    if settings.only_formulas:  # the check still has to know what the configuration explains
        built_in = [feature for feature in built_in if feature.is_config]
    leaks = {feature.name: why for feature in own if (why := _reads_the_answer(feature, data, target))}

    # The check blames columns, so each formula stands in as one. Its name is neutral: only its values are judged.
    stand_ins = {f"formula #{place}": feature for place, feature in enumerate(own) if feature.name not in leaks}
    tried = built_in + [replace(feature, column=name) for name, feature in stand_ins.items()]
    found = find_giveaways(_with_stand_ins(data, stand_ins), target, tried, rows, apps)
    dropped = {giveaway.column: giveaway.why for giveaway in found if not giveaway.reaches_model}
    for name, feature in stand_ins.items():
        if name in dropped:
            leaks[feature.name] = dropped[name]
        elif column := next((column for column in feature.columns if column in dropped), None):
            leaks[feature.name] = f"it uses {column}: {dropped[column]}"

    giveaways = {giveaway.column: giveaway for giveaway in found if giveaway.column not in stand_ins}
    for name, why in leaks.items():
        giveaways.setdefault(name, Giveaway(name, why, reaches_model=False))
    kept = {f.name: f for f in built_in if dropped.keys().isdisjoint(f.columns) and not settings.only_formulas}
    kept |= {feature.name: feature for feature in own if feature.name not in leaks}  # a namesake is replaced
    features = list(kept.values())
    x = feature_matrix(features, data)[rows]
    varies = np.fmin.reduce(x, axis=0) < np.fmax.reduce(x, axis=0)
    unused = {name: f"it reveals the answer ({why})" for name, why in leaks.items()}
    for feature, keep in zip(features, varies, strict=True):
        if feature.is_users and not keep:
            unused[feature.name] = "it is the same, or missing, in every run"
    in_use = tuple(feature for feature, keep in zip(features, varies, strict=True) if keep)
    return ChosenFeatures(in_use, np.ascontiguousarray(x[:, varies]), tuple(giveaways.values()), tuple(unused.items()))


def wanted_target(settings: DataSettings) -> str | None:
    """The target that the settings ask for, with a formula's name replaced by its definition."""
    return next((one.text for one in parse_all(settings.formulas) if one.name == settings.target), settings.target)


def own_features(data: Measurements, target: Target, settings: DataSettings, rows: Ints) -> list[Feature]:
    """The features that the user defined, but for a formula that is the target."""
    if settings.only_formulas and not (settings.formulas or settings.functions):
        cause = "Only formulas are to be used as features, but there are none."
        raise PerfkitError(cause, "Give a formula, or keep the built-in features.", option="formulas")
    configuration = set(with_role(data.columns, *CONFIGURATION))
    features = []
    for written in parse_all(settings.formulas):
        formula = bound(written, data)
        is_config = configuration.issuperset(formula.columns)
        if f"{formula.name} = {formula.expression}" != target.name:
            features.append(Feature(formula.name, formula.columns[0], is_config=is_config, definition=formula.text))
    for function in settings.functions:
        for feature in features_from(function, data, rows):
            is_config = bool(feature.columns) and configuration.issuperset(feature.columns)
            features.append(replace(feature, is_config=is_config))
    names = [feature.name for feature in features]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise PerfkitError(f"Two of your features are named {listing(twice)}.", "Rename one.", option="formulas")
    return features


def _reads_the_answer(feature: Feature, data: Measurements, target: Target) -> str | None:
    """Why a user's feature gives the target away by the columns that it uses, or None."""
    roles = {column.name: column.role for column in data.columns}
    for column in feature.columns:
        if column in target.hidden_columns(data):
            return f"it uses {column}, which is what is being predicted"
        is_time = roles[column] in TIME_ROLES and roles[column] is not Role.CYCLES
        is_time |= roles[column] in (Role.IGNORED, Role.OUTCOME) and meaning(column).is_time
        if is_time and Clue.TIMES in target.may_not_see:
            return f"it uses {column}, which is a time"
    return None


def _with_stand_ins(data: Measurements, stand_ins: dict[str, Feature]) -> Measurements:
    if not stand_ins:
        return data
    used = {name for feature in stand_ins.values() for name in feature.columns if name in data.numbers}
    columns = [_unsettled(column) if column.name in used else column for column in data.columns]
    columns += [Column(name, Role.METRIC, "a formula") for name in stand_ins]
    numbers = data.numbers.assign(**{name: feature.values(data) for name, feature in stand_ins.items()})
    return replace(data, columns=tuple(columns), numbers=numbers)


def _unsettled(column: Column) -> Column:
    """The column as the check for give-aways must see it: one that is ignored counts again if a formula uses it."""
    return replace(column, chosen=False) if column.role is Role.IGNORED else column
