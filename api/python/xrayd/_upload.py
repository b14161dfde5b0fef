"""Makes an upload of a path, of bytes or of an open file."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from . import _programs
from ._errors import Error

if TYPE_CHECKING:
    from typing import TypeAlias

    Source: TypeAlias = str | os.PathLike[str] | bytes | BinaryIO

EXIT_REFUSED = 2  # of api/python/pack.c


@dataclass(frozen=True)
class Upload:
    content: bytes
    entry: str | None
    path: str | None = None  # as the user gave it
    folder: str | None = None  # where its members lie on disk, if they were gathered from there

    def place(self, file: str | None) -> str | None:
        """The user's name for a file that the daemon names. To it, a lone file is upload.gdml or so."""
        if file and self.folder:
            return self.folder + file
        return self.path if self.path and file and file.partition(".")[0] == "upload" else file


def prepare(source: Source, entry: str | os.PathLike[str] | None, settings: Mapping[str, object]) -> Upload:
    entry = None if entry is None else os.fspath(entry)
    if not isinstance(source, (str, os.PathLike)):
        content = bytes(source) if isinstance(source, (bytes, bytearray, memoryview)) else source.read()
        return Upload(content.encode() if isinstance(content, str) else content, entry)
    if isinstance(source, str) and source.lstrip().startswith("<"):
        raise TypeError("a str is taken as a path: give GDML text as bytes, with .encode()")

    path = os.path.expanduser(source)
    os.stat(path)  # for Python's own FileNotFoundError
    command = [_programs.find("xrayd-pack"), path, *([] if entry is None else [entry])]
    done = subprocess.run(command, capture_output=True, check=False, env=_programs.environment(settings))
    if done.returncode not in (0, EXIT_REFUSED):
        said = done.stderr.decode(errors="replace")
        raise Error(f"xrayd-pack ended with status {done.returncode}. {said}".strip(), file=path)
    first, second, rest = done.stdout.split(b"\0", 2)
    if done.returncode == EXIT_REFUSED:
        raise Error(rest.decode(errors="replace"), None, os.fsdecode(first) or path, int(second) or None)
    return Upload(rest, os.fsdecode(first) or None, path, os.fsdecode(second) or None)
