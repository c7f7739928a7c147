"""An .apr file or series as a lazy array."""

import copy
import itertools
import json
import math
import os
import uuid
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arguments import Paths, keywords, lists_options, path_list
from ._indexing import Selection

# The most that one call of the engine reads, so that Ctrl-C is soon noticed.
_SLAB_VOXELS = 1 << 26


@dataclass(frozen=True, eq=False)
class Particles:
    """The particles of one channel and time point, with a row of each array apiece."""

    level: NDArray[np.uint8]
    """Cells of `finest_level` are single voxels. Each level below doubles the side."""
    position: NDArray[np.int32]
    """z, y and x of the cell's first voxel."""
    value: NDArray[Any]
    finest_level: int

    @property
    def cell_size(self) -> NDArray[np.int32]:
        """The side in voxels. A cell at the edge of the image is cut off there."""
        return np.int32(1) << (self.finest_level - self.level.astype(np.int32))

    def __len__(self) -> int:
        return len(self.level)


class Image:
    """A read-only array with the axes TCZYX, which `open` gives.

    Indexing it as in NumPy reads only what is picked, and gives a NumPy array.
    Several threads may read at once. A pickled image opens its files again.
    """

    ndim = 5

    def __init__(
        self,
        paths: list[str],
        whole_series: bool,
        options: dict[str, bool | bytes | None],
        halvings: int = 0,
    ) -> None:
        # A series opens its files as they are needed, whatever the working folder is then.
        paths = [os.path.join(os.getcwd(), path) for path in paths]
        self._arguments = (paths, whole_series, options)
        self._opened = _core.open(*self._arguments)
        self._levels = self._opened.pyramid()
        self._halvings = halvings
        self._token = uuid.uuid4().hex
        self.info: dict[str, Any] = json.loads(self._opened.describe())
        """What `apr info --json --metadata` prints. It describes the full resolution."""
        self.dtype: np.dtype[Any] = np.dtype(self.info["stored_dtype"])

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.info["shape_tczyx"][:2], *self._levels[self._halvings][1])

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def downsampling(self) -> int:
        """How many of the stack's voxels one of these spans along z, y and x."""
        return self._levels[self._halvings][0]

    @property
    def pyramid(self) -> list["Image"]:
        """This image, and then each of half the size before, down to one voxel.

        A voxel of a coarser image is the mean of those that it stands for.
        """
        images = [copy.copy(self) for _ in self._levels[self._halvings :]]
        for halvings, image in enumerate(images, self._halvings):
            image._halvings = halvings
        return images

    @property
    def voxel_size_um(self) -> tuple[float | None, ...]:
        """Along z, y and x. None is unknown."""
        sizes = self.info["voxel_size_um"]
        return tuple(size and size * self.downsampling for size in sizes)

    @property
    def time_interval_s(self) -> float | None:
        interval: float | None = self.info["time_interval_s"]
        return interval

    @property
    def channel_names(self) -> list[str | None]:
        return list(self.info["channel_names"])

    @property
    def channel_colours(self) -> list[str | None]:
        """Such as "#00FF00"."""
        return list(self.info["channel_colours"])

    @property
    def channel_display_ranges(self) -> list[tuple[float, float] | None]:
        """The values that the source shows as black and as brightest."""
        return [ends and tuple(ends) for ends in self.info["channel_display_ranges"]]

    @property
    def metadata(self) -> dict[str, str]:
        """What the acquisition software wrote, such as "ome_xml"."""
        return dict(self.info["metadata"])

    def particles(self, *, channel: int = 0, time: int = 0) -> Particles:
        """All particles of one channel and time point, at the full resolution."""
        level, position, value, finest = self._opened.particles(channel, time)
        return Particles(
            level,
            position.view(np.int32).reshape(-1, 3),
            value.view(self.dtype),
            finest,
        )

    def __getitem__(self, key: object) -> Any:
        return Selection(key, self.shape).read(self._read, self.dtype)

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the voxels are in a file, so an array of them is a copy")
        return np.asarray(self[...], dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<apr_studio.Image {self.info['path']!r} {self.shape} {self.dtype}>"

    def __copy__(self) -> "Image":
        twin = object.__new__(Image)
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Image, (*self._arguments, self._halvings)

    def __dask_tokenize__(self) -> object:
        # Not the path, since the file may have been replaced between two openings.
        return self._token, self._halvings

    def _read(self, ranges: Sequence[range]) -> NDArray[Any]:
        out = np.empty([len(indices) for indices in ranges], self.dtype)
        times, channels, z, y, x = ranges
        if out.size:
            for (t, time), (c, channel) in itertools.product(
                enumerate(times), enumerate(channels)
            ):
                self._read_stack(out[t, c], channel, time, z, y, x)
        return out

    def _read_stack(
        self, out: NDArray[Any], channel: int, time: int, z: range, y: range, x: range
    ) -> None:
        top, left = min(y[0], y[-1]), min(x[0], x[-1])
        rows, columns = abs(y[-1] - y[0]) + 1, abs(x[-1] - x[0]) + 1
        planes = max(1, _SLAB_VOXELS // (rows * columns)) if z.step == 1 else 1
        is_box = y.step == x.step == 1
        for first in range(0, len(z), planes):
            slab = out[first : first + planes]
            box = slab if is_box else np.empty((len(slab), rows, columns), self.dtype)
            corner = (z[first], top, left)
            self._opened.read_into(box, channel, time, corner, self.downsampling)
            if not is_box:
                slab[...] = box[:, :: y.step, :: x.step]


@lists_options(_core.open_options())
def open(path: Paths, **options: Any) -> Image:
    """Opens an .apr file, or a series given as a folder or a list of files.

    "cells.apr" also stands for cells_t0000.apr, cells_t0001.apr and so on. Any stack
    that `convert` reads opens too, without a pyramid or particles. Of the options,
    only `series` applies to .apr files. Notes become warnings.
    """
    paths = path_list(path)
    image = Image(paths, False, keywords(options))
    for note in image.info["notes"]:
        warnings.warn(f"{paths[0]}: {note}", stacklevel=2)
    count, name = image.info["series_count"], image.info["series_name"]
    if "apr" in image.info and count > 1 and options.get("series") is None:
        warnings.warn(
            f"{paths[0]}: It holds {count} series, and only {name} is opened. "
            "Choose which one to use with series=….",
            stacklevel=2,
        )
    return image
