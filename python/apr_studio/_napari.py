"""The napari reader: a multiscale layer for each channel."""

import math
import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arguments import Paths, keywords, path_list
from ._image import Image

type Layer = tuple[list["View"], dict[str, Any], str]

# napari shows the coarsest image in 3D, so the pyramid ends at about this side.
_COARSEST_SIDE = 512
_CHANNEL_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")


class View:
    """A part of an image that is read only when it is made an array.

    napari may slice an image in several steps before it asks for the voxels.
    """

    def __init__(self, image: Image, parts: tuple[int | range, ...]) -> None:
        self._image = image
        self._parts = parts
        self.dtype = image.dtype
        self.shape = tuple(len(part) for part in parts if isinstance(part, range))
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)

    def __getitem__(self, key: Any) -> Any:
        items = list(key) if isinstance(key, tuple) else [key]
        is_plain = all(isinstance(item, int | np.integer | slice) for item in items)
        if not is_plain or len(items) > self.ndim:
            return np.asarray(self)[key]
        parts = tuple(
            part[items.pop(0)] if items and isinstance(part, range) else part
            for part in self._parts
        )
        view = View(self._image, parts)
        return view if view.ndim else np.asarray(view)[()]

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]:
        ranges = [
            part if isinstance(part, range) else range(part, part + 1)
            for part in self._parts
        ]
        return np.asarray(self._image._read(ranges).reshape(self.shape), dtype)

    def __len__(self) -> int:
        return self.shape[0]


def _views(image: Image, channel: int) -> list[View]:
    times = range(image.shape[0]) if image.shape[0] > 1 else 0
    views: list[View] = []
    for level in image.pyramid:
        views.append(View(level, (times, channel, *map(range, level.shape[2:]))))
        if len(views) > 1 and max(level.shape[2:]) <= _COARSEST_SIDE:
            break
    return views


def _axes(image: Image) -> dict[str, Any]:
    sizes = image.voxel_size_um
    # An unknown length is drawn like a known one, which keeps the proportions sane.
    stand_in = next(filter(None, reversed(sizes)), 1.0)
    first = 0 if image.shape[0] > 1 else 1
    return {
        "axis_labels": ("t", "z", "y", "x")[first:],
        "scale": (1.0, *(size or stand_in for size in sizes))[first:],
        "units": ("pixel", *("um" if size else "pixel" for size in sizes))[first:],
    }


def _layers(image: Image, visible: bool) -> list[Layer]:
    for note in image.info["notes"]:
        warnings.warn(f"{image.info['path']}: {note}", stacklevel=1)
    has_siblings = image.info["series_count"] > 1
    stem = os.path.basename(os.path.normpath(image.info["path"])).removesuffix(".apr")
    title = image.info["series_name"] or stem
    channels = image.shape[1]
    layers: list[Layer] = []
    for channel in range(channels):
        name = image.channel_names[channel]
        if name is None:
            name = f"{title} channel {channel}" if channels > 1 else title
        elif has_siblings:
            name = f"{title} {name}"
        usual = _CHANNEL_COLOURS[channel % len(_CHANNEL_COLOURS)]
        colour = image.channel_colours[channel]
        settings = {
            "name": name,
            "colormap": colour or (usual if channels > 1 else "gray"),
            "contrast_limits": image.channel_display_ranges[channel],
            "blending": "additive" if channels > 1 else "translucent",
            "multiscale": True,
            "rgb": False,
            "visible": visible,
            "metadata": image.info,
            **_axes(image),
        }
        layers.append((_views(image, channel), settings, "image"))
    return layers


def read_layers(path: Paths) -> list[Layer]:
    """A file brings the other time points of its series, and a folder every series."""
    paths = path_list(path)
    first = Image(paths, True, {})
    layers = _layers(first, visible=True)
    if len(paths) > 1 or os.path.isdir(paths[0]):
        for series in range(1, first.info["series_count"]):
            other = Image(paths, True, keywords({"series": series}))
            layers += _layers(other, visible=False)
    return layers


def get_reader(path: Paths) -> Callable[[Paths], list[Layer]] | None:
    return read_layers if all(map(_core.holds_particles, path_list(path))) else None
