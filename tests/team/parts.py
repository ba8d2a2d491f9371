"""The other programs of a team instance, each on loopback: nginx, an OIDC provider and Dask."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.servers import ROOT, free_port, running, wait_until

DEPLOY = ROOT / "deploy"
DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def dask_worker(address):
    return running([*DASK, "worker", address, *LOOPBACK, "--nthreads", 1, "--no-nanny"], env={"PYTHONPATH": ROOT})


@contextmanager
def dask_cluster(workers, port=None):
    """Yield the scheduler's process, with its `.address`."""
    port = port or free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        scheduler = stack.enter_context(running([*DASK, "scheduler", *LOOPBACK, "--port", port], port=port))
        for _ in range(workers):
            stack.enter_context(dask_worker(address))
        wait_until(lambda: scheduler.output().count("Register worker") >= workers, "the Dask workers")
        scheduler.address = address
        yield scheduler


@contextmanager
def oidc_provider(public_url, port=None):
    """Yield the address of npm's oidc-provider, with perfkit registered. See provider/provider.js for its accounts."""
    folder = ROOT / "tests" / "team" / "provider"
    if not (folder / "node_modules").is_dir():
        raise RuntimeError("The OIDC provider is not installed: run `make test-team`")
    port = port or free_port()
    with running(["node", folder / "provider.js", port, f"{public_url}/oauth2callback"], port=port):
        yield f"http://127.0.0.1:{port}"


def sign_in_file(folder, public_url, provider, allow, **settings):
    """The shipped sign-in.toml, filled in, with an empty deny.txt beside it."""
    text = (DEPLOY / "sign-in.toml").read_text()
    (folder / "deny.txt").touch()
    for key, value in {
        "redirect_uri": f"{public_url}/oauth2callback",
        "cookie_secret": secrets.token_hex(32),
        "client_secret": "secret",
        "server_metadata_url": f"{provider}/.well-known/openid-configuration",
        "allow": allow,
        "deny_file": str(folder / "deny.txt"),
        **settings,
    }.items():
        text, found = re.subn(rf"(?m)^{key} = .*$", f"{key} = {json.dumps(value)}", text)
        assert found == 1, key
    (folder / "sign-in.toml").write_text(text)
    return folder / "sign-in.toml"


@contextmanager
def nginx(port, upstream_port):
    """The shipped configuration with its ports and certificate changed, in a site that has rules of its own."""
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    if program is None:
        raise RuntimeError("nginx is not installed")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # under root, nginx's workers run as nobody
        make_certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out certificate"
        subprocess.run(make_certificate.split(), cwd=folder, check=True, capture_output=True)
        site = (DEPLOY / "nginx.conf").read_text()
        for shipped, ours in {
            "listen 443": f"listen 127.0.0.1:{port}",
            "ssl_protocols": r"add_header X-Site kept; location ~* \.(js|css)$ { return 404; } ssl_protocols",
            "127.0.0.1:8501": f"127.0.0.1:{upstream_port}",
            "/etc/ssl/certs/perfkit.pem": f"{folder}/certificate",
            "/etc/ssl/private/perfkit.key": f"{folder}/key",
        }.items():
            assert shipped in site, shipped
            site = site.replace(shipped, ours)
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
        )
        with running([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port=port):
            yield
