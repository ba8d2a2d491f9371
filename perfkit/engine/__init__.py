"""The one way in which every question is scored.

A `Task` and a `Learner` (task.py) go into `cross_validate` (cross_validation.py). What was held out goes to `judge`
(verdict.py) beside the task's baselines, and gives the intervals (intervals.py). score.py is the task of a table's
runs, and blend.py its learner. compute/ runs and caches the fits.
"""
