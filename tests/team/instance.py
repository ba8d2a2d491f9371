"""A whole team instance: nginx with the shipped configuration, a real OIDC provider and perfkit."""

from contextlib import ExitStack, contextmanager

from perfkit.storage import Store
from tests.servers import free_port, server
from tests.team.parts import nginx, oidc_provider, sign_in_file

ADA, BOB, EVE, ADMIN = "ada@example.org", "bob@example.com", "eve@example.com", "admin@example.org"


class Team:
    def __init__(self, folder, running):
        port, self._upstream, self._provider_port = free_port(), free_port(), free_port()
        self.url = f"https://127.0.0.1:{port}/perfkit"
        self.direct = f"http://127.0.0.1:{self._upstream}/perfkit"
        self.store, self.deny_file = Store(folder / "store"), folder / "deny.txt"
        self._provider, self._server = running.enter_context(ExitStack()), running.enter_context(ExitStack())
        running.enter_context(nginx(port, self._upstream))
        self.file = sign_in_file(folder, self.url, self._start_provider(), ["example.org", BOB], admins=[ADMIN])
        self.restart()

    def _start_provider(self):
        return self._provider.enter_context(oidc_provider(self.url, self._provider_port))

    def restart(self):
        self._server.close()
        perfkit = server("--sign-in", self.file, "--jobs", 1, data_dir=self.store.folder, port=self._upstream)
        self.process = self._server.enter_context(perfkit)

    @contextmanager
    def provider_down(self):
        self._provider.close()
        try:
            yield
        finally:
            self._start_provider()

    @contextmanager
    def restarted_with(self, old, new):
        """Within the block, the server runs with this change to its sign-in file."""
        usual = self.file.read_text()
        assert old in usual
        self.file.write_text(usual.replace(old, new))
        try:
            self.restart()
            yield
        finally:
            self.file.write_text(usual)
            self.restart()


def status(visitor, url, **options):
    return visitor.page.request.get(url, max_redirects=0, **options).status
