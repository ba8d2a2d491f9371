"""Experiments on how the net is trained: which solver, what happens during a fit, and what watching it costs."""
