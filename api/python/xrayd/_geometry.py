"""The routes under a geometry. Parameters are the API's: the daemon checks them, and has their defaults."""

from __future__ import annotations

import functools
import io
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, TypeVar, cast, overload

import numpy as np

from ._arrays import Grid, Image, Rays, Segments, Slice
from ._budget import Budget
from ._errors import Error, warn
from ._tables import MATERIAL_COLUMNS, Mass, Overlaps, Ray, Table, Volumes
from ._transport import File

if TYPE_CHECKING:
    from typing import Concatenate, TypeAlias

    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import ParamSpec, Unpack

    from ._client import Client

    Numbers: TypeAlias = Sequence[float] | NDArray[Any] | str
    Names: TypeAlias = Sequence[str] | str
    Groups: TypeAlias = Mapping[str, Names] | Sequence[str] | str
    OverlapRule: TypeAlias = Literal["placed", "geant4"]
    P = ParamSpec("P")
    R_co = TypeVar("R_co", covariant=True)

    class Route(Protocol[P, R_co]):
        @overload
        def __call__(self, *, format: str, **query: Any) -> File: ...
        @overload
        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


MOST_OVERLAPS, MOST_VOLUMES = 1_000_000, 10_000  # in one reply


class Filters(TypedDict, total=False):
    """What every route takes. Names may be `*` patterns."""

    volume: str | None  # this volume alone, in its own frame
    only: Names | None  # only these materials count
    exclude: Names | None  # these materials count 0
    hide: Names | None  # these volumes count 0
    show: Names | None  # only these volumes count, where they stand
    within: Numbers | None  # only the cylinder of this radius and half-length counts


