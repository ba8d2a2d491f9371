"""Run tasks on this thread, worker processes or Dask, and remember their results."""

from perfkit.compute.cache import Cache, MemoryCache
from perfkit.compute.runner import Progress, Runner, default_jobs
from perfkit.compute.task import Call, Task, Tick

__all__ = ["Cache", "Call", "MemoryCache", "Progress", "Runner", "Task", "Tick", "default_jobs"]
