"""Recipe 2. Stored work depends on every value here: to change one, write a new recipe.

It has recipe 1's presets and features. Its blend adds members that assume more, and weighs all of them by how they do
on training applications that they were not fitted on.
"""

from dataclasses import replace

from perfkit.recipes import v1
from perfkit.recipes.recipe import Part, TreeRules, WeighingRules

# Each configuration has a factor of its own to estimate, and this member takes little time on many rows.
_ADDITIVE = Part("additive", 2000, in_order=True)
# The blend has two forests, and averaging with the other members steadies them as more trees would.
_FOREST = TreeRules(trees=20, most_features_per_split=12, rows_per_leaf_up_to=300)

RECIPE = replace(
    v1.RECIPE,
    number=2,
    families=None,
    folds_by_name=True,
    models={
        # The slow members learn smooth shapes, which a few runs of each application settle.
        "blend": (
            Part("net", 300, short=True, in_order=True),
            Part("trees", 500, short=True, in_order=True),
            Part("svr", 500, in_order=True),
            _ADDITIVE,
            Part("corrected", 600, short=True, in_order=True),
            Part("usual", in_order=True),
        ),
        "additive": (_ADDITIVE,),
        "svr": (Part("svr", v1.MOST_ROWS, in_order=True),),
        "trees": (Part("trees", v1.MOST_ROWS, in_order=True),),
    },
    net=replace(v1.RECIPE.net, short_iterations=100),
    short_trees=_FOREST,
    svr=replace(v1.RECIPE.svr, quick=True),
    weighing=WeighingRules(blocks=4, rows=500, share_of_rows=0.4, trees=replace(_FOREST, trees=4)),
)
