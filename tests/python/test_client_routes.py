"""Each route's method, against closed forms and against the API's description."""

import inspect
import pickle

import numpy as np
import pytest
import xrayd
import yaml
from harness import ROOT, Daemon, cube, gdml, physvol, volume
from toy import DENSITY, TRACKER, X0, box, faulty_gdml, row_of_cubes, toy_gdml
from xrayd._geometry import Filters

API = yaml.safe_load((ROOT / "api/openapi.yaml").read_text())
METHODS = {"list": "geometries"}
BROWSERS = {"viewer", "viewerFile"}
WITH_A_FORMAT = {"format", "scale", "limits", "colormap", "bits", "title", "outline"}
OPERATIONS = {
    operation["operationId"]: (path, operation)
    for path, item in API["paths"].items()
    for verb, operation in item.items()
    if verb != "parameters" and operation["operationId"] not in BROWSERS
}
CENTRAL = {"bins": 2, "span": (-0.001, 0.001), "rays": 400}
ALONG_X_AND_Z = [[0, 0, 0, -1, 0, 0], [200, -100, 1200, 0, 0, 1]]


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_method_for_each_route_with_its_parameters(name):
    path, operation = OPERATIONS[name]
    described = [
        API["components"]["parameters"][each["$ref"].split("/")[-1]] if "$ref" in each else each
        for each in operation.get("parameters", [])
    ]
    method = getattr(xrayd.Geometry if "{id}" in path else xrayd.Client, METHODS.get(name, name))
    parameters = inspect.signature(method).parameters
    taken = {key for key, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY}
    taken |= Filters.__annotations__.keys() if "filters" in parameters else set()
    assert taken == {each["name"] for each in described if each["in"] == "query"} - WITH_A_FORMAT


def test_an_image_is_the_daemons_array(toy, daemon):
    image = toy.render(
        view="z", window=np.array([150, 350, -150, 50]), width=4, range=(1200, np.inf), only="G4_W*"
    )
    query = "view=z&window=150,350,-150,50&width=4&range=1200,inf&only=G4_W*"
    assert np.array_equal(np.asarray(image), daemon.image(toy.id, query))
    assert np.asarray(image).dtype == np.float32
    assert image[2:, :2] == pytest.approx(np.full((2, 2), 10)) and np.sum(image) == pytest.approx(40)
    assert (image.extent, image.unit, image.axes) == ((150, 350, -150, 50), "g/cm2", ("x", "y"))
    assert np.array_equal(image.basis, np.eye(3)) and image.overlap is None
    assert np.array_equal(2 * image - image, image.values)
    assert np.array_equal(pickle.loads(pickle.dumps(image)), image)


def test_a_slice_has_the_daemons_legend(toy):
    query = {"view": "z", "window": (-450, 450, -450, 450), "width": 300, "exclude": "G4_Galactic"}
    cut = toy.slice(**query)
    assert cut.legend.rows == toy.slice(**query, format="json").json()["legend"]
    assert cut[0, 0] == -1 and toy.materials()[cut[150, 150]]["name"] == "G4_AIR"


def test_a_budget(toy):
    budget = toy.budget(**CENTRAL, show="Tracker")
    assert budget.parts["G4_Si"] == pytest.approx([1 / X0["G4_Si"]] * 2, rel=1e-4)
    assert np.asarray(budget) == pytest.approx(sum(budget.parts.values()))
    assert (list(budget.edges), budget.unit, budget.axis) == ([-0.001, 0, 0.001], "X0", "eta")


@pytest.mark.parametrize(
    "group",
    [{"Light & thin": ["G4_Be", "G4_Si"], "Lead": "G4_Pb"}, ["Light & thin=G4_Be,G4_Si", "Lead=G4_Pb"]],
)
def test_groups_repeat(toy, group):
    parts = toy.budget(**CENTRAL, group=group, quantity="length").parts
    assert list(parts) == ["Light & thin", "Lead", "(other materials)"]
    assert parts["Light & thin"] == pytest.approx([3, 3], rel=1e-4)


def test_minus_takes_a_geometry_or_a_name(toy, client):
    thicker = client.upload(toy_gdml(layer=3).encode(), name="thicker")
    query = CENTRAL | {"quantity": "length", "only": "G4_Si"}
    assert thicker.budget(**query, minus=toy).total == pytest.approx([2, 2], rel=1e-4)
    assert toy.budget(**query, minus="thicker").total == pytest.approx([-2, -2], rel=1e-4)
    with xrayd.start() as other, pytest.raises(xrayd.Error, match="same daemon"):
        toy.render(minus=other.upload(cube(77).encode()))


def test_a_ray(toy):
    ray = toy.ray(eta=0, phi=45)
    assert ray["volume"] == [TRACKER, "Pipe", TRACKER, "Layer", TRACKER, "World", "Shield", "World"]
    assert (ray[1]["from"], ray[1]["to"]) == pytest.approx((20, 22))
    assert ray.total["x0"] == ray[-1]["x0"] > 10 / X0["G4_Pb"]


@pytest.mark.parametrize(
    "rows",
    [ALONG_X_AND_Z, np.float32(ALONG_X_AND_Z), np.array(ALONG_X_AND_Z, ">f8", order="F")],
    ids=["list", "float32", "fortran"],
)
def test_rays(toy, rows):
    rays = toy.rays(rows, only=["G4_Si", "G4_WATER"])
    assert rays.columns == ["density", "x0", "lambda"]
    assert rays["density"] == pytest.approx([DENSITY["G4_Si"] / 10, 10], rel=1e-4)
    assert toy.rays(rows, by="material")["G4_WATER"] == pytest.approx([0, 100])


