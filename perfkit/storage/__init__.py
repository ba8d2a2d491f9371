"""Saved work: a SQLite database and content-addressed files in one folder."""

from perfkit.storage.items import EVERYONE, Dataset, DatasetInfo, Item, SavedAnalysis, SavedScores, Shape
from perfkit.storage.store import Store

__all__ = ["EVERYONE", "Dataset", "DatasetInfo", "Item", "SavedAnalysis", "SavedScores", "Shape", "Store"]
