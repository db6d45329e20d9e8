"""The declared bounds leave out versions that are known not to work. `.ci/lowest` finds those."""

import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement


@pytest.mark.parametrize(
    ("name", "versions"),
    [
        ("defusedxml", ["0.7.0"]),
        ("ezdxf", ["1.3.0", "1.4.3"]),
        ("matplotlib", ["3.7.0", "3.7.5", "3.8.3"]),
        ("pyglet", ["2.1.2", "2.1.3", "2.1.4"]),
        ("typer", ["0.16.0", "0.16.1", "0.17.0"]),
    ],
)
def test_no_requirement_allows_a_version_that_fails(name, versions):
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8")
    project = tomllib.loads(text)["project"]
    lines = chain(project["dependencies"], *project["optional-dependencies"].values())
    allowed = {
        tuple(each.specifier.filter(versions))
        for each in map(Requirement, lines)
        if each.name == name
    }
    assert allowed == {()}
