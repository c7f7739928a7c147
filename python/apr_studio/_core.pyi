"""The compiled module. Only the modules beside it use it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type _Keywords = dict[str, bool | bytes | None]
type _Progress = Callable[[float], object] | None
type _Bytes = NDArray[np.uint8]

version: str

class OpenedImage:
    def describe(self) -> str: ...
    def pyramid(self) -> list[tuple[int, tuple[int, int, int]]]: ...
    def read_into(
        self,
        out: NDArray[Any],
        channel: int,
        time: int,
        corner: tuple[int, int, int],
        downsampling: int,
    ) -> None: ...
    def particles(
        self, channel: int, time: int
    ) -> tuple[_Bytes, _Bytes, _Bytes, int]: ...

def open(
    paths: Sequence[str], whole_series: bool, keywords: _Keywords
) -> OpenedImage: ...
def holds_particles(path: str) -> bool: ...
def convert(
    inputs: Sequence[str],
    array: NDArray[Any] | None,
    keywords: _Keywords,
    progress: _Progress,
    program: str | None,
) -> list[tuple[str, Exception | None]]: ...
def verify(
    paths: Sequence[str],
    array: NDArray[Any] | None,
    keywords: _Keywords,
    progress: _Progress,
) -> str: ...
def open_options() -> list[tuple[str, str, str]]: ...
def convert_options() -> list[tuple[str, str, str]]: ...
def verify_options() -> list[tuple[str, str, str]]: ...
