"""A daemon's routes, but for those under a geometry."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from . import _upload
from ._errors import Error, XraydWarning, warn
from ._geometry import Geometry
from ._tables import Table
from ._transport import File, Transport

if TYPE_CHECKING:
    import pandas as pd


class GeometryList(list[Geometry]):
    """The newest first. Of a page, `total` counts all, and `next` is the next page's `after`."""

    def __init__(self, client: Client, listing: Mapping[str, Any]) -> None:
        super().__init__(Geometry(client, description) for description in listing["geometries"])
        self.total: int = listing.get("total", len(self))
        self.next: str | None = listing.get("next")
        self.damaged: list[dict[str, Any]] = listing["damaged"]

    def _table(self) -> Table:
        columns = ["id", "names", "world", "volumes", "placements", "size", "created"]
        return Table([{key: geometry.description.get(key) for key in columns} for geometry in self], columns)

    def to_pandas(self) -> pd.DataFrame:
        return self._table().to_pandas()

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


class Client:
    """A daemon, from connect() or start(). Threads and forked processes may share it."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._settings: Mapping[str, object] = {}

    @property
    def url(self) -> str:
        """Also the address of the viewer."""
        return self._transport.url

    @property
    def token(self) -> str | None:
        return self._transport.token

    def __repr__(self) -> str:
        return f"<xrayd.{type(self).__name__} of {self.url}>"

    def __reduce__(self) -> tuple[type[Client], tuple[Transport]]:
        """A copy in another process can use a private daemon, but does not own it."""
        return Client, (self._transport,)

    def _request(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, body: bytes | None = None
    ) -> File:
        return self._transport.request(method, path, query, body)

    def upload(
        self,
        source: _upload.Source,
        *,
        name: str | None = None,
        entry: str | os.PathLike[str] | None = None,
        material: str | None = None,
        unit: str | None = None,
        object: str | None = None,
    ) -> Geometry:
        """Sends a geometry: GDML, ROOT, a mesh or an archive, as a path, as bytes or as an open file.

        A path may also be a folder, or a main file whose includes lie on disk. `entry` is the main file of an
        archive or a folder. `material` and `unit` are a mesh's; `unit` and `object` a ROOT file's.
        """
        upload = _upload.prepare(source, entry, self._settings)
        query = {"name": name, "entry": upload.entry, "material": material, "unit": unit, "object": object}
        try:
            geometry = Geometry(self, self._request("POST", "/v1/geometries", query, upload.content).json())
        except Error as error:
            error.file = upload.place(error.file)
            raise
        for found in geometry.description["warnings"]:
            place = upload.place(found["file"])
            warn(XraydWarning(found["message"], found["kind"], place, found["line"], found["count"]))
        return geometry

    open = upload  # so that a client can stand in for the module

    def geometry(self, id: str) -> Geometry:
        """A stored geometry, by its id or a name. It stays the same geometry if the name moves."""
        if not id.strip("."):  # such a path would be another route's
            raise Error(f'there is no geometry "{id}"', 404)
        return Geometry(self, self._request("GET", f"/v1/geometries/{quote(id, safe='')}").json())

    def geometries(self, *, limit: int | None = None, after: str | None = None) -> GeometryList:
        """All that are stored, or with `limit` a page."""
        listing = self._request("GET", "/v1/geometries", {"limit": limit, "after": after}).json()
        for damaged in listing["damaged"]:
            warn(XraydWarning(damaged["detail"], "damaged"))
        return GeometryList(self, listing)

    def health(self) -> dict[str, Any]:
        return dict(self._request("GET", "/healthz").json())

    def readiness(self) -> dict[str, Any]:
        """Its `backend`, `device` and `version`, and as `fallback` why it is not on a GPU. Not retried."""
        return dict(dataclasses.replace(self._transport, retry_for=0).request("GET", "/readyz").json())

    def metrics(self) -> str:
        """In Prometheus's text format."""
        return self._request("GET", "/metrics").text

    def specification(self) -> str:
        """The OpenAPI document, in YAML."""
        return self._request("GET", "/openapi.yaml").text


def connect(
    url: str,
    token: str | None = None,
    *,
    verify: bool | str | os.PathLike[str] = True,
    retry_for: float = 300,
    progress: bool = True,
) -> Client:
    """A client of a daemon that is running, such as "https://gpu-host:8080".

    `verify` may name a file of trusted certificates. A busy daemon is asked again for up to `retry_for`
    seconds. `progress` shows a bar for a large upload.
    """
    url = (url if "://" in url else f"http://{url}").rstrip("/")
    token = token.strip() if token else None
    if token and not (token.isascii() and token.isprintable()):
        raise ValueError("a token is one line of ASCII")
    trusted = verify if isinstance(verify, bool) else os.fspath(verify)
    return Client(Transport(url, token, trusted, retry_for, progress))
