"""What got slower or hungrier between two sets of measured runs. Nothing is fitted.

`sides` says which runs are compared and pairs them, `ratios` judges the pairs against their noise, `causes` says why,
`history` follows more than two versions, `uploads` joins two uploads, and `result`
puts it all into words.
"""

from perfkit.decisions.changes.result import Changes, find_changes
from perfkit.decisions.changes.sides import Sides, default_sides, sides_of, why_no_changes
from perfkit.decisions.changes.uploads import changes_in

__all__ = ["Changes", "Sides", "changes_in", "default_sides", "find_changes", "sides_of", "why_no_changes"]
