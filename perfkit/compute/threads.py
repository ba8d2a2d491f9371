"""What a task can count on, wherever it runs."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

# For libraries that are not loaded yet.
ONE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


_lock = threading.Lock()
_inside = 0
_blas_before: dict[str, tuple[Any, int]] = {}


@lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> list[Any]:
    """Finding the loaded libraries takes milliseconds, and only an import can change the answer."""
    return list(ThreadpoolController().lib_controllers)


def _set_threads(library: Any, threads: int) -> None:
    """Recent threadpoolctl silently ignores all but the first thread to limit OpenBLAS. Here `_lock` keeps order."""
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(threads)
    release(force=True)


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread: the matrices are small, and every back end then sums in the same order.

    BLAS has one setting for the process, so the last thread to leave restores it. OpenMP has one for each thread.
    """
    global _inside
    openmp_before = []
    with _lock:
        for library in _libraries(len(sys.modules)):
            threads = library.num_threads
            if threads == 1:
                continue
            if library.user_api == "openmp":
                openmp_before.append((library, threads))
            else:
                _blas_before.setdefault(library.filepath, (library, threads))
            _set_threads(library, 1)
        _inside += 1
    try:
        yield
    finally:
        with _lock:
            _inside -= 1
            restore = openmp_before
            if not _inside:
                restore += _blas_before.values()
                _blas_before.clear()
            for library, threads in restore:
                _set_threads(library, threads)
