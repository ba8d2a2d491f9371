"""A server's cache: every result in memory, and finished folds on disk as well, so that a restart refits nothing."""

import hashlib
import platform
from collections.abc import Hashable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import perfkit
from perfkit.decisions.predict.archive import arrays_of, entries_of, fold_arrays, fold_from, pack
from perfkit.engine.blend import FoldResult
from perfkit.engine.compute import Cache, MemoryCache
from perfkit.engine.compute.cache import DiskStore
from perfkit.models.own.estimator import may_be_stored

FILE = Path("cache", "folds.sqlite")
LIBRARIES = ("numpy", "scipy", "scikit-learn")


class FoldCache:
    """`build` stands for the code that fits. What another build stored is never found, and in time is pushed out."""

    def __init__(self, memory: Cache, disk: DiskStore, build: str) -> None:
        self._memory, self._disk, self._build = memory, disk, build

    def get(self, key: Hashable) -> Any | None:
        result = self._memory.get(key)
        if result is None and (result := self._stored(key)) is not None:
            self._memory.put(key, result)
        return result

    def put(self, key: Hashable, value: Any) -> None:
        self._memory.put(key, value)
        if isinstance(value, FoldResult) and may_be_stored(key):
            self._disk.put(self._name(key), pack(fold_arrays(value)))

    def _stored(self, key: Hashable) -> FoldResult | None:
        content = self._disk.get(self._name(key))
        if content is None:
            return None
        try:
            return fold_from(arrays_of(entries_of(content)))
        except ValueError:
            return None

    def _name(self, key: Hashable) -> str:
        return hashlib.sha256(repr((self._build, key)).encode()).hexdigest()


def server_cache(data_dir: Path, megabytes: int) -> Cache:
    if not megabytes:
        return MemoryCache()
    disk = DiskStore(data_dir / FILE, megabytes * 10**6)
    disk.trim()
    return FoldCache(MemoryCache(), disk, build_of(Path(perfkit.__file__).parent))


def build_of(package: Path) -> str:
    """The source counts as well as the release number, which two installs from git may share."""
    digest = hashlib.sha256(repr((perfkit.__version__, platform.machine(), *map(version, LIBRARIES))).encode())
    for file in sorted(package.rglob("*.py")):
        if file.is_file():  # not an editor's lock, which is a link to nothing
            digest.update(file.read_bytes())
    return digest.hexdigest()
