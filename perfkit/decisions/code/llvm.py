"""LLVM's parser, in a child process: on damaged bitcode it aborts, crashes or asks for all the memory there is.

Run as a script, this file is that child. Nothing that it parses is compiled or run.
"""

import json
import re
import signal
import subprocess
import sys
from contextlib import suppress

MOST_SECONDS = 60  # for one file
MOST_MEMORY = 2 << 30
BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")  # bare, and in Apple's wrapper


class Parser:
    """One child serves any number of files, and is replaced when a file has killed it."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def text_of(self, content: bytes) -> str:
        """The module, given as text or bitcode, as LLVM prints it. Raises ValueError, saying what is wrong."""
        if self._child is None:
            command = [sys.executable, "-P", __file__]
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        try:
            self._child.stdin.write(b"%d\n" % len(content) + content)
            self._child.stdin.flush()
            reply = json.loads(self._child.stdout.readline())
        except (OSError, ValueError):
            self.close()
            raise ValueError("it is damaged or too large, and LLVM gave up on it") from None
        if "error" in reply:
            raise ValueError(_in_one_line(reply["error"]))
        return str(reply["text"])

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
            with suppress(OSError), self._child:  # closes the pipes, and waits
                self._child = None


def _in_one_line(message: str) -> str:
    located = re.search(r":(\d+):\d+: error: (.*)", message)
    if located:
        return f"line {located[1]}: {located[2][:200]}"
    return " ".join(message.split())[:200]


def _parse(content: bytes) -> str:
    from llvmlite import binding

    context = binding.create_context()  # in a shared one, a type would be renamed after an earlier file's
    if content.startswith(BITCODE):
        module = binding.parse_bitcode(content, context)
    elif b"\0" in content:  # LLVM would stop there, and report no fault
        raise ValueError("it is neither bitcode nor text")
    else:
        module = binding.parse_assembly(content.decode("utf-8-sig"), context)
    with context, module:
        module.verify()
        return str(module)


def _serve() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # the user's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    alarm = getattr(signal, "alarm", lambda seconds: 0)  # Windows has none
    while size := sys.stdin.buffer.readline():
        content = sys.stdin.buffer.read(int(size))
        alarm(MOST_SECONDS)
        try:
            reply = {"text": _parse(content)}
        except (RuntimeError, ValueError) as error:
            reply = {"error": str(error)}
        alarm(0)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve()
