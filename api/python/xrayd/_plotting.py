"""What the plots share. matplotlib is imported only to draw."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

AXIS_LABELS = {"eta": "η", "theta": "θ (degrees)", "phi": "φ (degrees)", "costheta": "cos θ"}
UNIT_LABELS = {
    "g/cm2": "g/cm²",
    "g/cm3": "g/cm³",
    "X0": "$x/X_0$",
    "lambda": r"$x/\lambda$",
    "X0/mm": "$1/X_0$ (1/mm)",
    "lambda/mm": r"$1/\lambda$ (1/mm)",
    "fraction": "transmission",
}
FIGURE = {"figsize": (8, 5), "layout": "constrained"}
LOG_RANGE = 100  # values are drawn on a log scale if the highest are so many times the lower quartile


def axis_label(axis: str) -> str:
    return AXIS_LABELS.get(axis, f"{axis} (mm)")


def unit_label(unit: str) -> str:
    return UNIT_LABELS.get(unit, unit)


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(**FIGURE).subplots()


def as_png(plot: Callable[[Axes], object]) -> bytes:
    """Without pyplot, which would show the figure a second time."""
    from matplotlib.figure import Figure

    figure, png = Figure(**FIGURE), io.BytesIO()
    plot(figure.subplots())
    figure.savefig(png, format="png", bbox_inches="tight")
    return png.getvalue()


def add_legend(ax: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Names stay text. As labels, one would be dropped for a leading `_`, or typeset for a `$`."""
    if not handles:
        return
    place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    legend = ax.legend(handles, ["-"] * len(handles), frameon=False, fontsize="small", **place)
    for text, name in zip(legend.get_texts(), names):
        text.set(text=name, parse_math=False)


def draw_map(
    ax: Axes,
    values: NDArray[Any],
    unit: str,
    scale: Literal["linear", "log"] | None,
    limits: Sequence[float] | None,
    colormap: str | None,
    imshow: dict[str, Any],
) -> None:
    """Draws values with a colour bar. What is below the lower limit has its colour, on a log scale too."""
    from matplotlib import colormaps, colors

    if scale not in (None, "linear", "log"):
        raise ValueError(f'scale must be "linear" or "log", not {scale!r}')
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    least, quartile, most = np.percentile(sizes, [1, 25, 99.5]) if sizes.size else (1, 1, 1)
    is_difference = bool((values < 0).any())
    if scale is None and limits is None and not is_difference and unit != "fraction":
        is_scaled = imshow.keys() & {"vmin", "vmax", "norm"}
        scale = "log" if most > LOG_RANGE * quartile and not is_scaled else "linear"
    if limits is None:
        limits = (min(least, most / 10), most) if scale == "log" else (-most if is_difference else 0, most)
    low, high = imshow.pop("vmin", limits[0]), imshow.pop("vmax", limits[1])
    norm = imshow.pop("norm", (colors.LogNorm if scale == "log" else colors.Normalize)(low, high))
    if colormap == "diverging" or (colormap is None and is_difference):
        colormap = "RdBu_r"
    palette = colormaps.get_cmap(imshow.pop("cmap", colormap or "viridis"))
    picture = ax.imshow(values, norm=norm, cmap=palette.with_extremes(bad=palette(0.0)), **imshow)
    beyond = bool((values < min(picture.norm.vmin, 0)).any()), bool((values > picture.norm.vmax).any())
    extend = {(False, False): "neither", (False, True): "max", (True, False): "min", (True, True): "both"}
    bar = ax.inset_axes((1.03, 0, 0.035, 1))  # as tall as the map, whatever its aspect
    ax.figure.colorbar(picture, cax=bar, label=unit_label(unit), extend=extend[beyond])
