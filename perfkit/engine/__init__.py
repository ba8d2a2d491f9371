"""Folds, held-out predictions, baselines, paired tests and the verdict."""
