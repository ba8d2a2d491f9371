"""Processes for tests to kill. They are forks of one that has done the slow imports, so each starts at once."""

import multiprocessing

PROCESSES = multiprocessing.get_context("forkserver")
# A test run has one fork server, which reads this list only as it starts.
PROCESSES.set_forkserver_preload(["tests.storage.test_crashes", "tests.storage.test_migrations"])
