"""Importing this loads all that a fold needs, which the model families otherwise load at their first fit."""

import scipy.optimize  # noqa: F401
import sklearn.linear_model
import sklearn.svm
import sklearn.tree  # noqa: F401

import perfkit.engine.blend
import perfkit.engine.cross_validation  # noqa: F401
