"""Fit on every application, save the model, and predict new runs with intervals."""

from perfkit.decisions.predict.model import Model
from perfkit.decisions.predict.predictions import Predictions

__all__ = ["Model", "Predictions"]
