"""The names that release 1 gave to a run folder's finished folds, so that a fit it began loses none of them.

It hashed the repr of its own classes, which is spelt out here. Recipe 1 fits exactly as that release did.
"""

import hashlib

from perfkit.models.kinds.net import NetMember
from perfkit.models.member import Member
from perfkit.models.scaling import ScaledMember


def fold_name(samples_key: str, member: Member, fold_key: str) -> str | None:
    """For a member of recipe 1. None for a kind that release 1 did not have."""
    if not isinstance(member, NetMember | ScaledMember):
        return None
    preparation, steps = member.preparation, member.preparation.steps
    net = "net=None, seeds=1, early_stopping=False"
    if isinstance(member, NetMember):
        spec = member.net
        net = (
            f"net=NetSpec(hidden={spec.hidden}, activation={spec.activation!r}, solver={spec.solver!r}, l2={spec.l2}, "
            f"max_iter={spec.max_iter}, tol={spec.tol}), seeds={member.seeds}, early_stopping={member.early_stopping}"
        )
    described = (
        f"Member(kind={member.key[0]!r}, steps=Steps(log1p={steps.log1p}, rescale={steps.rescale}, "
        f"indicators={steps.indicators}, clip={steps.clip}), standardise={preparation.standardise}, "
        f"on_configuration={preparation.on_configuration}, most_rows={preparation.most_rows}, {net})"
    )
    key = f"('1.0.0', ({samples_key!r}, {described}, {fold_key!r}, False))"
    return hashlib.sha256(key.encode()).hexdigest()[:32]
