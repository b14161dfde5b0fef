"""HTTP: Python values as parameters, replies as bytes, problems as exceptions, and retries."""

from __future__ import annotations

import io
import ipaddress
import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np
import requests

from ._errors import Error

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

CONNECT_SECONDS = 30
PROGRESS_BYTES = 8 << 20  # a body of this size gets a progress bar


@dataclass(frozen=True, repr=False)
class File:
    """A reply as the daemon wrote it. Jupyter shows a PNG, an SVG or text."""

    content: bytes
    headers: Mapping[str, str]

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "").partition(";")[0]

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except ValueError:
            raise Error(f"the reply is {self.content_type or 'of no type'}, and not JSON") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).expanduser().write_bytes(self.content)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if not self.content.startswith(np.lib.format.MAGIC_PREFIX):
            raise TypeError("only a file of format npy is an array; without format, a request returns one")
        return np.asarray(np.load(io.BytesIO(self.content)), dtype)

    def __repr__(self) -> str:
        if self.content_type.startswith("text/"):
            return self.text
        return f"<xrayd.File: {self.content_type}, {len(self.content):,} bytes>"

    def _repr_png_(self) -> bytes | None:
        return self.content if self.content_type == "image/png" else None

    def _repr_svg_(self) -> str | None:
        return self.text if self.content_type == "image/svg+xml" else None


def _as_text(value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return ",".join(map(_as_text, value))
    return str(value)


def _as_parameters(query: Mapping[str, Any]) -> list[tuple[str, bytes]]:
    """None is left out, and a sequence is joined by commas. Only `group` repeats."""
    pairs: list[tuple[str, object]] = []
    for key, value in query.items():
        if key == "group" and isinstance(value, Mapping):
            pairs += [(key, f"{label}={_as_text(names)}") for label, names in value.items()]
        elif key == "group" and isinstance(value, Iterable) and not isinstance(value, str):
            pairs += [(key, each) for each in value]
        elif value is not None:
            pairs.append((key, value))
    return [(key, _as_text(value).encode(errors="surrogateescape")) for key, value in pairs]


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _as_error(response: requests.Response, reply: File) -> Error:
    if reply.content_type != "application/problem+json":  # a proxy's, then
        return Error(
            f"{response.url} answered {response.status_code} {response.reason}", response.status_code
        )
    problem = reply.json()
    return Error(problem.get("detail", ""), response.status_code, problem.get("file"), problem.get("line"))


class _BodyWithProgress(io.BytesIO):
    def __init__(self, content: bytes) -> None:
        from tqdm import tqdm

        super().__init__(content)
        self._bar = tqdm(desc="Uploading", total=len(content), unit="B", unit_scale=True)

    def close(self) -> None:
        self._bar.close()
        super().close()

    def read(self, size: int | None = -1) -> bytes:
        piece = super().read(size)
        self._bar.update(len(piece))
        return piece


@dataclass(frozen=True, repr=False)
class Transport:
    """Each request has a connection of its own, so that threads and forked processes can share this."""

    url: str
    token: str | None = None
    verify: bool | str = True
    retry_for: float = 300
    progress: bool = True

    def request(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, body: bytes | None = None
    ) -> File:
        """Every request is safe to repeat: an upload's id comes from its content."""
        parameters = _as_parameters(query or {})
        give_up = time.monotonic() + self.retry_for
        while True:
            response, reply = self._send(method, path, parameters, body)
            if response.ok:
                return reply
            wait = reply.headers.get("Retry-After", "")
            if response.status_code != 503 or not wait.isdecimal() or time.monotonic() + int(wait) > give_up:
                raise _as_error(response, reply)
            time.sleep(int(wait))

    def _send(
        self, method: str, path: str, parameters: list[tuple[str, bytes]], body: bytes | None
    ) -> tuple[requests.Response, File]:
        is_large = len(body or b"") >= PROGRESS_BYTES
        sending = _BodyWithProgress(body) if body and is_large and self.progress else nullcontext(body)
        with sending as data, requests.Session() as session:
            session.trust_env = not _is_this_machine(urlsplit(self.url).hostname or "")
            try:
                response = session.request(
                    method,
                    self.url + path,
                    params=parameters,
                    data=data,
                    auth=self._authorize if self.token else None,
                    verify=self.verify,
                    timeout=(CONNECT_SECONDS, None),  # the daemon keeps the deadline
                    stream=True,
                )
                response.raw.enforce_content_length = True  # which only urllib3 2 does unasked
                with response:
                    return response, File(b"".join(response.iter_content(1 << 20)), response.headers)
            except requests.RequestException as cause:
                raise Error(f"no answer from {self.url}: {cause}") from None

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, since .netrc would replace a plain header."""
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request
