import os
import signal
import subprocess
import sys

import pytest

from perfkit.errors import PerfkitError
from perfkit.files import check_writable, write_atomically
from tests.servers import ROOT, on_small_disk

START = "import os, sys; from pathlib import Path; from perfkit.files import write_atomically as write\n"


def python(script, *args, prefix=(), **options):
    return subprocess.run([*prefix, sys.executable, "-c", START + script, *map(str, args)], cwd=ROOT, **options)


def test_a_link_and_the_permissions_are_kept(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(0o640)
    link.symlink_to(file)
    write_atomically(link, b"new")
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode & 0o777) == (True, b"new", 0o640)
    assert sorted(tmp_path.iterdir()) == [file, link]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_not_replaced(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")
    file.chmod(0o444)
    with pytest.raises(PerfkitError, match="Permission denied"):
        check_writable(file)
    with pytest.raises(PerfkitError, match="Permission denied"):
        write_atomically(file, b"new")
    assert file.read_bytes() == b"old"


def test_a_kill_leaves_the_old_file_and_nothing_that_would_be_read(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")
    done = python("os.fsync = lambda _: os.kill(os.getpid(), 9); write(Path(sys.argv[1]), b'new')", file)
    assert done.returncode == -signal.SIGKILL
    assert file.read_bytes() == b"old"
    assert [path for path in tmp_path.iterdir() if not path.name.startswith(".")] == [file]


def test_a_full_disk_leaves_the_old_file(tmp_path):
    script = """
file = Path(sys.argv[1], 'file')
write(file, b'old')
try:
    write(file, bytes(2 << 20))
except Exception as error:
    print(error.remedy, file.read_text(), os.listdir(sys.argv[1]))
"""
    done = python(script, tmp_path, prefix=on_small_disk(tmp_path, 1), capture_output=True, text=True)
    assert done.stdout == "Free some space, or choose another path. old ['file']\n"


def test_standard_output_may_be_a_pipe_or_a_file_that_is_added_to(tmp_path):
    script = "print('a'); write(Path('/dev/stdout'), b'b\\n'); print('c')"
    assert python(script, capture_output=True).stdout == b"a\nb\nc\n"
    log = tmp_path / "log"
    log.write_bytes(b"old\n")
    with log.open("ab") as stream:
        python(script, stdout=stream)
    assert log.read_bytes() == b"old\na\nb\nc\n"


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)
