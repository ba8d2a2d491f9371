"""What a recipe is made of. Only plain values: every layer can read one, and none can change it."""

from collections.abc import Mapping
from dataclasses import dataclass

Value = str | bool | int | float


@dataclass(frozen=True)
class Part:
    """One member of a model."""

    kind: str  # the name of a file's ModelKind in models/kinds
    most_rows: int | None = None  # a larger training set is thinned, evenly over its applications
    on_configuration: bool = False  # learn what the median of the run's configuration leaves over
    short: bool = False  # a net stops after NetRules.short_iterations, and trees follow Recipe.short_trees
    in_order: bool = False  # sort the runs and features by their values first, so that the table's order cannot matter


@dataclass(frozen=True)
class NetRules:
    max_iterations: int
    tolerance: float
    short_iterations: int  # of lbfgs
    short_epochs: int  # of every other solver
    validation_share: float  # of the training applications, set aside for early stopping


@dataclass(frozen=True)
class TreeRules:
    trees: int
    most_features_per_split: int
    rows_per_leaf_up_to: int  # beyond this many runs, leaves hold several, so that trees stop growing with the table


@dataclass(frozen=True)
class SvrRules:
    c: float
    epsilon: float
    gamma: float  # divided by the number of inputs
    quick: bool = False  # NumPy works out the kernel, and the solver stops at a tolerance far below epsilon


@dataclass(frozen=True)
class WeighingRules:
    """How a blend's members are rehearsed. A rehearsal is a lighter fit, with one net."""

    blocks: int  # of training applications, each left out in turn
    rows: int  # that are predicted, in all
    share_of_rows: float  # of a part's most_rows
    trees: TreeRules


@dataclass(frozen=True)
class FeatureRules:
    ratios: Mapping[str, tuple[str, str]]  # name -> the quantities above and below the line
    typical: float  # rescaling puts a feature's median here before log1p


@dataclass(frozen=True)
class GiveawayRules:
    r2: float  # against the log target, of what the configuration leaves unexplained
    spare_rows: int  # beyond the terms fitted; with fewer, a perfect fit can be luck
    enough_apps: int  # likewise for a fit that holds only between applications
    sample: int  # a longer table is thinned to about this many runs


@dataclass(frozen=True, eq=False)
class Recipe:
    """The constants that decide a score and that no setting changes. A released recipe is never edited."""

    number: int
    presets: Mapping[str, Mapping[str, Value]]  # name -> a value for every model setting
    models: Mapping[str, tuple[Part, ...]]  # a kind that is not listed is one member of that kind, on every row
    net: NetRules
    trees: TreeRules
    svr: SvrRules
    ridge_alpha: float
    features: FeatureRules
    giveaways: GiveawayRules
    most_impossible: float  # beyond this share of runs the fault is the table's, and dropping rows would hide it
    families: tuple[str, ...] | None = None  # those that Compare tries; None is every one
    folds_by_name: bool = False  # very many applications are dealt into folds by name, not as the table lists them
    short_trees: TreeRules | None = None
    weighing: WeighingRules | None = None  # without it, a blend is the plain mean of its members

    def parts(self, kind: str) -> tuple[Part, ...]:
        return self.models.get(kind, (Part(kind),))
