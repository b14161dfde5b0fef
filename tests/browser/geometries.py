"""Small geometries whose pictures are known."""

from xml.sax.saxutils import escape

from harness import gdml, physvol, volume


def tank(side):
    """A cube of water with a lead core of 20 mm, and a lead block of 40 mm at x = 150, y = 100."""
    solids = "".join(
        f'<box name="{name}" x="{size}" y="{size}" z="{size}"/>'
        for name, size in {"tank": side, "core": 20, "block": 40}.items()
    )
    volumes = (
        volume("Core", "core", "G4_Pb")
        + volume("Tank", "tank", "G4_WATER", physvol("Core"))
        + volume("Block", "block", "G4_Pb")
    )
    return gdml(solids, volumes, physvol("Tank") + physvol("Block", x=150, y=100))


def bars(first="Left", material="Foam"):
    """Two bars that overlap by 2 mm around x = 100, y = 50, z = 300. The names may be any text."""
    first, material = (escape(name, {'"': "&quot;"}) for name in (first, material))
    return gdml(
        '<box name="bar" x="102" y="40" z="40"/>',
        volume(first, "bar", material) + volume("Right", "bar", "G4_Fe"),
        physvol(first, x=50, y=50, z=300) + physvol("Right", x=150, y=50, z=300),
        materials=f'<material name="{material}"><D value="0.5"/><fraction n="0.9" ref="G4_C"/></material>',
    )


def swallowed():
    """A lead cube of 400 mm, 726 kg, lost in a cube of air of 600 mm that is placed before it."""
    return gdml(
        '<box name="large" x="600" y="600" z="600"/><box name="small" x="400" y="400" z="400"/>',
        volume("Envelope", "large", "G4_AIR") + volume("Calorimeter", "small", "G4_Pb"),
        physvol("Envelope") + physvol("Calorimeter"),
    )


def barrel():
    """A silicon tube from r = 100 to 120 mm and 400 mm long, and an iron half disc at z = 300 and y > 0."""
    tubes = {"layer": (100, 120, 400, 360), "disc": (50, 200, 40, 180)}
    solids = "".join(
        f'<tube name="{name}" rmin="{inner}" rmax="{outer}" z="{length}" deltaphi="{angle}" aunit="deg"/>'
        for name, (inner, outer, length, angle) in tubes.items()
    )
    volumes = volume("Layer", "layer", "G4_Si") + volume("Disc", "disc", "G4_Fe")
    return gdml(solids, volumes, physvol("Layer") + physvol("Disc", z=300))


# A tetrahedron with three edges of 10 along the axes.
CORNERS = "0 0 0", "10 0 0", "0 10 0", "0 0 10"
FACES = (0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)
OBJ = "".join([*(f"v {c}\n" for c in CORNERS), *(f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in FACES)])
STL = "solid\n{}endsolid\n".format(
    "".join(
        "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n".format(
            "".join(f"vertex {CORNERS[i]}\n" for i in face)
        )
        for face in FACES
    )
)
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 4\nproperty list uchar int vertex_indices\nend_header\n"
    + "".join([*(f"{c}\n" for c in CORNERS), *(f"3 {a} {b} {c}\n" for a, b, c in FACES)])
)

WATER = tank(100)
WATER_WIDER = tank(120)
BARS = bars()
LEAD_DENSITY = 11.35
