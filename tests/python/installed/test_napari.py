"""The reader, in napari's own window."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import apr_studio
import napari
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from numpy.typing import NDArray

type Stack = NDArray[Any]


@pytest.fixture
def viewer() -> Iterator[Any]:
    opened = napari.Viewer()
    yield opened
    opened.close()


def test_shows_channels_and_time_points(viewer: Any, stack: Stack) -> None:
    metadata = {
        "axes": "TCZYX",
        "PhysicalSizeZ": 2,
        "PhysicalSizeY": 0.5,
        "PhysicalSizeX": 0.5,
        "Channel": {"Name": ["GFP", "DAPI"], "Color": [0x00FF00FF, 0x0000FFFF]},
    }
    tifffile.imwrite("cells.ome.tif", stack, metadata=metadata)
    apr_studio.convert("cells.ome.tif", preset="lossless")
    layers = viewer.open("cells_t0001.apr", plugin=None)
    assert [layer.name for layer in layers] == ["GFP", "DAPI"]
    for channel, layer in enumerate(layers):
        assert layer.multiscale and len(layer.data) > 1
        assert tuple(layer.scale) == (1, 2, 0.5, 0.5)
        assert_array_equal(layer.data[0], stack[:, channel])
        layer.contrast_limits = (0, 2000)

    def centre_of(colour: int) -> Any:
        picture = viewer.screenshot(flash=False)
        assert picture[..., 0].max() == 0
        return np.argwhere(picture[..., colour] > 150).mean(axis=0)

    # The balls lie one above the other, and move to the right.
    for dimensions in (2, 3):
        viewer.dims.ndisplay = dimensions
        viewer.dims.current_step = (0, 10, 0, 0)
        green, blue = centre_of(1), centre_of(2)
        assert green[0] < blue[0] and abs(green[1] - blue[1]) < 5
        viewer.dims.current_step = (2, 10, 0, 0)
        assert centre_of(1)[1] > green[1] + 50


def test_shows_the_contrast_of_the_source(viewer: Any, stack: Stack) -> None:
    metadata = {"axes": "ZCYX", "Ranges": (50, 1800, 0, 65535)}
    tifffile.imwrite("a.tif", stack[0].swapaxes(0, 1), imagej=True, metadata=metadata)
    apr_studio.convert("a.tif")
    assert apr_studio.open("a.apr").channel_display_ranges == [(50, 1800), None]
    first, _ = viewer.open("a.apr", plugin=None)
    assert tuple(first.contrast_limits) == (50, 1800)


def test_opens_a_folder_with_every_series(viewer: Any, stack: Stack) -> None:
    Path("out").mkdir()
    apr_studio.convert(stack[:, :1], "out/a.apr", single_file=True)
    apr_studio.convert(stack[0, 0, 10], "out/b.apr", voxel_size=(1, 0.5, 0.5))
    layers = viewer.open("out", plugin="apr-studio")
    shapes = {layer.name: layer.data[0].shape for layer in layers}
    assert shapes == {"a": (3, 21, 70, 93), "b": (1, 70, 93)}


def test_says_what_is_wrong_with_a_file(viewer: Any) -> None:
    Path("a.apr").write_text("not an image")
    with pytest.raises(Exception, match="a.apr"):
        viewer.open("a.apr", plugin=None)
    assert not viewer.layers
