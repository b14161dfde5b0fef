"""A small detector whose answers have closed forms, and a handle for asking about one geometry."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
from harness import gdml, physvol, volume
from PIL import Image

# g/cm3, and mm, from Geant4's table of NIST materials.
DENSITY = {"G4_AIR": 0.00120479, "G4_Be": 1.848, "G4_Al": 2.699, "G4_Si": 2.33, "G4_Pb": 11.35, "G4_WATER": 1}
X0 = {
    "G4_AIR": 303920.701,
    "G4_Be": 352.759751,
    "G4_Si": 93.6607029,
    "G4_Pb": 5.61253263,
    "G4_WATER": 360.829775,
}
WATER_LAMBDA = 753.747894

TRACKER = "Tracker0x55aa0100"
TANKS = [(200, -100, 1500), (-200, 100, 1700)]


def tube(name, rmin, rmax, degrees=360):
    return f'<tube name="{name}" rmin="{rmin}" rmax="{rmax}" z="2000" deltaphi="{degrees}" aunit="deg"/>'


def box(name, x, y=None, z=None):
    return f'<box name="{name}" x="{x}" y="{y or x}" z="{z or x}"/>'


def toy_gdml(layer=1, tracker=TRACKER, shield="G4_Pb"):
    """In a vacuum, along z from -1000 to 1000: a Tracker of air to r = 300, holding a beryllium Pipe from
    20 to 22 and a silicon Layer from 100; and a Shield from 400 to 410 over the first quadrant. Beyond them
    are two Tanks of water."""
    solids = tube("TrackerTube", 0, 300) + tube("PipeTube", 20, 22) + tube("LayerTube", 100, 100 + layer)
    solids += tube("ShieldTube", 400, 410, 90) + box("TankBox", 100)
    volumes = volume("Pipe", "PipeTube", "G4_Be") + volume("Layer", "LayerTube", "G4_Si")
    volumes += volume(tracker, "TrackerTube", "G4_AIR", physvol("Pipe") + physvol("Layer"))
    volumes += volume("Shield", "ShieldTube", shield) + volume("Tank", "TankBox")
    tanks = "".join(
        physvol("Tank", *at).replace("<physvol>", f'<physvol name="tank" copynumber="{copy}">')
        for copy, at in enumerate(TANKS, 1)
    )
    return gdml(solids, volumes, physvol(tracker) + physvol("Shield") + tanks, world=4000)


def faulty_gdml():
    """Left and "Right é" overlap by 4 mm, Peg sticks 1 mm out of Holder, and Next only touches Left."""
    volumes = "".join(volume(name, "Cube") for name in ("Left", "Right é", "Next"))
    volumes += volume("Peg", "Small", "G4_Fe") + volume("Holder", "Cube", "G4_Al", physvol("Peg", x=6))
    daughters = physvol("Left") + physvol("Right é", x=16) + physvol("Next", x=-20) + physvol("Holder", y=200)
    return gdml(box("Cube", 20) + box("Small", 10), volumes, daughters)


def row_of_cubes(names, materials=None, pitch=100):
    """Cubes of 10 mm with these names (as XML), along x from 0, each of its own material of 1 g/cm3."""
    materials = materials or [f"Stuff{i}" for i in range(len(names))]
    return gdml(
        box("CubeBox", 10),
        "".join(volume(name, "CubeBox", material) for name, material in zip(names, materials)),
        "".join(physvol(name, x=pitch * i) for i, name in enumerate(names)),
        materials="".join(
            f'<material name="{name}" Z="6"><D value="1"/><atom value="12"/></material>' for name in materials
        ),
        world=2 * pitch * len(names),
    )


def numbers(text):
    return [float(number) for number in text.split(",")]


def picture(reply):
    assert reply.expect(200).headers["Content-Type"] == "image/png"
    image = Image.open(io.BytesIO(reply.body))
    image.load()
    return image


def svg_texts(reply):
    """The words of a figure, which must be well-formed and have only drawing elements."""
    assert reply.expect(200).headers["Content-Type"] == "image/svg+xml"
    root = ElementTree.fromstring(reply.body)
    tags = {element.tag.split("}")[1] for element in root.iter()}
    assert tags <= {"svg", "title", "g", "rect", "path", "text", "image"}
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


class Geometry:
    """Uploads a file, and asks about it. Keywords become query parameters."""

    def __init__(self, daemon, text):
        self.daemon, self.id = daemon, daemon.upload(text)["id"]

    def ask(self, endpoint, /, **query):
        return self.daemon.ask(self.id, endpoint, **query)

    def json(self, endpoint, /, **query):
        return self.ask(endpoint, **query).expect(200).json()

    def array(self, endpoint, /, **query):
        return np.load(io.BytesIO(self.ask(endpoint, format="npy", **query).expect(200).body))

    def image(self, text="", /, **query):
        return self.daemon.image(self.id, text, **query)

    def csv(self, endpoint, /, **query):
        reply = self.ask(endpoint, format="csv", **query).expect(200)
        assert reply.headers["Content-Type"].startswith("text/csv")
        return list(csv.DictReader(io.StringIO(reply.text, newline="")))

    def pixel(self, u, v, /, **query):
        """The value of the one ray at this place in the image plane."""
        return self.image(width=1, height=1, window=f"{u - 1},{u + 1},{v - 1},{v + 1}", **query).item()

    def refusal(self, endpoint, status=400, /, **query):
        return self.ask(endpoint, **query).problem(status)["detail"]
