"""Bad parameters get an error that names the cause."""

import pytest
from pytest import approx

ENDPOINTS = [
    "render?width=4",
    "slice?width=4",
    "ray?eta=0",
    "budget?rays=50",
    "overlaps?samples=8",
    "volumes?limit=9",
    "materials?format=json",
]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("render?widht=5", 'unknown parameter "widht"; did you mean "width"'),
        ("render?Width=5", 'did you mean "width"'),
        ("render?width=5&width=5", "width is given more than once"),
        ("render?width", "width needs a value"),
        ("render?volume=", "volume needs a value"),
        ("render?width=0", "width must be from 1 to"),
        ("render?width=-3", "width must be from 1 to"),
        ("render?width=2.5", "whole number"),
        ("render?width=0x10", "whole number"),
        ("render?width=12px", "whole number"),
        ("render?view=w", "view must be one of"),
        ("render?view=x&direction=1,0,0", "only one"),
        ("render?direction=0,0,0", "direction must not be 0,0,0"),
        ("render?direction=1,0", "3 numbers, dx,dy,dz"),
        ("render?direction=1,0,0,", "3 numbers"),
        ("render?direction=1,,0", "3 numbers"),
        ("render?direction=nan,0,1", "3 numbers"),
        ("render?origin=inf,0,0", "the numbers of origin must be from"),
        ("render?direction=1,2,3&up=-2,-4,-6", "parallel"),
        ("render?up=0,0,1", "parallel"),
        ("render?view=etaphi&up=0,0,1", "up does not apply"),
        ("render?view=etaphi&source=0,0,1", "source does not apply"),
        ("render?view=etaphi&window=-99,5,0,10", "eta must be from -40 to 40"),
        ("render?view=thetaphi&window=0,181,0,10", "theta must be from 0 to 180"),
        ("render?source=5,0,0", "source lies in the image plane"),
        ("render?window=0,1,1,1", "window is empty"),
        ("render?window=1,0,0,1", "window is reversed"),
        ("render?window=0,1e999,0,1", "window must be from"),
        ("render?range=5,5", "range is empty"),
        ("render?range=inf,0", "range is reversed"),
        ("render?samples=17", "samples must be from 1 to 16"),
        ("render?quantity=transmission", "energy"),
        ("render?quantity=transmission&energy=1000", "energy must be from 0.1 to 800 keV"),
        ("render?quantity=transmission&energy=0.05", "energy must be from 0.1 to 800 keV"),
        ("render?energy=60", "only to quantity=transmission"),
        ("render?format=f32&colormap=magma", "colormap applies only to format=png"),
        ("render?format=npy&limits=0,1", "limits applies only to format=png"),
        ("render?scale=log&limits=0,1", "above 0"),
        ("render?bits=16&colormap=magma", "gray"),
        ("render?volume=Ta*", "volume takes one name"),
        ("slice?minus=absent", 'unknown parameter "minus"'),
        ("render?within=0,5", "within is empty"),
        ("render?within=-1,5", "within must be from 0"),
        ("render?exclude=G4_Pb,", "empty name"),
        ("slice?view=etaphi", "view must be one of"),
        ("slice?range=0,1", 'unknown parameter "range"'),
        ("ray", "exactly one of direction"),
        ("ray?eta=1&theta=3", "exactly one of direction"),
        ("ray?direction=1,0,0&phi=3", "phi applies only"),
        ("budget?bins=0", "bins must be from 1"),
        ("budget?axis=costheta&span=-2,1", "span: costheta must be from -1 to 1"),
        ("budget?axis=phi&over=-180,180", "over: eta must be from"),
        ("budget?quantity=steps", "quantity must be one of"),
        ("budget?by=material&parts=Pipe", "parts applies only to by=volume"),
        ("budget?mother=Tracker&parts=Pipe", "only one"),
        ("budget?title=x", "only to format=svg"),
        ("overlaps?tolerance=0", "tolerance must be from"),
        ("volumes?limit=10001", "limit must be from 0 to 10000"),
        ("materials?minus=other", 'unknown parameter "minus"'),
    ],
)
def test_a_bad_parameter_is_a_400(toy, target, words):
    assert words in toy.refusal(target)


@pytest.mark.parametrize(
    "size", ["width=60000&height=60000", "width=99999999999999999999", "width=9&window=0,1,0,1e6"]
)
@pytest.mark.parametrize("endpoint", ["render", "slice"])
def test_too_large_an_image_is_a_413(toy, endpoint, size):
    assert "pixels" in toy.refusal(f"{endpoint}?{size}", 413)


@pytest.mark.parametrize("target", ENDPOINTS)
@pytest.mark.parametrize(
    ("parameter", "words"),
    [
        ("volume=Trakcer", 'volume: no volume is named "Trakcer"; did you mean "Tracker0x55aa0100"'),
        ("hide=Pipe,shield", 'hide: no volume is named "shield"; did you mean "Shield"'),
        ("exclude=G4_PB", 'did you mean "G4_Pb"'),
        ("only=G4_Si,Steel*", 'only: no material matches "Steel*"'),
        ("bogus=1", 'unknown parameter "bogus"'),
    ],
)
def test_every_topic_suggests_the_nearest_name(toy, target, parameter, words):
    assert words in toy.refusal(f"{target}&{parameter}")


def test_a_plus_sign_need_not_be_encoded(toy):
    plain = toy.image("window=-1000,1000,-500,500&width=8")
    assert toy.image("window=-1e+3,+1E%2B3,-5e2,%20500&width=8&") == approx(plain)


def test_bytes_that_are_not_text_are_quoted_safely(toy):
    assert "\ufffd" in toy.refusal("render?volume=%ff%fe")


def test_a_difference_needs_the_other_geometry_and_a_linear_scale(toy):
    assert "minus" in toy.refusal("render?minus=nothing-here", 404)
    assert "negative" in toy.refusal("render?scale=log", minus=toy.id)
