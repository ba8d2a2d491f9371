"""The kinds of member. To add a model family, write a file like ridge.py, and list it here and in defaults.py.

Loading a model file imports all of them. So they import scikit-learn and SciPy, which are slow to load, only to fit.
"""

from collections.abc import Callable

from perfkit.models.kinds import additive, corrected, median, net, ridge, svr, trees
from perfkit.models.member import Member, MemberSpec
from perfkit.models.scaling import PlainEstimator

KINDS: dict[str, Callable[[MemberSpec], Member]] = {
    "net": net.member_for,
    "ridge": ridge.member_for,
    "svr": svr.member_for,
    "trees": trees.member_for,
    "additive": additive.member_for,
    "corrected": corrected.member_for,
    "median": median.member_for,
}

# The arrays that fitted members have in a model file, by their names there.
FORMS: dict[str, type[PlainEstimator]] = {
    form.NAME: form
    for form in (net.Nets, net.DeepNets, ridge.Linear, svr.Kernels, trees.Forest, additive.AdditiveCosts)
}
