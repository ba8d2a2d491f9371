"""Who keeps how much, and whether the store is sound."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import streamlit as st

from perfkit.charts.basic import bars
from perfkit.library import EVERYONE, integrity, listings
from perfkit.library.admin import Admin
from perfkit.library.quota import Usage
from perfkit.library.rows import BIN_DAYS
from perfkit.server import resources
from perfkit.ui.pages.admin import one_user
from perfkit.ui.pages.library import changes
from perfkit.ui.widgets import choices, parts, text

MOST_BARS = 12
METHOD = f"""
A **transfer** changes only who may edit and delete an item: its links keep working. A **deleted** item waits in its
owner's bin for {BIN_DAYS} days.

A **quota** covers a user's saved files, bin and unsaved uploads, with equal files counted once. Beyond it new files
are refused, and what is there still opens. Admins see the size of unsaved uploads, but not their names or contents.

`perfkit library` does the same from the command line.
"""


def show() -> None:
    admin = Admin(resources.store().folder, resources.user())
    users = admin.usage()
    text.lead(listings.usage_sentence(users))
    with changes.reported():
        if users:
            _usage(users)
        choices.lazy_tabs(
            "admin-tab",
            {
                "One user": lambda: one_user.show(admin, users),
                "Default quota": lambda: one_user.quota_form(admin, EVERYONE, admin.default_quota()),
                "Check the store": _check,
            },
        )


def _usage(users: Sequence[Usage]) -> None:
    largest = users[:MOST_BARS]
    if len(largest) > 1:
        chart = bars([one.owner for one in largest], [one.used / 1e6 for one in largest], "Space used (MB)")
        title = f"The {MOST_BARS} largest of {len(users):,} users" if len(users) > MOST_BARS else None
        parts.chart(chart, title, simulated=False)
    parts.table(listings.usage_table(users))


def _check() -> None:
    text.body("Reads every stored file and compares it with its SHA-256, and has SQLite check the database.")
    if not st.button("Check now", type="primary"):
        return
    with st.spinner("Checking…"):
        found = integrity.check(resources.store().folder)
    text.callout(found.sentence, *found.database, tone="good" if found.ok else "bad")
    if found.damaged:
        parts.table(pd.DataFrame([asdict(one) for one in found.damaged]).rename(columns=str.capitalize))