def _route(method: Callable[Concatenate[Geometry, P], R_co]) -> Route[P, R_co]:
    """With `format`, the method returns the daemon's own file."""

    @functools.wraps(method)
    def call(geometry: Geometry, /, *args: Any, format: str | None = None, **query: Any) -> object:
        if format is None or args:
            return method(geometry, *args, **query)
        return geometry._ask(method.__name__, query, format=format)

    return cast("Route[P, R_co]", call)


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The query of a method, from its locals() on entry."""
    named = {key: value for key, value in arguments.items() if key not in ("self", "rows", "filters")}
    return named | dict(arguments["filters"])


class Geometry:
    """A geometry that a daemon holds. Lengths are mm and angles are degrees.

    Every request also takes the filters `volume`, `only`, `exclude`, `hide`, `show` and `within`. With
    `format`, such as "png", "svg" or "csv", and that format's parameters, it returns the daemon's File.
    """

    def __init__(self, client: Client, description: dict[str, Any]) -> None:
        self.client = client
        self.id: str = description["id"]
        self.description = description
        """Its `names`, `world`, `bounds`, `warnings` and so on, when it was opened."""

    def __repr__(self) -> str:
        name = ", ".join(self.description["names"]) or self.id
        volumes, placements = self.description["volumes"], self.description["placements"]
        return f"<xrayd.Geometry {name}: {volumes:,} volumes, {placements:,.0f} placements>"

    def _ask(self, route: str, query: Mapping[str, Any], body: bytes | None = None, /, **fixed: Any) -> File:
        query = {**query, **fixed}
        if isinstance(other := query.get("minus"), Geometry):
            query["minus"] = other.id
        path = f"/v1/geometries/{self.id}/{route}"
        try:
            return self.client._request("GET" if body is None else "POST", path, query, body)
        except Error as error:
            if error.status == 404 and isinstance(other, Geometry) and other.client.url != self.client.url:
                raise Error(f"{error.detail}; minus must be on the same daemon", 404) from None
            raise

    def describe(self) -> dict[str, Any]:
        """Its description as it is now."""
        return dict(self.client._request("GET", f"/v1/geometries/{self.id}").json())

    def delete(self) -> None:
        """Deletes it from the daemon, with all its names, for every client."""
        self.client._request("DELETE", f"/v1/geometries/{self.id}")

    @_route
    def render(
        self,
        *,
        view: Literal["x", "y", "z", "etaphi", "thetaphi", 1, 2, 3] | None = None,
        quantity: Literal["density", "x0", "lambda", "length", "steps", "transmission"] | None = None,
        energy: float | None = None,
        width: int | None = None,
        height: int | None = None,
        window: Numbers | None = None,
        direction: Numbers | None = None,
        up: Numbers | None = None,
        origin: Numbers | None = None,
        source: Numbers | None = None,
        range: Numbers | None = None,
        samples: int | None = None,
        overlap: OverlapRule | None = None,
        minus: Geometry | str | None = None,
        **filters: Unpack[Filters],
    ) -> Image:
        """An X-ray: each pixel adds up `quantity` along its ray. By default, g/cm² along z at 1024 pixels."""
        return Image(self._ask("render", _given(locals()), format="npy"))

    @_route
    def slice(
        self,
        *,
        view: Literal["x", "y", "z", 1, 2, 3] | None = None,
        origin: Numbers | None = None,
        width: int | None = None,
        height: int | None = None,
        window: Numbers | None = None,
        direction: Numbers | None = None,
        up: Numbers | None = None,
        **filters: Unpack[Filters],
    ) -> Slice:
        """The material at each pixel of the plane through `origin`."""
        return Slice(self._ask("slice", _given(locals()), format="npy"), self.materials())

    @_route
    def budget(
        self,
        *,
        axis: Literal["eta", "theta", "costheta", "phi"] | None = None,
        bins: int | None = None,
        span: Numbers | None = None,
        over: Numbers | None = None,
        quantity: Literal["x0", "lambda", "density", "length"] | None = None,
        by: Literal["material", "volume", "none"] | None = None,
        mother: str | None = None,
        parts: Names | None = None,
        group: Groups | None = None,
        top: int | None = None,
        rays: int | None = None,
        origin: Numbers | None = None,
        range: Numbers | None = None,
        overlap: OverlapRule | None = None,
        minus: Geometry | str | None = None,
        **filters: Unpack[Filters],
    ) -> Budget:
        """The material against an angle, outwards from `origin`. By default, X0 against η by material."""
        budget = Budget(self._ask("budget", _given(locals())))
        for warning in budget.warnings:
            warn(warning)
        return budget

    @_route
    def ray(
        self,
        *,
        eta: float | None = None,
        theta: float | None = None,
        phi: float | None = None,
        direction: Numbers | None = None,
        origin: Numbers | None = None,
        range: Numbers | None = None,
        energy: float | None = None,
        overlap: OverlapRule | None = None,
        **filters: Unpack[Filters],
    ) -> Ray:
        """What one ray crosses. Give `direction`, or `phi` with `eta` or `theta`."""
        return Ray(self._ask("ray", _given(locals())).json())

    @overload
    def rays(
        self,
        rows: ArrayLike,
        *,
        segments: Literal[False] | None = None,
        quantity: Names | None = None,
        by: Literal["none", "material"] | None = None,
        field: float | None = None,
        sagitta: float | None = None,
        energy: float | None = None,
        overlap: OverlapRule | None = None,
        **filters: Unpack[Filters],
    ) -> Rays: ...

    @overload
    def rays(
        self,
        rows: ArrayLike,
        *,
        segments: Literal[True],
        field: float | None = None,
        sagitta: float | None = None,
        overlap: OverlapRule | None = None,
        **filters: Unpack[Filters],
    ) -> Segments: ...

    def rays(
        self,
        rows: ArrayLike,
        *,
        segments: bool | None = None,
        quantity: Names | None = None,
        by: Literal["none", "material"] | None = None,
        field: float | None = None,
        sagitta: float | None = None,
        energy: float | None = None,
        overlap: OverlapRule | None = None,
        **filters: Unpack[Filters],
    ) -> Rays | Segments:
        """What many tracks cross. A row is x, y, z, dx, dy, dz; then a length, or inf; then q/p in e/(GeV/c).

        With `field`, in tesla along z, they are helices. `segments` lists each one's volumes.
        """
        query, body, table = _given(locals()), io.BytesIO(), np.asarray(rows)
        np.save(body, np.ascontiguousarray(table, np.float32 if table.dtype == np.float32 else np.float64))
        reply = self._ask("rays", query, body.getvalue())
        if reply.content_type == "application/zip":
            return Segments(reply)
        return Rays(reply, [material["name"] for material in self.materials()] if by == "material" else None)

    @_route
    def grid(
        self,
        *,
        axes: Names | None = None,
        bins: Numbers | int | None = None,
        span: Numbers | Sequence[Numbers] | None = None,
        over: Numbers | Sequence[Numbers] | None = None,
        quantity: Literal["density", "x0", "lambda"] | None = None,
        samples: int | None = None,
        **filters: Unpack[Filters],
    ) -> Grid:
        """The mean material in cells along one to three of x, y, z or of r, phi, z. By default an r-z map."""
        return Grid(self._ask("grid", _given(locals())))

    @_route
    def mass(
        self,
        *,
        by: Literal["material", "volume", "element", "none"] | None = None,
        mother: str | None = None,
        parts: Names | None = None,
        group: Groups | None = None,
        top: int | None = None,
        precision: float | None = None,
        seed: int | None = None,
        **filters: Unpack[Filters],
    ) -> Mass:
        """The mass in kg, in parts."""
        return Mass(self._ask("mass", _given(locals())).json())

    @_route
    def overlaps(
        self,
        *,
        tolerance: float | None = None,
        samples: int | None = None,
        sort: Literal["depth", "mass"] | None = None,
        limit: int | None = None,
        minus: Geometry | str | None = None,
        **filters: Unpack[Filters],
    ) -> Overlaps:
        """Siblings that overlap, and daughters that stick out. Without `limit`, all that are found."""
        query = _given(locals())
        return Overlaps(self._ask("overlaps", query, limit=MOST_OVERLAPS if limit is None else limit).json())

    @_route
    def volumes(
        self,
        *,
        search: str | None = None,
        depth: int | None = None,
        offset: int | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> Volumes:
        """Each logical volume once, level by level. Without `limit`, all pages."""
        query = _given(locals())
        first = self._ask("volumes", query, limit=MOST_VOLUMES if limit is None else limit).json()
        if limit is None:
            for start in range(first["offset"] + MOST_VOLUMES, first["total"], MOST_VOLUMES):
                first["volumes"] += self._ask("volumes", query, offset=start, limit=MOST_VOLUMES).json()[
                    "volumes"
                ]
        return Volumes(first)

    @_route
    def materials(self, **filters: Unpack[Filters]) -> Table:
        """Each material's density in g/cm³, X0 and λ in mm, and composition by mass."""
        return Table(self._ask("materials", filters).json()["materials"], MATERIAL_COLUMNS)
