"""The examples of docs/pyapr.md. tests/checks/check_pyapr.py runs that of pyapr."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apr_studio
import napari
import pytest
import tifffile
from numpy.testing import assert_array_equal
from vtkmodules.vtkIOHDF import vtkHDFReader

MANUAL = Path(__file__).parents[3] / "docs/pyapr.md"
type Follow = Callable[[str], dict[str, Any]]


@pytest.fixture
def follow(apr: Callable[..., str]) -> Follow:
    """Runs the examples under a heading, and gives their variables."""
    apr("sample", "--shape", "64,320,320", "-o", "cells.tif")

    def run(heading: str) -> dict[str, Any]:
        if heading != "Python":
            apr("convert", "cells.tif")
        section = MANUAL.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        variables: dict[str, Any] = {}
        for command in re.findall(r"^apr (.*)", section, re.MULTILINE):
            apr(*shlex.split(command, comments=True))
        for code in re.findall(r"```python\n(.*?)```", section, re.DOTALL):
            exec(code, variables)  # noqa: S102
        return variables

    return run


def test_python(follow: Follow) -> None:
    found = follow("Python")
    assert found["report"]["lost_places"] == 0
    assert_array_equal(found["projection"], found["image"][0, 0].max(axis=0))


def test_napari(follow: Follow, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(napari, "run", lambda: None)
    viewer = follow("napari")["viewer"]
    assert viewer.screenshot(flash=False).std() > 0
    assert_array_equal(viewer.layers[0].data[0], apr_studio.open("cells.apr")[0, 0])
    viewer.close()


def test_fiji(follow: Follow) -> None:
    follow("Fiji")
    image = apr_studio.open("cells.apr")
    assert_array_equal(tifffile.imread("cell.ome.tif"), image[0, 0, 20:60, 100:300, :])
    assert_array_equal(tifffile.imread("overview.ome.tif"), image.pyramid[2][0, 0])


def test_paraview(follow: Follow) -> None:
    follow("ParaView")
    reader = vtkHDFReader()
    reader.SetFileName("cells.vtkhdf")
    reader.Update()
    values = reader.GetOutput().GetPointData().GetArray("value")
    assert sorted(memoryview(values)) == sorted(
        apr_studio.open("cells.apr").particles().value
    )


def test_h5py(follow: Follow) -> None:
    found = follow("h5py")
    assert len(found["about"]["channels"]) == 1 and b"<OME" in found["ome_xml"]
