"""Run perfkit, which is killed just before its Nth file is put in place. Run as a module, with `N ARGS...`."""

import itertools
import os
import signal
import sys

from perfkit.cli import main
from perfkit.decisions.predict import run_folder

if __name__ == "__main__":
    writes, fatal = itertools.count(1), int(sys.argv[1])

    def die_when_due(event, arguments):
        if event == "os.rename" and str(arguments[0]).endswith(".partial") and next(writes) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    run_folder.CHECKPOINT_SECONDS = 0.0
    sys.addaudithook(die_when_due)
    main(sys.argv[2:])
