"""The solvers. To add one, write a small file like adamw.py, and name it here."""

from perfkit.models.net.solvers.adam import Adam
from perfkit.models.net.solvers.adamw import AdamW
from perfkit.models.net.solvers.ademamix import AdEMAMix
from perfkit.models.net.solvers.bge_adam import BgeAdam
from perfkit.models.net.solvers.hn_adam import HnAdam
from perfkit.models.net.solvers.lbfgs import Lbfgs
from perfkit.models.net.solvers.sgd import Sgd
from perfkit.models.net.stack import Solver

SOLVERS: dict[str, type[Solver]] = {
    "lbfgs": Lbfgs,
    "adam": Adam,
    "sgd": Sgd,
    "adamw": AdamW,
    "ademamix": AdEMAMix,
    "hn-adam": HnAdam,
    "bge-adam": BgeAdam,
}
