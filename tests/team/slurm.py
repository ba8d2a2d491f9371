"""A stand-in for Slurm. Its commands only keep a queue of job scripts in a folder; the test starts each job itself."""

import os
from contextlib import contextmanager

from tests.servers import ROOT, running, wait_until

COMMANDS = {
    "sbatch": 'cp "$1" new-$$ && mv new-$$ queue/$$ && echo "Submitted batch job $$"',
    "scancel": 'rm -f "queue/$1"',
    "squeue": "if [ -e down ]; then touch asked; exit 1; fi; ls queue",
}
# A worker's lifetime starts after its preloads. On a busy machine these imports would use most of a short one.
WORKERS = {
    "PYTHONPATH": ROOT,
    "DASK_DISTRIBUTED__WORKER__PRELOAD": ["perfkit.engine.score", "sklearn.linear_model", "tests.engine.compute.tasks"],
}


class Slurm:
    def __init__(self, folder):
        self._folder = folder
        (folder / "queue").mkdir(parents=True)
        for name, text in COMMANDS.items():
            (folder / name).write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\n{text}\n')
            (folder / name).chmod(0o755)
        self.env = {"PATH": f"{folder}:{os.environ['PATH']}"}

    def next_job(self):
        """The script of the one job in the queue."""
        (script,) = wait_until(lambda: list((self._folder / "queue").iterdir()), "a job to be submitted")
        return script

    @contextmanager
    def running_next_job(self):
        script = self.next_job()
        with running(["bash", script], env=WORKERS) as job:
            yield job
        assert script.exists(), "the job was cancelled while it ran"
        script.unlink()

    def fail_once(self):
        """Return once `squeue` has been asked, and has failed."""
        (self._folder / "down").touch()
        wait_until((self._folder / "asked").exists, "a call of squeue")
        (self._folder / "down").unlink()
