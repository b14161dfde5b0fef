"""Clients of private daemons, and the one that open() uses."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._client import Client
from ._daemon import Daemon, starting
from ._errors import Error, XraydWarning, warn
from ._transport import File, Transport

if TYPE_CHECKING:
    from ._geometry import Geometry
    from ._upload import Source


class PrivateClient(Client):
    """Owns its daemon, which ends at close(), or when the client and its geometries are no longer in use."""

    def __init__(self, settings: Mapping[str, object], progress: bool = True) -> None:
        self._daemon = Daemon(settings)
        super().__init__(Transport(self._daemon.url, self._daemon.token, progress=progress))
        self._settings = settings
        fallback = self.readiness().get("fallback")
        if fallback and os.path.exists("/dev/nvidiactl"):
            warn(
                XraydWarning(
                    f"this machine has an NVIDIA GPU, but xrayd uses the CPU: {fallback}", "fallback"
                )
            )

    @property
    def pid(self) -> int:
        return self._daemon.pid

    def close(self) -> None:
        """Ends the daemon, and so frees the GPU."""
        self._daemon.stop()

    def __enter__(self) -> PrivateClient:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _request(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, body: bytes | None = None
    ) -> File:
        if not self._daemon.is_running():  # and its port may be another program's by now
            raise Error(
                f"the private daemon has ended: open the geometry again. {self._daemon.log()}".strip()
            )
        return super()._request(method, path, query, body)


def start(*, progress: bool = True, **settings: object) -> PrivateClient:
    """Starts another private daemon, with settings such as backend="cpu", device=1 or max_unpacked="4G"."""
    return PrivateClient(settings, progress)


@functools.cache
def _start_once() -> PrivateClient:
    return start()


def _default_client() -> PrivateClient:
    """One for all geometries, so that they can be compared, and share the GPU."""
    with starting:
        if not _start_once()._daemon.is_running():
            _start_once.cache_clear()
        return _start_once()


def open(
    source: Source,
    *,
    name: str | None = None,
    entry: str | os.PathLike[str] | None = None,
    material: str | None = None,
    unit: str | None = None,
    object: str | None = None,
) -> Geometry:
    """Loads a geometry into this process's private daemon, which the first call starts.

    `source` is GDML, ROOT, a mesh or an archive, as a path, as bytes or as an open file. A path may also be a
    folder, or a main file whose includes lie on disk. `entry` is the main file of an archive or a folder.
    `material` and `unit` are a mesh's; `unit` and `object` a ROOT file's.
    """
    return _default_client().upload(
        source, name=name, entry=entry, material=material, unit=unit, object=object
    )
