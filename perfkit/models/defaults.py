"""The constants that decide a model's predictions and that no setting changes."""

from dataclasses import dataclass

# log1p is nearly a straight line below 1. With a feature's median rescaled to 10, it is a logarithm for most runs.
TYPICAL = 10.0

# This keeps time and memory level on large tables, where further runs of the same applications add little.
MOST_ROWS = 1500

NET_ITERATIONS = 20000
NET_TOLERANCE = 1e-4
SHORT_ITERATIONS = 50  # of lbfgs, for the net in a blend
SHORT_EPOCHS = 500  # of every other solver
VALIDATION_SHARE = 0.2  # of the training applications, set aside for early stopping

RIDGE_ALPHA = 10.0

SVR_C = 3.0
SVR_EPSILON = 0.05
SVR_TOLERANCE = 0.01
# Divided by the number of inputs. Four times the usual kernel width: a new application is far from every training one.
SVR_GAMMA = 0.25

ROWS_PER_LEAF_UP_TO = 300  # beyond this many runs, leaves hold several, so that trees stop growing with the table

# A blend's members are weighed by an inner cross-validation, on lighter copies with one net and fewer rows and trees.
INNER_FOLDS = 4
HALVES_FROM = 16  # training groups. Half of so many weigh the members as well, so two inner folds will do
INNER_TEST_ROWS = 500  # that are predicted, in all
INNER_SHARE_OF_ROWS = 0.4
INNER_TREES = 4
# The more inputs, the more one tree differs from the next, and a handful of them would make a forest look poor.
INPUTS_PER_TREE = 4
ENOUGH_TREES = 12  # for any number of inputs


@dataclass(frozen=True)
class Part:
    """One member of a model."""

    kind: str  # a key of KINDS
    most_rows: int | None = None  # a larger training set is thinned, evenly over its applications
    in_order: bool = True  # sort the runs and features by their values first, so that the table's order cannot matter
    short: bool = False  # a net stops after SHORT_ITERATIONS or SHORT_EPOCHS
    trees: int = 50
    most_features_per_split: int = 20
    base: "Part | None" = None  # the member whose remainder this one learns


# Each configuration has a factor of its own to estimate, and this member takes little time on many rows.
ADDITIVE = Part("additive", 2000)

TITLES = {
    "blend": "blend",
    "net": "net",
    "ridge": "ridge",
    "svr": "support vectors",
    "trees": "extra trees",
    "additive": "additive costs",
    "corrected": "additive costs corrected by extra trees",
    "median": "the per-configuration median",
}

# The model families, which are the values of the setting `model`, and each one's members.
PARTS = {
    # The slow members learn smooth shapes, which a few runs of each application settle. The forests are small,
    # because averaging with the other members steadies them as more trees would.
    "blend": (
        Part("net", 300, short=True),
        Part("trees", 600, trees=12, most_features_per_split=12),
        Part("svr", 500),
        ADDITIVE,
        Part("corrected", 600, trees=12, most_features_per_split=12, base=ADDITIVE),
        Part("median"),
    ),
    "net": (Part("net", in_order=False),),
    "ridge": (Part("ridge", in_order=False),),
    "svr": (Part("svr", MOST_ROWS),),
    "trees": (Part("trees", MOST_ROWS),),
    "additive": (ADDITIVE,),
}
