"""Answers that are arrays."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import parse_qsl

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _plotting
from ._tables import Table, as_html

if TYPE_CHECKING:
    import hist
    import pandas as pd
    from matplotlib.axes import Axes
    from numpy.typing import DTypeLike, NDArray

    from ._transport import File

LEGEND_ENTRIES = 20


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(float(number) for number in text.split(","))


def overlap_of(reply: File) -> dict[str, Any] | None:
    """The header X-Xray-Overlap."""
    types: dict[str, Any] = {"column": int, "row": int, "bin": int, "stake": float, "point": _numbers}
    fields = parse_qsl(reply.headers.get("X-Xray-Overlap", ""))
    return {key: types[key](value) if key in types else value for key, value in fields} or None


class Array(NDArrayOperatorsMixin):
    """NumPy takes it as its `values`; indexing and arithmetic give plain arrays."""

    def __init__(self, reply: File) -> None:
        self.values: NDArray[Any] = np.asarray(reply)
        self.unit = reply.headers["X-Xray-Unit"]
        self.headers = reply.headers

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, key: Any) -> Any:
        return self.values[key]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        def plain(operands: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(each.values if isinstance(each, Array) else each for each in operands)

        if "out" in options:
            options["out"] = plain(options["out"])
        return getattr(ufunc, method)(*plain(inputs), **options)

    def __repr__(self) -> str:
        return f"<xrayd.{type(self).__name__} of shape {self.shape}, in {self.unit}>"


class Plane(Array):
    """Of shape (height, width), with row 0 at the top: `imshow(image, extent=image.extent)` is right."""

    def __init__(self, reply: File) -> None:
        super().__init__(reply)
        self.extent = _numbers(reply.headers["X-Xray-Window"])
        """The outer edges: left, right, bottom, top."""
        self.axes = tuple(reply.headers["X-Xray-Axes"].split(","))
        """The names of the rightward and the upward axis."""
        basis = reply.headers.get("X-Xray-Basis")
        self.basis = np.reshape(_numbers(basis), (3, 3)) if basis else None
        """Its rows are the unit vectors rightwards, upwards and along the rays. None in a map of angles."""

    def _frame(self, ax: Axes) -> dict[str, Any]:
        """Labels the axes, and returns what imshow needs."""
        ax.set(xlabel=_plotting.axis_label(self.axes[0]), ylabel=_plotting.axis_label(self.axes[1]))
        return {"extent": self.extent, "origin": "upper", "aspect": "auto" if self.basis is None else "equal"}


class Image(Plane):
    """An X-ray, in float32."""

    def __init__(self, reply: File) -> None:
        super().__init__(reply)
        self.overlap = overlap_of(reply)
        """If it depends on an overlap: the `first` and `second` volume, the `point`, and the `stake`."""

    def plot(
        self,
        ax: Axes | None = None,
        *,
        scale: Literal["linear", "log"] | None = None,
        limits: Sequence[float] | None = None,
        colormap: str | None = None,
        **imshow: Any,
    ) -> Axes:
        """Draws it with a colour bar, in `ax` or a new figure. Other keywords go to imshow."""
        ax = _plotting.axes_or_new(ax)
        _plotting.draw_map(ax, self.values, self.unit, scale, limits, colormap, self._frame(ax) | imshow)
        return ax

    def _repr_png_(self) -> bytes:
        return _plotting.as_png(self.plot)


class Slice(Plane):
    """Each pixel's material by its `index`, or -1 where nothing counts."""

    def __init__(self, reply: File, materials: Table) -> None:
        super().__init__(reply)
        pixels = np.bincount(self.values.ravel() + 1, minlength=len(materials) + 1)[1:]
        fields = ["index", "name", "color", "density"]
        rows = [
            {key: row[key] for key in fields} | {"pixels": int(pixels[row["index"]])} for row in materials
        ]
        present = sorted((row for row in rows if row["pixels"]), key=lambda row: -row["pixels"])
        self.legend = Table(present, [*fields, "pixels"])
        """The materials in the picture, the most pixels first."""

    def plot(self, ax: Axes | None = None, **imshow: Any) -> Axes:
        """Draws it in the materials' colours, with a legend of the commonest. Other keywords go to imshow."""
        from matplotlib import colors, patches

        ax = _plotting.axes_or_new(ax)
        palette = np.ones((self.values.max() + 2, 3), np.float32)  # the last, white, is that of -1
        for row in self.legend:
            palette[row["index"]] = colors.to_rgb(row["color"])
        ax.imshow(palette[self.values], **self._frame(ax) | imshow)
        shown = self.legend[:LEGEND_ENTRIES]
        swatches = [patches.Patch(facecolor=row["color"], edgecolor="0.6") for row in shown]
        _plotting.add_legend(ax, swatches, [row["name"] for row in shown])
        return ax

    def _repr_png_(self) -> bytes:
        return _plotting.as_png(self.plot)


