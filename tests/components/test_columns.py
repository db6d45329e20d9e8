"""Declaring array components, apart from any simulation."""

import copy
import math
import pickle
from dataclasses import dataclass
from typing import ClassVar

import pytest

from footfall.components import Body, Columns, Vision
from footfall.game import FootfallError


class Stamina(Columns):
    seconds: float = 10.0
    tired: bool = False
    rests: "int" = 0
    LIMIT: ClassVar[str] = "no field"


def test_fields_have_defaults_and_keep_their_types():
    stamina = Stamina(2, rests=3.0)
    assert repr(stamina) == "Stamina(seconds=2, tired=False, rests=3)"
    assert [type(stamina.seconds), type(stamina.tired), type(stamina.rests)] == [float, bool, int]
    assert Stamina(math.inf).seconds == math.inf


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"seconds": math.nan}, "seconds"),
        ({"seconds": [1, math.nan]}, "seconds"),
        ({"seconds": "3"}, "seconds"),
        ({"seconds": [[1, 2]]}, "one each"),
        ({"rests": 1.5}, "whole"),
        ({"rests": [1, 1.5]}, "whole"),
        ({"rests": 2**70}, "64 bits"),
        ({"tired": 2}, "True or False"),
        ({"tired": None}, "True or False"),
        ({"secnds": 1}, "takes seconds, tired, rests"),
    ],
)
def test_bad_values_are_refused(fields, cause):
    with pytest.raises(FootfallError, match=cause):
        Stamina(**fields)


@pytest.mark.parametrize(
    ("name", "kind", "values", "cause"),
    [
        ("label", str, {"label": "x"}, "float, int or bool"),
        ("points", int, {}, "needs a default"),
        ("points", int, {"points": 0.5}, "whole"),
        ("entities", int, {"entities": 0}, "cannot be so named"),
    ],
)
def test_bad_declarations_are_refused(name, kind, values, cause):
    with pytest.raises(FootfallError, match=cause):
        type("Bad", (Columns,), {"__annotations__": {name: kind}, **values})


def test_a_subclass_adds_fields_and_changes_defaults():
    class Athlete(Stamina):
        seconds = 60
        medals: int = 1

    class Giant(Body):
        radius: float = 2.0

    assert (Athlete().seconds, Athlete().medals, Stamina().seconds) == (60, 1, 10)
    assert (Giant().radius, Body().radius) == (2, 0.3)
    with pytest.raises(FootfallError, match="at least 0"):
        Giant(-1)


def test_it_may_be_a_dataclass_too():
    @dataclass
    class Health(Columns):
        points: int = 7
        armour: float = 0.5

    assert (Health(armour=2).points, Health(armour=2).armour) == (7, 2)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda it: pickle.loads(pickle.dumps(it))])
def test_copies_are_independent(duplicate):
    vision = Vision(4, only=["a", Stamina], capacity=3)
    twin = duplicate(vision)
    twin.range = 9
    assert (vision.range, twin.range, twin.only, twin.capacity) == (4, 9, ("a", Stamina), 3)
