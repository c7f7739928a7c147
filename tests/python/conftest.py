"""Stacks for the tests of the Python package. The program apr must be on PATH."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apr_studio
import numpy as np
import pytest
from numpy.typing import NDArray


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def apr() -> Callable[..., str]:
    """Runs the command line, and gives what it prints."""
    return lambda *words: subprocess.check_output(["apr", *map(str, words)], text=True)


@pytest.fixture(scope="session")
def stack() -> NDArray[Any]:
    """TCZYX: a bright ball on noise, in another place at each time and in each channel."""
    t, c, z, y, x = np.ogrid[:3, :2, :21, :70, :93]
    squares = (z - 10) ** 2 + (y - 20 - 25 * c) ** 2 + (x - 20 - 25 * t) ** 2
    counts = np.random.default_rng(0).poisson(100 + 2000 * np.exp(-squares / 40))
    return np.asarray(counts, np.uint16)


@pytest.fixture(scope="session")
def series(stack: NDArray[Any], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder that holds `stack` exactly, as a file for each time point."""
    folder = tmp_path_factory.mktemp("series")
    apr_studio.convert(
        stack, folder / "cells.apr", preset="lossless", voxel_size=(2, 0.5, 0.25)
    )
    return folder
