"""One module for each check, and the list of them."""

from dataclasses import replace

from perfkit.diagnostics.checks import (
    agreement,
    failures,
    fold_size,
    giveaways,
    independence,
    missing,
    physics,
    protocol,
    reach,
    settings_applied,
    skew,
    target_scale,
)
from perfkit.diagnostics.checks.finding import Case, Check, Finding

CHECKS = {
    check.code: check
    for check in (
        target_scale.CHECK,
        skew.CHECK,
        missing.CHECK,
        fold_size.CHECK,
        protocol.CHECK,
        physics.CHECK,
        giveaways.CHECK,
        settings_applied.CHECK,
        agreement.CHECK,
        independence.CHECK,
        reach.CHECK,
        failures.CHECK,
    )
}

__all__ = ["CHECKS", "Case", "Check", "Finding", "run_check"]


def run_check(code: str, case: Case) -> Finding:
    check = CHECKS[code]
    return replace(check.run(case), code=check.code, title=check.title)
