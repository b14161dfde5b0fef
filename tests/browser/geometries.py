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


WATER = tank(100)
WATER_WIDER = tank(120)
BARS = bars()
LEAD_DENSITY = 11.35
