"""Small nets, trained many at a time in NumPy."""

from perfkit.models.net.checkpoint import Checkpoints, State
from perfkit.models.net.layout import initial_net
from perfkit.models.net.monitors import Epoch, EpochLog
from perfkit.models.net.solvers import SOLVERS
from perfkit.models.net.stack import Monitor
from perfkit.models.net.trainer import train
from perfkit.models.net.types import Net, NetSpec, Problem, StopReason

__all__ = [
    "SOLVERS",
    "Checkpoints",
    "Epoch",
    "EpochLog",
    "Monitor",
    "Net",
    "NetSpec",
    "Problem",
    "State",
    "StopReason",
    "initial_net",
    "train",
]
