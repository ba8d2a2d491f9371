"""A real Slurm for tests: munged, slurmctld and a slurmd for each node, on loopback and in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from perfkit.files import write_atomically
from tests.servers import free_port, running, wait_until

PATH = f"{os.environ['PATH']}:/usr/sbin"
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
TmpFS={folder}/spool-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=1
PartitionName=compute Nodes=ALL Default=YES State=UP
"""
NODE = "NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs={cpus} RealMemory=64000\n"


class Slurm:
    """`env` is what a program needs in its environment to reach this Slurm. `folder` holds slurm.conf."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}
        self.controller = None  # `.output()` is slurmctld's log

    def run(self, *command, cwd=None, check=True):
        """Return the finished process, with its output as text."""
        words = [str(word) for word in command]
        done = subprocess.run(
            words, env=os.environ | self.env, cwd=cwd or self.folder, capture_output=True, text=True, timeout=300
        )
        assert not (check and done.returncode), f"{words}: {done.stdout}{done.stderr}"
        return done

    def jobs(self):
        """The numbers of the jobs that wait or run."""
        return self.run("squeue", "--noheader", "--format=%i").stdout.split()

    def wait(self, seconds=240):
        wait_until(lambda: not self.jobs() or time.sleep(0.5), "Slurm's queue to empty", seconds)

    @contextmanager
    def failing(self):
        """Slurm's commands fail at once inside this block, as they cannot read slurm.conf. The daemons go on."""
        path = self.folder / "slurm.conf"
        text = path.read_text()
        write_atomically(path, f"{text}NoSuchKey=1\n".encode())
        try:
            yield
        finally:
            write_atomically(path, text.encode())


@contextmanager
def real_slurm(lines=(), files=None, nodes=1, cpus=8):
    """Yield a Slurm whose partition `compute` has the idle nodes n1, n2 and so on. Skips without Slurm or root.

    `lines` are added to slurm.conf. `files` maps names to the texts of files beside it, such as job_submit.lua.
    """
    if os.geteuid() or not all(shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch")):
        pytest.skip("a real Slurm needs root, slurm-wlm and munge")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))  # short, for its sockets
        folder.chmod(0o755)
        slurm, names = Slurm(folder), [f"n{number + 1}" for number in range(nodes)]
        host = socket.gethostname().partition(".")[0]
        text = "".join(NODE.format(name=name, host=host, port=free_port(), cpus=cpus) for name in names)
        text += CONFIGURATION.format(host=host, port=free_port(), folder=folder)
        text += "".join(f"{line}\n" for line in lines)
        for name, content in {"slurm.conf": text, "cgroup.conf": "CgroupPlugin=cgroup/v1\n", **(files or {})}.items():
            (folder / name).write_text(content)
        for name in ("state", *(f"spool-{name}" for name in names)):
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(1024))

        def start(*command):
            return stack.enter_context(running(command, env=slurm.env, cwd=folder))

        def is_ready():
            assert all(daemon.poll() is None for daemon in daemons), "one of Slurm's daemons has ended"
            states = slurm.run("sinfo", "--noheader", "--Node", "--format=%t", check=False).stdout
            return states.split() == ["idle"] * nodes

        paths = {"key-file": "munge.key", "socket": "munge.sock", "pid-file": "munged.pid", "seed-file": "munge.seed"}
        start("munged", "--foreground", "--force", *(f"--{option}={folder / name}" for option, name in paths.items()))
        wait_until((folder / "munge.sock").exists, "munged")
        slurm.controller = start("slurmctld", "-D")
        daemons = [slurm.controller, *(start("slurmd", "-D", "-N", name) for name in names)]
        wait_until(is_ready, "Slurm's nodes")
        try:
            yield slurm
        finally:
            if jobs := slurm.jobs():  # a job's processes would outlive slurmd
                slurm.run("scancel", *jobs, check=False)
                slurm.wait(60)
