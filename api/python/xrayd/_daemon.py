"""A daemon that belongs to this process, and leaves nothing behind."""

from __future__ import annotations

import os
import secrets
import select
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from . import _programs
from ._errors import Error

# It has one user, who can interrupt it, and it takes the files that the command line takes.
DEFAULTS = {"XRAYD_DISK_QUOTA": "0", "XRAYD_REQUEST_TIMEOUT": "604800", "XRAYD_MAX_UPLOAD": "1G"}
LOG_TAIL_BYTES = 4000

# Held while a daemon starts. A fork waits for it, since the child would keep the daemon's ends of the pipes.
starting = threading.RLock()
os.register_at_fork(
    before=starting.acquire, after_in_parent=starting.release, after_in_child=starting.release
)


class Daemon:
    """It ends with this process however that dies, by --exit-with-parent, and whichever thread started it.

    It has a session of its own, so that Ctrl-C and Jupyter's interrupt stop a request and not the daemon. It
    holds one end of a pipe, whose closing tells of its end: to forked processes too, which cannot wait for
    it, and to a shell that then removes its folder.
    """

    def __init__(self, settings: Mapping[str, object]) -> None:
        program, environment = _programs.find("xrayd"), DEFAULTS | _programs.environment(settings)
        self.token = secrets.token_hex(32)
        with starting, ExitStack() as cleanup:
            folder = tempfile.mkdtemp(prefix="xrayd-")  # which only this user can enter
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            self._log = cleanup.enter_context(tempfile.TemporaryFile())
            token_file = Path(folder, "token")
            token_file.write_text(self.token)

            reader, writer = os.pipe()
            self._lifeline = cleanup.enter_context(os.fdopen(reader, "rb"))
            with os.fdopen(writer, "wb") as lifeline:
                sweeper = subprocess.Popen(
                    ["/bin/sh", "-c", 'read -r _; command -p rm -rf -- "$0"', folder],
                    stdin=self._lifeline,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
                cleanup.enter_context(sweeper)
                cleanup.callback(sweeper.kill)
                flags = [
                    "--bind",
                    "127.0.0.1",
                    "--port",
                    "0",
                    "--print-url",
                    "--exit-with-parent",
                    "--log-level",
                    "warning",
                ]
                process = subprocess.Popen(
                    [program, *flags, "--token-file", token_file, "--data-dir", Path(folder, "data")],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    pass_fds=[lifeline.fileno()],
                    env=environment,
                    start_new_session=True,
                )
                cleanup.enter_context(process)
                cleanup.callback(process.kill)

            self.pid = process.pid
            self.url = process.stdout.readline().decode().strip() if process.stdout else ""
            if not self.url:
                raise Error(f"the private daemon could not start (status {process.wait()}): {self.log()}")
            token_file.unlink()
            self.stop = weakref.finalize(self, _stop, os.getpid(), cleanup.pop_all())

    def is_running(self) -> bool:
        if not self.stop.alive:
            return False
        poll = select.poll()
        poll.register(self._lifeline)
        return not poll.poll(0)

    def log(self) -> str:
        """The end of its warnings and errors."""
        if self._log.closed:
            return ""
        start = max(os.fstat(self._log.fileno()).st_size - LOG_TAIL_BYTES, 0)
        return os.pread(self._log.fileno(), LOG_TAIL_BYTES, start).decode(errors="replace").strip()


def _stop(owner: int, cleanup: ExitStack) -> None:
    if os.getpid() == owner:  # a forked process runs its parent's finalizers too
        cleanup.close()
