"""Run tasks on this thread, worker processes or Dask, and remember their results."""
