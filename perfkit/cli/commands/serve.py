"""`perfkit serve`: check the operator's choices, then hand over to Streamlit."""

import errno
import os
import socket
import sys
import threading
import time
import tomllib
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import click

from perfkit.cli.commands.example import examples_from_option
from perfkit.cli.flags import data_dir_option
from perfkit.cli.options import read_files, runner_options, settings_options
from perfkit.cli.printing import note
from perfkit.engine.compute import Runner
from perfkit.engine.compute.backend import ONE_THREAD_ENVIRONMENT
from perfkit.errors import PerfkitError
from perfkit.loading import load_table
from perfkit.runs.examples.measured import ORIGIN_VARIABLE, check_origin
from perfkit.settings import Settings
from perfkit.storage import EVERYONE, Store
from perfkit.web.server.instance import DATA_DIR_VARIABLE, DEFAULT_CACHE_MB, Instance, SignIn, is_loopback
from perfkit.web.server.secret import Secret, announcement, secret_of
from perfkit.wording import is_web_address

DEFAULT_PORTS = range(8501, 8601)


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: the first free one from 8501]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@data_dir_option
@click.option(
    "--cache-size",
    metavar="MEGABYTES",
    type=click.IntRange(min=0),
    default=DEFAULT_CACHE_MB,
    show_default=True,
    help="The most that finished folds may take up in the data folder. 0 keeps none there.",
)
@click.option(
    "--sign-in",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Require sign-in, with the OIDC provider and the allow-list in this TOML file.",
)
@click.option("--no-sign-in", is_flag=True, help="Let in everyone who can reach the server, without its secret.")
@click.option("--public-url", metavar="URL", help="The address that users open, behind a proxy with no sign-in.")
@examples_from_option
@runner_options
@settings_options
def serve(
    files: tuple[Path, ...],
    host: str,
    port: int | None,
    no_browser: bool,
    data_dir: Path,
    cache_size: int,
    sign_in: Path | None,
    no_sign_in: bool,
    public_url: str | None,
    examples_from: str,
    runner: Runner,
    settings: Settings,
) -> None:
    """Open the app, with FILEs loaded if there are any."""
    public_url = _check_access(host, sign_in, no_sign_in, public_url)
    check_origin(examples_from)
    port = _free_port(host, port, may_move=public_url is None)
    store = Store(data_dir.resolve())
    dataset = _preload(files, settings, store)
    _check_scheduler(runner)
    os.environ.update(ONE_THREAD_ENVIRONMENT, **{DATA_DIR_VARIABLE: str(store.folder), ORIGIN_VARIABLE: examples_from})
    Instance(
        jobs=runner.jobs,
        scheduler=runner.scheduler,
        public_url=public_url,
        open_to_all=no_sign_in,
        is_announced=True,
        startup_dataset=dataset,
        startup_settings=settings.to_json() if dataset else None,
        cache_mb=cache_size,
    ).export()

    reach = "localhost" if host in ("0.0.0.0", "::") else host
    host_in_url = f"[{reach}]" if ":" in reach else reach  # an IPv6 address needs brackets
    url = public_url or f"http://{host_in_url}:{port}"
    browser = not no_browser and public_url is None and _has_desktop()
    secret = None
    if not (sign_in or no_sign_in):
        secret = secret_of(store.folder)
    threading.Thread(target=_announce, args=(reach, port, url, store.folder, browser, secret), daemon=True).start()
    _run_streamlit(_streamlit_flags(host, port, public_url, sign_in))


def _preload(files: Sequence[Path], settings: Settings, store: Store) -> str | None:
    """Files that hold no table are refused here. Anything subtler can be put right on the Data page."""
    if not files:
        only_an_estimator = settings.model.is_own and settings == Settings().with_options(model=settings.model.model)
        if settings != Settings() and not only_an_estimator:
            raise PerfkitError("Data and model options were given with no FILE.", "Name the runs that they are for.")
        return None
    sources = read_files(files)
    return store.add_upload(load_table(sources, settings).name, sources, EVERYONE)


def _check_scheduler(runner: Runner) -> None:
    """Only a warning: the library should stay open while the cluster is down."""
    try:
        runner.connect()
    except PerfkitError as error:
        note(f"Warning: {error.cause}\n{error.remedy}")
    runner.close()


