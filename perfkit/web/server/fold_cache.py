"""A server's cache: every result in memory, and finished folds on disk as well, so that a restart refits nothing."""

import hashlib
import platform
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import perfkit
from perfkit.decisions.forecasting.method import CurveFit
from perfkit.decisions.predict.archive import arrays_of, entries_of, fold_arrays, fold_from, pack
from perfkit.engine.blend import FoldResult
from perfkit.engine.compute import Cache
from perfkit.engine.compute.cache import DiskCaches
from perfkit.models.own.estimator import may_be_stored
from perfkit.storage.files import FOLDS

LIBRARIES = ("numpy", "scipy", "scikit-learn")


@dataclass(frozen=True)
class FoldCache:
    """One data set's view of the server's memory and disk."""

    memory: Cache
    disk: DiskCaches
    dataset: str  # the SHA-256 of its files
    build: str  # stands for the code that fits. What another build stored is never found, and in time is pushed out
    source: Path  # the data set's stored file. A job that outlives it must not bring its folds back

    def get(self, key: Hashable) -> Any | None:
        result = self.memory.get(key)
        if result is None and (result := self._stored(key)) is not None:
            self.memory.put(key, result)
        return result

    def put(self, key: Hashable, value: Any) -> None:
        self.memory.put(key, value)
        if not may_be_stored(key) or not self.source.exists():
            return
        if isinstance(value, FoldResult):
            self.disk.put(self.dataset, self._name(key), pack(fold_arrays(value)))
        elif isinstance(value, CurveFit):
            self.disk.put(self.dataset, self._name(key), pack(value.arrays()))

    def _stored(self, key: Hashable) -> FoldResult | CurveFit | None:
        content = self.disk.get(self.dataset, self._name(key))
        if content is None:
            return None
        try:
            arrays = arrays_of(entries_of(content))
            return fold_from(arrays) or CurveFit.of(arrays)
        except ValueError:
            return None

    def _name(self, key: Hashable) -> str:
        return hashlib.sha256(repr((self.build, key)).encode()).hexdigest()


def disk_caches(data_dir: Path, megabytes: int) -> DiskCaches:
    disk = DiskCaches(data_dir / FOLDS, megabytes * 10**6)
    with suppress(OSError):
        disk.delete("folds")  # release 2 kept every data set's folds in this one file
    disk.trim()
    return disk


@cache
def this_build() -> str:
    return build_of(Path(perfkit.__file__).parent)


def build_of(package: Path) -> str:
    """A digest of the release, its libraries and its source, since two installs from git may share a number."""
    digest = hashlib.sha256(repr((perfkit.__version__, platform.machine(), *map(version, LIBRARIES))).encode())
    for file in sorted(package.rglob("*.py")):
        if file.is_file():  # not an editor's lock, which is a link to nothing
            digest.update(file.read_bytes())
    return digest.hexdigest()
