"""Python's values in the forms that the command line's options take."""

import os
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

type Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
type Paths = Path | Sequence[Path]


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | bytes | os.PathLike)


def path_list(paths: Paths) -> list[str]:
    several: Any = [paths] if is_path(paths) else paths
    names = [os.fsdecode(path) for path in several]
    if not names or not all(names):
        raise ValueError("no file is named")
    return names


def _text(value: object) -> str:
    if value is None:
        return ""
    if is_path(value):
        return os.fsdecode(value)
    if isinstance(value, slice) and value.step in (None, 1):
        return f"{_text(value.start)}:{_text(value.stop)}"
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_text(item)}" for key, item in value.items())
    if getattr(value, "ndim", 1) > 1:
        raise TypeError("no option takes an image as an array; give a file's path")
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
        return ",".join(_text(item) for item in value)
    return str(value)


def keywords(options: Mapping[str, object]) -> dict[str, bool | bytes | None]:
    def form(value: object) -> bool | bytes | None:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        return None if value is None else os.fsencode(_text(value))

    return {name: form(value) for name, value in options.items()}


def lists_options[F](rows: list[tuple[str, str, str]]) -> Callable[[F], F]:
    """Adds the command line's help for each option to a function's docstring."""

    def add(function: F) -> F:
        lines = [function.__doc__ or "", "Options:"]
        for keyword, value_name, explanation in rows:
            lines.append(f"  {keyword}={value_name or 'True'}")
            lines.append(textwrap.indent(textwrap.fill(explanation), " " * 6))
        function.__doc__ = "\n".join(lines)
        return function

    return add