def _check_access(host: str, sign_in: Path | None, no_sign_in: bool, public_url: str | None) -> str | None:
    """Refuse to expose the app by accident. Returns the address that users open, if it is not the one served."""
    if public_url is not None:
        if not is_web_address(public_url):
            raise PerfkitError(f"--public-url is {public_url}.", "Give a whole address: https://HOST/PREFIX")
        public_url = public_url.rstrip("/")
    if sign_in is None:
        for name in (host, urlsplit(public_url or "").hostname):
            if name is not None and not is_loopback(name) and not no_sign_in:
                raise PerfkitError(
                    f"A private server answers to this machine only, and {name} can be reached from others.",
                    "Use an ssh tunnel, require sign-in with --sign-in FILE, or let everyone in with --no-sign-in.",
                )
        return public_url
    if no_sign_in:
        raise PerfkitError("--sign-in and --no-sign-in contradict each other.", "Give one of them.")
    rules = _read_sign_in(sign_in)
    if public_url not in (None, rules.public_url):
        raise PerfkitError(
            f"--public-url is {public_url}, but the redirect_uri in {sign_in} is under {rules.public_url}.",
            "Leave out --public-url: with sign-in, the redirect_uri gives the address.",
        )
    return rules.public_url


def _read_sign_in(file: Path) -> SignIn:
    if file.suffix != ".toml":  # Streamlit reads no other
        raise PerfkitError(f"The name of {file} does not end in .toml.", "Rename it.")
    try:
        secrets = tomllib.loads(file.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise PerfkitError(f"{file} cannot be read as TOML: {error}.", "Correct it and start again.") from error
    rules = SignIn.from_secrets(secrets.get("auth"), str(file))
    if not (find_spec("authlib") and find_spec("httpx")):
        raise PerfkitError(
            "Sign-in needs Authlib and HTTPX, which are not both installed.",
            "Install perfkit with its sign-in extra, perfkit[signin].",
        )
    return rules


def _free_port(host: str, wanted: int | None, may_move: bool) -> int:
    """A port that someone asked for, or that a proxy points at, is never swapped for another."""
    ports: Sequence[int] = DEFAULT_PORTS
    if wanted:
        ports = [wanted]
    elif not may_move:
        ports = DEFAULT_PORTS[:1]
    for port in ports:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
                raise PerfkitError(
                    f"perfkit cannot listen on {host}, port {port}: {reason}.",
                    "Give an address of this machine with --host, and a port above 1023 with --port.",
                ) from error
        else:
            return port
    raise PerfkitError(
        f"Port {ports[0]} on {host} is in use, perhaps by another perfkit.",
        "Stop that program, or choose another port with --port.",
    )


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in the terminal."""
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _announce(host: str, port: int, url: str, data_dir: Path, browser: bool, secret: Secret | None = None) -> None:
    while True:
        try:
            socket.create_connection((host, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.1)
    note(f"{announcement(url, port, secret)}\nUploads and saved work are in {data_dir}\nPress Ctrl-C to stop.")
    if browser:
        webbrowser.open(secret.opener(url) if secret else url)


def _streamlit_flags(host: str, port: int, public_url: str | None, sign_in: Path | None) -> list[str]:
    options = {
        "server.address": host,
        "server.port": port,
        "server.baseUrlPath": urlsplit(public_url or "").path.strip("/"),
        "server.headless": True,  # no prompt for an email address
        "browser.gatherUsageStats": False,
        "server.fileWatcherType": "none",
        "logger.hideWelcomeMessage": True,  # to write it, Streamlit may ask the internet for this machine's address
        # Never the user's own secrets, which belong to other apps.
        "secrets.files": sign_in.resolve() if sign_in else _app_script().with_name("no-secrets.toml"),
    }
    if public_url:
        options["server.corsAllowedOrigins"] = "{0.scheme}://{0.netloc}".format(urlsplit(public_url))
    return [f"--{name}={value}" for name, value in options.items()]


def _app_script() -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    packaged = package / "_app" / "app.py"
    return packaged if packaged.is_file() else package.parent / "app.py"


def _run_streamlit(flags: Sequence[str]) -> None:
    from streamlit.web import cli  # slow to import, and no other command needs it

    with suppress(click.Abort):  # Ctrl-C is the normal way to stop
        cli.main(["run", str(_app_script()), *flags], prog_name="streamlit", standalone_mode=False)