def test_helices_and_segments(toy):
    radius = 1000 / (0.299792458 * 4 * 5)
    arc = 2 * radius * (np.arcsin(101 / (2 * radius)) - np.arcsin(100 / (2 * radius)))
    curved = toy.rays([[0, 0, 0, 1, 0, 0, 200, 5]], field=4, sagitta=1e-4, quantity="length", only="G4_Si")
    assert curved["length"] == pytest.approx([arc], rel=1e-3)

    frame = toy.rays(ALONG_X_AND_Z, segments=True, exclude=["G4_AIR", "G4_Galactic"]).to_pandas()
    assert frame[["row", "material", "volume"]].values.tolist() == [
        [0, "G4_Be", "Pipe"],
        [0, "G4_Si", "Layer"],
        [1, "G4_WATER", "Tank"],
    ]
    assert list(frame["to"] - frame["from"]) == pytest.approx([2, 1, 100])


def test_a_grid(toy):
    grid = toy.grid(axes=["z", "r"], bins=(2, 3), span=[(0, 2000), (98, 104)], only="G4_Si", samples=64)
    silicon = DENSITY["G4_Si"] * (101**2 - 100**2) / (102**2 - 100**2)
    assert np.asarray(grid) == pytest.approx(np.array([[0, silicon, 0], [0, 0, 0]]), rel=1e-3)
    assert [list(edges) for edges in grid.edges] == [[0, 1000, 2000], [98, 100, 102, 104]]
    assert (grid.axes, grid.unit) == (("z", "r"), "g/cm3")


def test_a_mass(toy):
    mass = toy.mass(only="G4_WATER", precision=0.01)
    assert mass.total == pytest.approx(2, rel=0.02) and mass.error <= 0.01 * mass.total
    assert mass.rows == [{"part": "G4_WATER", "mass": mass.total, "error": mass.errors["G4_WATER"]}]


def test_overlaps(client, toy):
    with pytest.warns(xrayd.XraydWarning, match="Peg"):
        faulty = client.upload(faulty_gdml().encode())
    found = faulty.overlaps()
    assert found["volumes"] == [["Left", "Right é"], ["Peg", "Holder"]]
    assert found["depth"] == pytest.approx([4, 1])
    assert repr(faulty.overlaps(limit=1)).startswith("1 of 2 overlaps")
    assert (len(faulty.overlaps(minus=faulty)), faulty.overlaps(minus=faulty).known) == (0, 2)
    assert not toy.overlaps() and list(toy.overlaps().to_pandas().columns) == found.columns
    hint = faulty.render(view="x", width=1, height=1, window=(199, 201, -1, 1)).overlap
    assert (hint["first"], hint["second"], hint["row"]) == ("Peg", "Holder", 0)
    assert hint["point"] == pytest.approx((10.5, 200, 0), abs=0.5)


def test_volumes_come_from_all_pages(client):
    names = [f"V{i}" for i in range(10_050)]
    daughters = "".join(physvol(name, x=2 * i) for i, name in enumerate(names))
    text = gdml(box("Box", 1), "".join(volume(name, "Box") for name in names), daughters, world=50_000)
    geometry = client.upload(text.encode())
    assert sorted(geometry.volumes()["name"]) == sorted(["World", *names])
    assert len(geometry.volumes(offset=20)) == 10_031
    page = geometry.volumes(offset=1, limit=2)
    assert (len(page), page.total) == (2, 10_051)


def test_any_name_works_in_a_list(client):
    geometry = client.upload(row_of_cubes(["a,b", "c+d &amp; é", "e"]).encode())
    ray = geometry.ray(origin=(-50, 0, 0), direction=(1, 0, 0), show=["a,b", "c+d & é"])
    assert [segment["volume"] for segment in ray if segment["counted"]] == ["a,b", "c+d & é"]


def test_a_format_gives_the_daemons_file(toy, daemon, tmp_path):
    png = toy.render(width=16, format="png", colormap="magma", limits=(0, 50))
    png.save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == daemon.ask(
        toy.id, "render?width=16&colormap=magma&limits=0,50"
    ).body
    assert (png.content_type, png.headers["x-xray-colormap"]) == ("image/png", "magma")
    assert toy.materials(format="csv").text.startswith("index,name")
    assert np.array_equal(toy.render(width=4, format="npy"), toy.render(width=4))
    with pytest.raises(TypeError, match="npy"):
        np.asarray(png)


def test_the_list_and_its_pages(tmp_path):
    daemon = Daemon(tmp_path)
    try:
        client = xrayd.connect(daemon.url.removeprefix("http://") + "/")
        ids = [client.upload(cube(side).encode(), name="cube").id for side in (10, 20, 30)]
        first = client.geometries(limit=2)
        last = client.geometries(limit=2, after=first.next)
        assert (len(first), first.total, last.next) == (2, 3, None)
        assert [geometry.id for geometry in first + last] == list(client.geometries().to_pandas()["id"])

        named = client.geometry("cube")
        client.upload(cube(10).encode(), name="cube")
        assert (named.id, named.description["names"], named.describe()["names"]) == (ids[2], ["cube"], [])
        named.delete()
        assert {geometry.id for geometry in client.geometries()} == set(ids[:2])

        (daemon.data_dir / "names/garbled").write_bytes(b"\xff")
        with pytest.warns(xrayd.XraydWarning, match="garbled"):
            assert len(client.geometries().damaged) == 1
    finally:
        daemon.stop()


def test_the_routes_of_the_service(client):
    assert client.health() == {"status": "alive"}
    assert client.readiness()["backend"] in ("cpu", "cuda")
    assert "\nxrayd_ready 1\n" in client.metrics()
    assert yaml.safe_load(client.specification())["paths"].keys() == API["paths"].keys()
