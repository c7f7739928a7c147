"""NumPy's indexing, on an image that can only be read box by box."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Reader = Callable[[Sequence[range]], NDArray[Any]]
type _Indices = NDArray[np.intp]

# An index along these axes, which are t, c and z, picks a plane.
_PLANE_AXES = 3


def _as_item(item: object) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    array = np.asarray(item)
    if array.size == 0 and not isinstance(item, np.ndarray):
        return array.astype(np.intp)
    if array.dtype.kind in "iu" or (array.dtype.kind == "b" and array.ndim > 0):
        return array
    raise IndexError(
        "only integers, slices, ..., None and arrays of integers or booleans are indices"
    )


def _axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return 1 if isinstance(item, slice) or item.dtype.kind != "b" else int(item.ndim)


def _within(indices: NDArray[Any], axis: int, length: int) -> _Indices:
    for end in (int(indices.min()), int(indices.max())) if indices.size else ():
        if not -length <= end < length:
            raise IndexError(
                f"index {end} is out of bounds for axis {axis} with size {length}"
            )
    return np.asarray(indices.astype(np.intp) % length)


class Selection:
    """What a key picks: a range on each axis with a slice, and points on the others."""

    def __init__(self, key: object, shape: tuple[int, ...]) -> None:
        items = [_as_item(item) for item in (key if isinstance(key, tuple) else (key,))]
        ellipses = sum(item is Ellipsis for item in items)
        spare = len(shape) - sum(map(_axes_taken, items))
        if spare < 0 or ellipses > 1:
            raise IndexError(f"too many indices for an image of {len(shape)} axes")
        self._gives_array = ellipses > 0
        self._ranges = [range(length) for length in shape]
        self._points: dict[int, _Indices] = {}
        # Of the result's axes, without those of the points.
        self._lengths: list[int] = []
        self._points_place = 0
        self._axis = 0
        places = [i for i, item in enumerate(items) if isinstance(item, np.ndarray)]
        together = bool(places) and places[-1] - places[0] < len(places)
        for item in items if ellipses else [*items, Ellipsis]:
            if item is None:
                self._lengths.append(1)
            elif isinstance(item, np.ndarray):
                # NumPy puts the points' axes first, unless their indices stand together.
                self._points_place = len(self._lengths) if together else 0
                self._add_points(item, shape)
            else:
                for part in [slice(None)] * spare if item is Ellipsis else [item]:
                    self._ranges[self._axis] = self._ranges[self._axis][part]
                    self._lengths.append(len(self._ranges[self._axis]))
                    self._axis += 1

    def _add_points(self, item: NDArray[Any], shape: tuple[int, ...]) -> None:
        is_mask = item.dtype.kind == "b"
        if is_mask and item.shape != shape[self._axis : self._axis + item.ndim]:
            raise IndexError(f"a mask of shape {item.shape} does not fit the image")
        for indices in item.nonzero() if is_mask else [item]:
            self._points[self._axis] = _within(indices, self._axis, shape[self._axis])
            self._axis += 1

    def read(self, reader: Reader, dtype: np.dtype[Any]) -> Any:
        try:
            points = np.broadcast(*self._points.values()).shape if self._points else ()
        except ValueError as mismatch:
            raise IndexError(str(mismatch)) from None
        if points:
            result = self._read_points(reader, dtype, points)
            axes = np.arange(len(points))
            return np.moveaxis(result, list(axes), list(axes + self._points_place))
        ranges = self._ranges.copy()
        for axis, index in self._points.items():
            ranges[axis] = range(index, index + 1)
        result = reader(ranges).reshape(self._lengths)
        return result if self._gives_array or self._lengths else result[()]

    def _read_points(
        self, reader: Reader, dtype: np.dtype[Any], shape: tuple[int, ...]
    ) -> NDArray[Any]:
        """Reads only the planes that have points, and of each the box around them."""
        points = {
            axis: np.broadcast_to(indices, shape).ravel()
            for axis, indices in self._points.items()
        }
        plane = np.zeros(np.prod(shape), np.int64)
        for axis in points.keys() & range(_PLANE_AXES):
            plane = plane * len(self._ranges[axis]) + points[axis]
        order = np.argsort(plane, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(plane[order])) + 1)
        result = np.empty((len(plane), *self._lengths), dtype)
        for group in groups if result.size else []:
            ranges = self._ranges.copy()
            offsets = []
            for axis, indices in points.items():
                chosen = indices[group]
                ranges[axis] = range(chosen.min(), chosen.max() + 1)
                offsets.append(chosen - ranges[axis].start)
            box = np.moveaxis(reader(ranges), list(points), range(len(points)))
            result[group] = box[tuple(offsets)].reshape(len(group), *self._lengths)
        return result.reshape(*shape, *self._lengths)
