"""What every session of one server shares: its store, its runner, its jobs and its rules for signing in."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from perfkit.engine.compute import MemoryCache, Runner, default_jobs
from perfkit.engine.compute.backend import one_thread
from perfkit.engine.compute.cache import DiskCaches
from perfkit.engine.compute.jobs import Jobs
from perfkit.errors import PerfkitError
from perfkit.log import LOG, error_named, start_log
from perfkit.runs.examples.measured import ExampleCache
from perfkit.storage import EVERYONE, Store
from perfkit.storage.files import Files
from perfkit.storage.items import LOCAL_USER
from perfkit.storage.uploads import migrate_uploads
from perfkit.web.server import provider
from perfkit.web.server.fold_cache import FoldCache, disk_caches, this_build
from perfkit.web.server.instance import Instance, SignIn, default_data_dir
from perfkit.web.server.secret import Secret, announcement, secret_of
from perfkit.web.server.sessions import Sessions

SWEEP_EVERY_S = 3600


@cache
def instance() -> Instance:
    return Instance.from_environment()


@cache
def store() -> Store:
    return Store(default_data_dir())


def examples() -> ExampleCache:
    return ExampleCache.from_environment(default_data_dir())


@cache
def runner() -> Runner:
    return Runner(instance().jobs or default_jobs(), instance().scheduler, isolate=True, cache=MemoryCache())


@cache
def folds_on_disk() -> DiskCaches:
    return disk_caches(default_data_dir(), instance().cache_mb)


def keeping_folds(given: Runner, dataset: str | None) -> Runner:
    """The runner, with finished folds also kept in the disk cache of the data set with this SHA-256."""
    if dataset is None or not instance().cache_mb:
        return given
    source = Files(store().folder).folder / dataset
    return given.caching_in(FoldCache(given.cache, folds_on_disk(), dataset, this_build(), source))


def forget_erased() -> None:
    """Let go of the tables in memory, and of open files of folds. Those that are still stored are read again."""
    st.cache_resource.clear()
    if instance().cache_mb:
        folds_on_disk().trim()


@cache
def jobs() -> Jobs:
    return Jobs(runner())


@cache
def sign_in() -> SignIn | None:
    """Read once: Streamlit reloads its secrets, and a file that goes missing must not open the door."""
    try:
        auth = st.secrets["auth"]
    except KeyError:
        return None
    except StreamlitSecretNotFoundError as error:
        if error.error_id == "no-secrets-found":
            return None
        raise
    return SignIn.from_secrets(auth, "secrets.toml")


@cache
def sessions() -> Sessions | None:
    """None where there is no sign-in."""
    rules = sign_in()
    return None if rules is None else Sessions(rules, store().folder)


def secret() -> Secret | None:
    """None where there is sign-in, or everyone is let in."""
    if sign_in() or instance().open_to_all:
        return None
    return secret_of(default_data_dir())


def path_prefix() -> str:
    """Empty, or such as "/perfkit"."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def user() -> str:
    """Who this session belongs to."""
    known = sessions()
    if known is None:
        return LOCAL_USER
    visitor = known.visitor(st.user.to_dict())
    if visitor.refusal is not None:
        raise PerfkitError("You are not signed in.", "Reload the page to sign in.")
    return visitor.owner


def log_error(event: str, error: BaseException) -> None:
    known = sessions()
    who = known.visitor(st.user.to_dict()).address if known else LOCAL_USER
    LOG.warning("%s user=%r error=%s", event, who, error_named(error))


def is_admin() -> bool:
    """Whether this session may manage everyone's items.

    With no sign-in, the one user of a private server may, and the visitors of a server that is open to all may not.
    """
    rules = sign_in()
    if rules is None:
        return not instance().open_to_all
    return user() in rules.admins  # a later holder of an admin's address has a number after it


def startup_dataset() -> str | None:
    """The id of the files given to `perfkit serve`."""
    return instance().startup_dataset


def startup_settings() -> str | None:
    """The settings that the options of `perfkit serve` amount to, as JSON."""
    return instance().startup_settings


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    start_log()
    if sessions():  # faulty rules stop the server here
        provider.ask_userinfo_too()
    import_module("perfkit.web.warm_up")
    jobs()  # made before there are sessions to race for it
    if instance().cache_mb:
        folds_on_disk()
        this_build()  # now, since the files on disk may be upgraded under a running server
    if not instance().is_announced and secret():  # under `streamlit run`
        port = st.get_option("server.port")
        sys.stderr.write(announcement(f"http://127.0.0.1:{port}{path_prefix()}", port, secret()) + "\n")
    sweeper = asyncio.create_task(_keep_sweeping())
    try:
        with one_thread():  # for the work that pages do themselves
            yield
    finally:
        sweeper.cancel()
        jobs().close()


async def _keep_sweeping() -> None:
    while True:
        await asyncio.to_thread(_sweep)
        await asyncio.sleep(SWEEP_EVERY_S)


def _sweep() -> None:
    try:
        store().sweep()
        if dataset_id := startup_dataset():
            store().describe(dataset_id, EVERYONE)  # so that it lasts as long as the server
        if known := sessions():
            known.sweep()
        migrate_uploads(store())
    except (PerfkitError, OSError) as error:
        LOG.warning("Expired uploads were not cleared. %s", error)
