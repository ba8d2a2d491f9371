"""The user's own features: formulas, which are stored like any setting, and Python functions, which never are."""
