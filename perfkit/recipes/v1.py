"""Recipe 1. Stored work depends on every value here: to change one, write a new recipe."""

from perfkit.recipes.recipe import FeatureRules, GiveawayRules, NetRules, Part, Recipe, SvrRules, TreeRules, Value

# This keeps time and memory level on large tables, where further runs of the same applications add little.
MOST_ROWS = 1500

_RECOMMENDED: dict[str, Value] = {
    "model": "blend",
    "log1p": True,
    "indicators": True,
    "solver": "lbfgs",
    "hidden": 8,
    "l2": 1.0,
    "seeds": 5,
    "early_stopping": False,
    "standardise": True,
    "rescale": True,
    "clip": True,
}
_TEXTBOOK: dict[str, Value] = {
    **_RECOMMENDED,
    "model": "net",
    "seeds": 10,
    "standardise": False,
    "rescale": False,
    "clip": False,
}
_NAIVE: dict[str, Value] = {
    **_TEXTBOOK,
    "log1p": False,
    "indicators": False,
    "solver": "adam",
    "hidden": 32,
    "l2": 1e-4,
    "seeds": 1,
}

RECIPE = Recipe(
    number=1,
    presets={"naive": _NAIVE, "textbook": _TEXTBOOK, "recommended": _RECOMMENDED},
    models={
        "blend": (
            Part("net", MOST_ROWS, short=True),
            Part("trees", MOST_ROWS),
            Part("svr", MOST_ROWS),
            Part("svr", MOST_ROWS, on_configuration=True),
        ),
        "svr": (Part("svr", MOST_ROWS),),
        "trees": (Part("trees", MOST_ROWS),),
    },
    net=NetRules(max_iterations=20000, tolerance=1e-4, short_iterations=150, short_epochs=500, validation_share=0.2),
    trees=TreeRules(trees=50, most_features_per_split=20, rows_per_leaf_up_to=300),
    # Four times the usual kernel width, because a new application is far from every training one.
    svr=SvrRules(c=3.0, epsilon=0.05, gamma=0.25),
    ridge_alpha=10.0,
    features=FeatureRules(
        ratios={
            "L1 data miss ratio": ("l1d_misses", "l1d_accesses"),
            "L1 instruction miss ratio": ("l1i_misses", "l1i_accesses"),
            "L2 miss ratio": ("l2_misses", "l2_accesses"),
            "L3 miss ratio": ("l3_misses", "l3_accesses"),
            "branch misprediction ratio": ("branch_misses", "branches"),
            "flops per memory access": ("flops", "l1d_accesses"),
        },
        # log1p is nearly a straight line below 1. With the typical value at 10, it is a logarithm for most runs.
        typical=10.0,
    ),
    giveaways=GiveawayRules(r2=0.995, spare_rows=10, enough_apps=10, sample=3000),
    most_impossible=0.2,
    families=("blend", "net", "ridge", "svr", "trees"),
)
