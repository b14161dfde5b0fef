"""Answers that are rows."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 60
MATERIAL_COLUMNS = ("index", "name", "density", "x0", "lambda", "color", "composition")


class Table(Sequence[dict[str, Any]]):
    """A row is a dict of the API's fields: `table[0]` is one, and `table["name"]` is a column."""

    def __init__(self, rows: list[dict[str, Any]], columns: Sequence[str]) -> None:
        self.rows = rows
        self.columns = list(rows[0] if rows else columns)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, key: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, key: slice | str) -> list[Any]: ...
    def __getitem__(self, key: int | slice | str) -> dict[str, Any] | list[Any]:
        if not isinstance(key, str):
            return self.rows[key]
        if key not in self.columns:
            raise KeyError(f"{key} is none of the columns {', '.join(self.columns)}")
        return [row[key] for row in self.rows]

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows, columns=self.columns)

    def _summary(self) -> str:
        return f"{len(self):,} rows"

    def __repr__(self) -> str:
        if not self.rows:
            return self._summary()
        return f"{self._summary()}\n{self.to_pandas().to_string(max_rows=SHOWN_ROWS, max_colwidth=32)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._summary())}</p>" + (as_html(self.to_pandas()) if self.rows else "")


def as_html(frame: pd.DataFrame) -> str:
    """Names stay text: pandas escapes markup, and the classes keep Jupyter from typesetting a `$`."""
    return str(frame.to_html(max_rows=SHOWN_ROWS, border=0, classes="tex2jax_ignore mathjax_ignore"))


class Ray(Table):
    """The segments in order. `total` has the ray's `density`, `x0`, `lambda`, `length` and `steps`."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        columns = "from to thickness volume material counted density x0 lambda path displaced"
        super().__init__(reply["segments"], columns.split())
        self.origin: list[float] = reply["origin"]
        self.direction: list[float] = reply["direction"]
        self.total: dict[str, Any] = reply["total"]

    def _summary(self) -> str:
        units = {"density": "g/cm2", "x0": "X0", "lambda": "lambda"}
        known = (
            f"{self.total[key]:.6g} {unit}" for key, unit in units.items() if self.total[key] is not None
        )
        return f"{len(self):,} segments: {', '.join(known)}"


class Mass(Table):
    """In kg. Each error is three standard errors."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        self.total: float = reply["total"]
        self.error: float = reply["error"]
        self.parts: dict[str, float] = reply["parts"]
        self.errors: dict[str, float] = reply["errors"]
        self.unit: str = reply["unit"]
        self.rays: int = reply["rays"]
        rows = [{"part": name, "mass": mass, "error": self.errors[name]} for name, mass in self.parts.items()]
        super().__init__(rows, ["part", "mass", "error"])

    def _summary(self) -> str:
        return f"{self.total:.6g} ± {self.error:.2g} {self.unit}"


class Overlaps(Table):
    """`total` counts all that were found, and `known` those that `minus` left out."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(
            reply["overlaps"], ["kind", "depth", "volumes", "point", "mother", "placements", "count", "mass"]
        )
        self.total: int = reply["total"]
        self.known: int | None = reply.get("known")
        self.sampling: dict[str, Any] = reply["sampling"]

    def _summary(self) -> str:
        return _share(len(self), self.total, "overlap") + f", found with {self.sampling['rays']:,} rays"


class Volumes(Table):
    """`total` counts those on all pages. `frame` is the box that a picture shows by default."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        columns = "name material solid depth copies daughters placements bounds placed_bounds path"
        super().__init__(reply["volumes"], columns.split())
        self.total: int = reply["total"]
        self.offset: int = reply["offset"]
        self.frame: dict[str, list[float]] = reply["frame"]

    def _summary(self) -> str:
        return _share(len(self), self.total, "volume")


def _share(listed: int, total: int, noun: str) -> str:
    return ("" if listed == total else f"{listed:,} of ") + f"{total:,} {noun}{'' if total == 1 else 's'}"
