"""apr_studio.open, and the image that it gives."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import apr_studio
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

type Stack = NDArray[Any]


def test_opens_a_series_in_every_way(series: Path, stack: Stack) -> None:
    files = sorted(series.iterdir())
    for path in (series, series / "cells.apr", files, os.fsencode(series)):
        assert_array_equal(np.asarray(apr_studio.open(path)), stack, strict=True)
    assert_array_equal(apr_studio.open(files[1])[:], stack[1:2], strict=True)


def test_describes_the_image(series: Path, stack: Stack) -> None:
    image = apr_studio.open(series)
    for name in ("shape", "dtype", "ndim", "size", "nbytes"):
        assert getattr(image, name) == getattr(stack, name)
    assert image.voxel_size_um == (2, 0.5, 0.25)
    assert image.pyramid[2].voxel_size_um == (8, 2, 1)
    assert image.channel_names == [None, None]
    assert image.channel_display_ranges == [None, None]


def test_indexes_as_numpy_does(series: Path, stack: Stack) -> None:
    image = apr_studio.open(series)
    rng = np.random.default_rng(1)

    def any_index(length: int) -> Any:
        first, last = rng.integers(-length - 2, length + 2, 2)
        choices = [
            int(rng.integers(-length, length)),
            slice(None),
            slice(first, last),
            slice(first, None, int(rng.choice([-3, -1, 2, 7]))),
            list(rng.integers(-length, length, 3)),
            rng.integers(0, length, (2, 1)),
            rng.permutation(length) < 1,
        ]
        return choices[rng.integers(len(choices))]

    keys: list[Any] = [(), ..., [], stack > 1500, (1, 1, 2, 3, 4, ...), (0,) * 5]
    for _ in range(400):
        key = [any_index(length) for length in stack.shape]
        first, last = sorted(rng.integers(0, 6, 2))
        if rng.random() < 0.4:
            key[first:last] = [...]
        if rng.random() < 0.3:
            key.insert(last, None)
        keys.append(tuple(key))
    for key in keys:
        assert type(image[key]) is type(stack[key]), key
        assert_array_equal(image[key], stack[key], str(key), strict=True)


@pytest.mark.parametrize(
    "key",
    [3, -4, 2**70, (0,) * 6, 0.5, "t", (..., ...), [True], ([0, 1], [0, 1, 0])],
    ids=str,
)
def test_refuses_a_wrong_index(series: Path, key: object) -> None:
    with pytest.raises(IndexError):
        apr_studio.open(series)[key]


@pytest.mark.parametrize("no_tree", [False, True])
def test_coarser_images_are_means(stack: Stack, no_tree: bool) -> None:
    apr_studio.convert(stack[0, 0], "a.apr", no_tree=no_tree)
    pyramid = apr_studio.open("a.apr").pyramid
    assert pyramid[-1].shape == (1,) * 5
    for image in pyramid[1:]:
        side = image.downsampling
        sums, counts = pyramid[0][0, 0].astype(float), np.ones(stack.shape[2:])
        for axis, length in enumerate(stack.shape[2:]):
            starts = np.arange(0, length, side)
            sums = np.add.reduceat(sums, starts, axis)
            counts = np.add.reduceat(counts, starts, axis)
        assert_allclose(image[0, 0], sums / counts, atol=1)


def test_particles_tile_the_image(stack: Stack) -> None:
    apr_studio.convert(stack, "a.apr", single_file=True)
    image = apr_studio.open("a.apr")
    particles = image.particles(channel=1, time=2)
    assert len(set(particles.level)) > 2
    painted, times_painted = np.zeros((2, *stack.shape[2:]), stack.dtype)
    for corner, side, value in zip(
        particles.position, particles.cell_size, particles.value, strict=True
    ):
        cell = tuple(slice(first, first + side) for first in corner)
        painted[cell] = value
        times_painted[cell] += 1
    assert (times_painted == 1).all()
    assert_array_equal(painted, image[2, 1])
    for wrong in ({"channel": 2}, {"channel": -1}, {"time": 3}, {"time": -1}):
        with pytest.raises(ValueError):
            image.particles(**wrong)


def test_gives_the_voxels_of_an_export(stack: Stack, apr: Callable[..., str]) -> None:
    apr_studio.convert(stack, "a.apr", single_file=True, quantize=1)
    apr("reconstruct", "a.apr", "-o", "a.ome.tif")
    assert_array_equal(apr_studio.open("a.apr")[:], apr_studio.open("a.ome.tif")[:])


def test_threads_read_at_once(series: Path, stack: Stack) -> None:
    image = apr_studio.open(series)
    keys = list(np.ndindex(stack.shape[:3]))
    with ThreadPoolExecutor(8) as threads:
        planes = list(threads.map(image.__getitem__, keys))
    assert_array_equal(np.reshape(planes, stack.shape), stack)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_other_processes_read(series: Path, stack: Stack) -> None:
    image = apr_studio.open(series)
    coarse = image.pyramid[1]
    assert_array_equal(pickle.loads(pickle.dumps(coarse))[:], coarse[:])
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(image.__getitem__, range(3)).get(60), stack)


def test_no_worker_runs_while_python_forks(series: Path) -> None:
    script = """
import apr_studio, os, sys
image = apr_studio.open(sys.argv[1])
before = image[:]
if os.fork() == 0:
    os._exit(0)
assert len(os.listdir("/proc/self/task")) == 1
assert (image[:] == before).all()
"""
    alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", script, series], check=True, env=alone)


def test_python_may_exit_while_a_thread_reads(series: Path) -> None:
    script = """
import apr_studio, sys, threading, time
image = apr_studio.open(sys.argv[1])
def read():
    while True:
        image[:]
threading.Thread(target=read, daemon=True).start()
time.sleep(0.1)
"""
    subprocess.run([sys.executable, "-c", script, series], check=True)


def test_survives_a_change_of_folder(series: Path, stack: Stack) -> None:
    os.chdir(series)
    image = apr_studio.open("cells.apr")
    os.chdir("/")
    assert_array_equal(image[2], stack[2])


def test_names_what_is_wrong_with_a_file(series: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent.apr"):
        apr_studio.open("absent.apr")
    cut = shutil.copy(series / "cells_t0000.apr", "cut.apr")
    os.truncate(cut, os.path.getsize(cut) // 2)
    with pytest.raises(OSError, match="cut.apr"):
        apr_studio.open(cut)[:]
    with pytest.raises(ValueError, match="only option"):
        apr_studio.open(series, axes="ZYX")
