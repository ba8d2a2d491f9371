"""The solvers. To add one, write a small class like AdamW, and name it here."""

from perfkit.models.net.solvers.adam import Adam, AdamW, AdEMAMix, BgeAdam, HnAdam
from perfkit.models.net.solvers.descent import Sgd
from perfkit.models.net.solvers.lbfgs import Lbfgs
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
