"""A user's own scikit-learn estimator as a model. Settings hold only its name; estimator.py has the code behind it."""
