"""Fixtures for tests against the real daemon. $XRAYD names the program."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import SHARED, Daemon, FaultyDaemon
from toy import Geometry, toy_gdml


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """One daemon with the default settings, shared by the tests that only upload and ask."""
    running = Daemon(tmp_path_factory.mktemp("daemon"))
    yield running
    running.stop()


@pytest.fixture
def start_daemon(tmp_path):
    """Starts daemons of a test's own: start_daemon("--flag", value, data_dir=...)."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(*flags, kind=Daemon, **options):
            running = kind(tmp_path / f"daemon{next(numbers)}", *flags, **options)
            stack.callback(running.stop)
            return running

        yield start


@pytest.fixture
def start_faulty(start_daemon):
    """The same for daemons that fail on demand."""
    if not FaultyDaemon.PROGRAM.exists():
        pytest.skip(f"{FaultyDaemon.PROGRAM} is not built")
    return functools.partial(start_daemon, kind=FaultyDaemon)


@pytest.fixture
def background():
    """Runs requests beside the test: background(function, *arguments) gives a future."""
    pool = ThreadPoolExecutor(32)
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture(scope="session")
def corpus():
    """The folder of reference geometries; skips the test where there is none."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("../shared/corpus is not there")
    return SHARED / "corpus"


@pytest.fixture
def toy(daemon):
    """The detector of toy.py, on the shared daemon."""
    return Geometry(daemon, toy_gdml())
