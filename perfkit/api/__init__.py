"""The public functions. Each takes runs, and the same choices as the command line."""

from perfkit.api.scoring import compare, diagnose, fit, score
from perfkit.api.sweeps import tune
from perfkit.predict import Model
from perfkit.settings import Settings

__all__ = ["Model", "Settings", "compare", "diagnose", "fit", "score", "tune"]
