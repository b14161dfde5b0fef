"""The programs that come with the package, and the settings that they are given."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ._errors import Error

# The settings that size a daemon. The others, such as its address and tokens, are the package's to choose.
SETTINGS = frozenset(
    [
        "backend",
        "device",
        "threads",
        "slots",
        "device_memory",
        "host_memory",
        "buffer_memory",
        "load_memory",
        "disk_quota",
        "max_upload",
        "max_unpacked",
        "max_pixels",
        "max_connections",
        "max_renders",
        "render_queue",
        "max_uploads",
        "upload_queue",
        "request_timeout",
    ]
)


def find(name: str) -> str:
    """The wheel's program. A checkout has none, and takes a build's from the PATH."""
    folders = [str(Path(__file__).with_name("bin")), *os.get_exec_path()]
    path = shutil.which(name, path=os.pathsep.join(folders))
    if not path:
        raise Error(f"the program {name} is neither in {folders[0]} nor on the PATH")
    return path


def environment(settings: Mapping[str, object]) -> dict[str, str]:
    """This process's, with these settings, and without those that are meant for a shared daemon."""
    if unknown := sorted(settings.keys() - SETTINGS):
        raise TypeError(
            f"a private daemon has no setting {unknown[0]}; it takes {', '.join(sorted(SETTINGS))}"
        )
    kept = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith("XRAYD_") or key.removeprefix("XRAYD_").lower() in SETTINGS
    }
    return kept | {f"XRAYD_{key.upper()}": str(value) for key, value in settings.items() if value is not None}
