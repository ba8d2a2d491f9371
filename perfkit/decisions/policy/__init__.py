"""A clock or a power cap for each application, and what the centre would save. See docs/energy.md."""

from perfkit.decisions.policy.estimates import Estimates, estimate
from perfkit.decisions.policy.job_mix import JobMix, read_use
from perfkit.decisions.policy.result import USUAL_LIMIT, Policy, Terms, make_policy
from perfkit.decisions.policy.sweep import read_sweep, why_no_policy

__all__ = [
    "USUAL_LIMIT",
    "Estimates",
    "JobMix",
    "Policy",
    "Terms",
    "estimate",
    "make_policy",
    "read_sweep",
    "read_use",
    "why_no_policy",
]