class Grid(Array):
    """The mean in each cell, in float32. Its dimensions are its `axes`, and rise along their `edges`."""

    def __init__(self, reply: File) -> None:
        super().__init__(reply)
        self.axes = tuple(reply.headers["X-Xray-Axes"].split(","))
        self.extent = _numbers(reply.headers["X-Xray-Span"])
        """Low and high for each axis."""
        spans = zip(self.extent[::2], self.extent[1::2], self.shape)
        self.edges = [np.linspace(low, high, bins + 1) for low, high, bins in spans]

    def to_hist(self) -> hist.Hist[Any]:
        import hist

        axes = [regular_axis(name, edges) for name, edges in zip(self.axes, self.edges)]
        return hist.Hist(*axes, data=self.values, label=_plotting.unit_label(self.unit))

    def plot(
        self,
        ax: Axes | None = None,
        *,
        scale: Literal["linear", "log"] | None = None,
        limits: Sequence[float] | None = None,
        colormap: str | None = None,
        **style: Any,
    ) -> Axes:
        """Draws a profile of one axis, or a map of two. Other keywords go to stairs or imshow."""
        if len(self.axes) > 2:
            raise ValueError(
                "a grid of three axes has no plot: ask for two, and give the third's range as over"
            )
        ax = _plotting.axes_or_new(ax)
        ax.set_xlabel(_plotting.axis_label(self.axes[0]))
        if len(self.axes) == 1:
            ax.stairs(self.values, self.edges[0], **style)
            ax.set(ylabel=_plotting.unit_label(self.unit), yscale=scale or "linear")
            ax.set_ylim(limits)
            return ax
        ax.set_ylabel(_plotting.axis_label(self.axes[1]))
        frame = {"extent": self.extent, "origin": "lower", "aspect": "auto"}
        if set(self.axes) <= {"x", "y", "z"}:
            frame["aspect"] = "equal"
        _plotting.draw_map(ax, self.values.T, self.unit, scale, limits, colormap, frame | style)
        return ax

    def _repr_png_(self) -> bytes | None:
        return _plotting.as_png(self.plot) if len(self.axes) <= 2 else None


def regular_axis(name: str, edges: NDArray[Any]) -> hist.axis.Regular:
    import hist

    label = _plotting.axis_label(name)
    return hist.axis.Regular(len(edges) - 1, edges[0], edges[-1], name=name, label=label, flow=False)


class Rays(Array):
    """A row for each track, and a column for each quantity or material: `rays["x0"]` is one."""

    def __init__(self, reply: File, materials: list[str] | None) -> None:
        super().__init__(reply)
        self.columns = reply.headers["X-Xray-Columns"].split(",") if materials is None else materials

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self.values[key]
        if key not in self.columns:
            raise KeyError(f"{key} is none of the columns {', '.join(self.columns)}")
        return self.values[:, self.columns.index(key)]

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.values, columns=self.columns)

    def _repr_html_(self) -> str:
        return as_html(self.to_pandas())


class Segments:
    """Track i has the entries from `offsets[i]` to `offsets[i + 1]` of the other arrays.

    `segments["from"]` and `["to"]` are mm along it. `["material"]` and `["volume"]` index `materials` and
    `volumes`.
    """

    def __init__(self, reply: File) -> None:
        with np.load(io.BytesIO(reply.content)) as archive:
            self._arrays: dict[str, NDArray[Any]] = dict(archive)
        self.offsets, self.materials, self.volumes = self["offsets"], self["materials"], self["volumes"]

    def __getitem__(self, key: str) -> NDArray[Any]:
        return self._arrays[key]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each segment, with its track's number as `row`."""
        import pandas as pd

        def names(key: str) -> Any:
            return pd.Categorical(self[f"{key}s"]).take(self[key])

        rows = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets).astype(np.intp))
        ends = {"from": self["from"], "to": self["to"]}
        return pd.DataFrame({"row": rows, **ends, "material": names("material"), "volume": names("volume")})

    def __repr__(self) -> str:
        return f"<xrayd.Segments: {len(self['from']):,} of {len(self.offsets) - 1:,} tracks>"

    def _repr_html_(self) -> str:
        return as_html(self.to_pandas())
