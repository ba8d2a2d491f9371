"""Items and usage as tables, for the Admin page and the command line."""

from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from perfkit.library.items import NOUNS, Item
from perfkit.library.quota import Usage, size_in_words
from perfkit.wording import count, listing


def day(when: float) -> str:
    return f"{datetime.fromtimestamp(when).astimezone():%Y-%m-%d}"


def item_table(items: Sequence[Item]) -> pd.DataFrame:
    lines = [
        (
            item.name,
            NOUNS[item.kind],
            item.owner,
            "" if item.kind == "analysis" else size_in_words(item.size),
            day(item.saved),
            day(item.deleted) if item.deleted else "",
            item.id,
        )
        for item in items
    ]
    return pd.DataFrame(lines, columns=["Name", "Kind", "Owner", "Size", "Saved", "In the bin since", "Id"])


def usage_table(users: Sequence[Usage]) -> pd.DataFrame:
    lines = [
        (one.owner, one.items, *map(size_in_words, (one.saved, one.bin, one.uploads, one.used, one.quota)))
        for one in users
    ]
    return pd.DataFrame(lines, columns=["User", "Items", "Saved", "Bin", "Unsaved uploads", "In all", "Quota"])


def usage_sentence(users: Sequence[Usage]) -> str:
    if not users:
        return "The store is empty."
    items, size = sum(one.items for one in users), sum(one.used for one in users)
    over = [one.owner for one in users if one.used > one.quota]
    return (
        f"The store holds {count(items, 'saved item')} and {size_in_words(size)} for {count(len(users), 'user')}. "
        f"{f'Over quota: {listing(over)}.' if over else 'Nobody is over quota.'}"
    )
