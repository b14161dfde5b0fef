"""X-rays of particle detectors. Lengths are mm and angles are degrees.

>>> detector = xrayd.open(xrayd.EXAMPLE)  # or xrayd.connect(url, token=...).open(path)
>>> detector.render(view="y", quantity="x0").plot()
>>> detector.budget(volume="Tracker").plot()
"""

from pathlib import Path

from ._arrays import Grid, Image, Rays, Segments, Slice
from ._budget import Budget
from ._client import Client, GeometryList, connect
from ._errors import Error, XraydWarning
from ._geometry import Geometry
from ._private import PrivateClient, open, start
from ._tables import Mass, Overlaps, Ray, Table, Volumes
from ._transport import File

EXAMPLE = Path(__file__).with_name("example.gdml")
"""An imaginary collider detector, to try things on."""

__all__ = [
    "EXAMPLE",
    "Budget",
    "Client",
    "Error",
    "File",
    "Geometry",
    "GeometryList",
    "Grid",
    "Image",
    "Mass",
    "Overlaps",
    "PrivateClient",
    "Ray",
    "Rays",
    "Segments",
    "Slice",
    "Table",
    "Volumes",
    "XraydWarning",
    "connect",
    "open",
    "start",
]
