"""`apr convert` and `apr verify` as functions."""

import json
import shutil
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Path, Paths, is_path, keywords, lists_options, path_list
from ._image import Image


class Report(Mapping[str, Any]):
    """What `apr verify --json` prints. It is true only if the check passed.

    A file may pass and yet have lost places, unless `max_lost` forbids them.
    """

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    @property
    def passed(self) -> bool:
        return bool(self._entries["passed"])

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"Report({self._entries!r})"


def _numbers(source: object) -> NDArray[Any]:
    array = np.asarray(source)
    if array.dtype == np.bool_:
        return array.view(np.uint8)
    # Only a field of packed records has such strides.
    if array.itemsize and any(stride % array.itemsize for stride in array.strides):
        return array.copy()
    return array


@lists_options(_core.convert_options())
def convert(
    source: Paths | ArrayLike,
    output: Path | None = None,
    *,
    progress: Callable[[float], object] | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Converts an array, a stack's file or folder, or a list of those paths.

    A NumPy array is read in place. Its axes are YX, ZYX or TCZYX, unless `axes`
    names them. `progress` is called with the finished share, from 0 to 1.

    Returns what `apr convert --json` prints: a dictionary for each series, whose
    "outputs" are the files. Notes become warnings. If some stacks fail, the others
    are still converted, and then the first failure is raised.
    """
    if isinstance(source, Image) and any(source.voxel_size_um):
        options.setdefault("voxel_size", source.voxel_size_um)
    given: Any = source
    are_paths = is_path(given) or (
        isinstance(given, list | tuple | Iterator)
        and all(map(is_path, given := list(given)))
    )
    outcomes = _core.convert(
        path_list(given) if are_paths else [],
        None if are_paths else _numbers(given),
        keywords({**options, "output": output}),
        progress,
        shutil.which("apr") if options.get("slurm") else None,
    )
    results = [json.loads(line) for line, _ in outcomes]
    for result in results:
        for note in result["notes"]:
            warnings.warn(f"{result['input']}: {note}", stacklevel=2)
    if failures := [failure for _, failure in outcomes if failure is not None]:
        for other in failures[1:]:
            failures[0].add_note(f"Also failed: {other}")
        raise failures[0]
    return results


@lists_options(_core.verify_options())
def verify(
    path: Paths,
    source: Path | ArrayLike | None = None,
    *,
    progress: Callable[[float], object] | None = None,
    **options: Any,
) -> Report:
    """Checks an .apr file, several or a folder, and compares them with `source`.

    The source is what was converted: a path or an array. Without it, only damage
    is looked for. What is wrong with a file is reported, not raised.
    """
    array = None if source is None or is_path(source) else _numbers(source)
    options["source"] = source if array is None else None
    line = _core.verify(path_list(path), array, keywords(options), progress)
    return Report(json.loads(line))
