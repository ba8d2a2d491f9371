"""Hold BLAS and OpenMP to one thread: the matrices are small, and every back end then sums in the same order."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

# For libraries that are not loaded yet.
ONE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

_lock = threading.Lock()
_callers = 0
_blas_limit: Any = None


@contextmanager
def one_thread() -> Iterator[None]:
    """For any number of callers at once.

    OpenMP has a setting for each thread. BLAS has one for the whole process, so with a plain `threadpool_limits` the
    first caller to leave would lift the limit for the rest.
    """
    global _callers, _blas_limit
    import_module("scipy.linalg")  # it has a BLAS of its own, which would escape the limit if a fit loaded it
    libraries = _controller(len(sys.modules))
    with _lock:
        if not _callers:
            OpenBLASController.clear_controlling_thread(force=True)  # or else threadpoolctl may ignore this thread
            _blas_limit = libraries.select(user_api="blas").limit(limits=1)
        _callers += 1
    try:
        with libraries.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                OpenBLASController.clear_controlling_thread(force=True)
                _blas_limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread(force=True)


@lru_cache(maxsize=1)
def _controller(modules_imported: int) -> Any:
    """Finding the loaded libraries takes milliseconds, and only an import can change the answer."""
    return ThreadpoolController()
