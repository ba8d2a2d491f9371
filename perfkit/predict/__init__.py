"""Fit on every application, save the model, and predict new runs with intervals."""

from perfkit.predict.model import Model
from perfkit.predict.predictions import Predictions

__all__ = ["Model", "Predictions"]
