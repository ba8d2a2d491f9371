"""Run tasks on this thread, worker processes or Dask, and remember their results."""

from perfkit.engine.compute.backend import Call, Tick, Work
from perfkit.engine.compute.cache import Cache, MemoryCache
from perfkit.engine.compute.runner import Progress, Runner, default_jobs

__all__ = ["Cache", "Call", "MemoryCache", "Progress", "Runner", "Tick", "Work", "default_jobs"]
