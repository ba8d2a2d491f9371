"""Uploads that release 1 stored keep their rows, applications and column names.

Their saved settings exclude runs by row number, and name applications and columns. So a correction that would change
any of those is held back for them, and a note says so. One that only mends a value, or marks a failed run, applies.
"""

# Release 1 did not know these events, so it left them their own names.
UNKNOWN_EVENTS = frozenset({"PM_RUN_CYC", "PM_RUN_INST_CMPL"})


def held_back(fault: str) -> str:
    """The note for a fault that stays. `fault` is a clause, such as "it is Nsight Compute output"."""
    return (
        f"This upload keeps the rows and names that release 1 read in it, although {fault}. "
        "Upload the files again to correct that."
    )
