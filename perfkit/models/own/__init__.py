"""A user's own scikit-learn estimator as a model. Settings hold only its name; `registry` has the code behind it."""
