"""Fixtures for tests against the real daemon. $XRAYD names the program."""

import itertools
from contextlib import ExitStack

import pytest
from harness import SHARED, Daemon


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

        def start(*flags, **options):
            running = Daemon(tmp_path / f"daemon{next(numbers)}", *flags, **options)
            stack.callback(running.stop)
            return running

        yield start


@pytest.fixture(scope="session")
def corpus():
    """The folder of reference geometries; skips the test where there is none."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("../shared/corpus is not there")
    return SHARED / "corpus"
