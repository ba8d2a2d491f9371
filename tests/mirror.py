"""A mirror of the measured examples on loopback. No test may download from anywhere else."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

NO_DOWNLOADS = {"PERFKIT_EXAMPLES_FROM": "off"}


def loopback_only(fetch):
    def guarded(address, most_bytes):
        assert urlsplit(address).hostname == "127.0.0.1", f"a test tried to download {address}"
        return fetch(address, most_bytes)

    return guarded


class _Handler(SimpleHTTPRequestHandler):
    def log_request(self, *status):
        self.server.asked.append(self.path)

    def log_message(self, *message):
        pass


@contextmanager
def mirror(folder):
    """Yield a server of that folder, with its address as `.url` and the paths that it was asked for as `.asked`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
