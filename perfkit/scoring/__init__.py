"""Folds, errors, paired tests and comparisons, on top of the one executor and the one cache."""
