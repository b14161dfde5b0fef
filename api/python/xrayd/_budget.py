"""A material budget."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _plotting
from ._arrays import overlap_of, regular_axis
from ._errors import XraydWarning

if TYPE_CHECKING:
    import hist
    import pandas as pd
    from matplotlib.axes import Axes
    from numpy.typing import DTypeLike, NDArray

    from ._transport import File


class Budget:
    """The mean material in each bin between `edges`. The `parts` add up to the `total`, which NumPy takes."""

    def __init__(self, reply: File) -> None:
        fields = reply.json()
        self.edges: NDArray[np.float64] = np.array(fields["edges"], float)
        self.total: NDArray[np.float64] = np.array(fields["total"], float)
        self.parts: dict[str, NDArray[np.float64]] = {
            name: np.array(values, float) for name, values in fields["parts"].items()
        }
        self.axis: str = fields["axis"]
        self.quantity: str = fields["quantity"]
        self.unit: str = fields["unit"]
        self.by: str = fields["by"]
        self.over: list[float] = fields["over"]
        self.rays: int = fields["rays"]
        self.warnings = [XraydWarning(found["message"], found["kind"]) for found in fields["warnings"]]
        self.overlap = overlap_of(reply)
        """If it depends on an overlap: the `first` and `second` volume, the `point`, and the `stake`."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.total, dtype) if copy else np.asarray(self.total, dtype)

    def __repr__(self) -> str:
        span = f"{self.axis} from {self.edges[0]:g} to {self.edges[-1]:g}"
        return f"<xrayd.Budget in {self.unit}: {len(self.total)} bins of {span}, {len(self.parts)} parts>"

    def to_pandas(self) -> pd.DataFrame:
        """A row for each bin, whose index is its interval, and a column for each part."""
        import pandas as pd

        return pd.DataFrame(self.parts, pd.IntervalIndex.from_breaks(self.edges, "left", name=self.axis))

    def to_hist(self) -> hist.Hist[Any]:
        """With the axes `self.axis` and "part", so `h[:, sum]` is the total."""
        import hist

        parts = hist.axis.StrCategory(list(self.parts), name="part", label=self.by, flow=False)
        values = np.reshape(list(self.parts.values()), (len(self.parts), len(self.total))).T
        label = _plotting.unit_label(self.unit)
        return hist.Hist(regular_axis(self.axis, self.edges), parts, data=values, label=label)

    def _largest(self, top: int) -> dict[str, NDArray[np.float64]]:
        """So many parts, in their order, and the rest as one."""
        if len(self.parts) <= top + 1:
            return self.parts
        chosen = sorted(self.parts, key=lambda name: -np.abs(self.parts[name]).sum())[:top]
        kept = {name: values for name, values in self.parts.items() if name in chosen}
        rest = "(other)"
        while rest in kept:
            rest = f"({rest})"
        return kept | {rest: np.sum([values for name, values in self.parts.items() if name not in kept], 0)}

    def plot(self, ax: Axes | None = None, *, top: int = 11, **stairs: Any) -> Axes:
        """Stacks the `top` largest parts and the rest, in `ax` or a new figure. Other keywords go to stairs.

        In a difference, gains go upwards and losses downwards, and a line shows the total.
        """
        from matplotlib import colormaps

        ax = _plotting.axes_or_new(ax)
        parts, palette = self._largest(top), colormaps["tab20"]
        is_difference = any((values < 0).any() for values in parts.values())
        gains, losses, handles = np.zeros_like(self.total), np.zeros_like(self.total), []
        for index, values in enumerate(parts.values()):
            base = np.where(values < 0, losses, gains)
            style = {"fill": True, "color": palette((2 * index + index // 10) % 20), "linewidth": 0} | stairs
            handles.append(ax.stairs(base + values, self.edges, baseline=base, **style))
            gains, losses = gains + np.maximum(values, 0), losses + np.minimum(values, 0)
        names = list(parts)
        if is_difference:
            handles.append(ax.stairs(self.total, self.edges, baseline=None, color="black"))
            names.append("total")
            ax.use_sticky_edges = False
        ax.set(xlabel=_plotting.axis_label(self.axis), ylabel=_plotting.unit_label(self.unit))
        ax.set_xlim(self.edges[0], self.edges[-1])
        _plotting.add_legend(ax, handles[::-1], names[::-1])
        return ax

    def _repr_png_(self) -> bytes:
        return _plotting.as_png(self.plot)
