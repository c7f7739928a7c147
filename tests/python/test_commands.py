"""apr_studio.convert and apr_studio.verify."""

import json
import os
import re
import signal
import threading
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apr_studio
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from numpy.typing import NDArray

type Stack = NDArray[Any]
type Program = Callable[..., str]


def endless(stack: Stack) -> Stack:
    """Takes minutes to convert, and no memory."""
    return np.broadcast_to(np.tile(stack[0, 0, 10], (15, 11)), (60_000, 1050, 1023))


def test_gives_what_the_command_line_gives(apr: Program) -> None:
    apr("sample", "--shape", "24,96,128", "-o", "a.tif")
    words = "--guard 4 --region 2:20,:,10: --voxel-size 2,1,1 --no-tree --threads 1"
    printed = json.loads(
        apr("convert", "a.tif", "-o", "b.apr", "--json", *words.split())
    )
    options: dict[str, Any] = {
        "guard": 4,
        "region": np.s_[2:20, :, 10:],
        "voxel_size": (2, 1, 1),
        "no_tree": True,
        "threads": 1,
    }
    expected = apr_studio.open("b.apr")
    for source, name in (("a.tif", "c.apr"), (apr_studio.open("a.tif")[0, 0], "d.apr")):
        [result] = apr_studio.convert(source, name, **options)
        assert result.keys() == printed.keys()
        assert result["particles"] == printed["particles"]
        assert_array_equal(apr_studio.open(name)[:], expected[:], strict=True)
        assert apr_studio.open(name).voxel_size_um == (2, 1, 1)
    report = json.loads(apr("verify", "b.apr", "--source", "a.tif", "--json"))
    assert dict(apr_studio.verify("b.apr", "a.tif")) == report


@pytest.mark.parametrize("command", ["convert", "verify"])
def test_has_every_option_of_the_command_line(apr: Program, command: str) -> None:
    options = set(re.findall(r"--([a-z][a-z-]+)", apr(command, "--help"))) - {"help"}
    keywords = re.findall(r"(\w+)=", getattr(apr_studio, command).__doc__)
    assert len(options) > 10
    assert {option.replace("-", "_") for option in options} <= set(keywords)


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda voxels: voxels[::-1, 3::2, ::-3],
        lambda voxels: voxels.transpose(1, 2, 0),
        lambda voxels: voxels.astype(">u2"),
        lambda voxels: voxels.astype(np.float64) / 4,
        lambda voxels: voxels.astype(np.float16),
        lambda voxels: voxels.astype(np.int64) - 500,
        lambda voxels: voxels > 300,
        lambda voxels: voxels[10],
        lambda voxels: np.broadcast_to(voxels[10, 20], (4, 5, 93)),
    ],
)
def test_takes_any_array(stack: Stack, arrange: Callable[[Stack], Stack]) -> None:
    array = arrange(stack[0, 0])
    apr_studio.convert(array, "a.apr", preset="lossless")
    assert_array_equal(apr_studio.open("a.apr")[:].reshape(array.shape), array)
    assert apr_studio.verify("a.apr", array)["lost_places"] == 0


def test_follows_the_named_axes(stack: Stack) -> None:
    array = np.moveaxis(stack[0], 0, -1)
    apr_studio.convert(array, "a.apr", axes="ZYXC", preset="lossless", channels=[1])
    assert_array_equal(apr_studio.open("a.apr")[0, 0], stack[0, 1])
    assert apr_studio.verify("a.apr", array)


def test_keeps_the_voxel_size_of_an_image(series: Path) -> None:
    apr_studio.convert(apr_studio.open(series).pyramid[1], "a.apr")
    assert apr_studio.open("a.apr").voxel_size_um == (4, 1, 0.5)


def test_does_not_copy_an_array(stack: Stack) -> None:
    array = np.tile(stack[0, 0], (2, 3, 3)).T
    tracemalloc.start()
    apr_studio.convert(array, "a.apr")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < array.nbytes / 10


def test_keeps_an_existing_file(stack: Stack) -> None:
    apr_studio.convert(stack[0, 0], "a.apr")
    before = Path("a.apr").read_bytes()
    with pytest.raises(FileExistsError, match="overwrite=True"):
        apr_studio.convert(stack[1, 0], "a.apr")
    with pytest.raises(FileExistsError):
        apr_studio.convert(stack[1, 0], "a.apr", skip_existing=True)
    assert Path("a.apr").read_bytes() == before
    apr_studio.convert(stack[1, 0], "a.apr", overwrite=True)
    assert apr_studio.verify("a.apr", stack[1, 0])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"gaurd": 3}, TypeError, "gaurd"),
        ({"overwrite": "no"}, TypeError, "True or False"),
        ({"mask": np.ones((21, 70, 93))}, TypeError, "path"),
        ({"threads": 0}, ValueError, "threads"),
        ({"channels": []}, ValueError, "channels"),
        ({"channels": [4]}, ValueError, "channel"),
        ({"memory": "1M"}, MemoryError, "memory="),
        ({"output": None}, ValueError, "must name a file"),
        ({"source": np.zeros((4, 4), complex)}, ValueError, "type"),
        ({"source": np.zeros(9)}, ValueError, "axes"),
        ({"source": np.zeros((0, 4, 4))}, ValueError, "empty"),
        ({"source": "absent.tif"}, FileNotFoundError, "absent.tif"),
    ],
)
def test_raises_ordinary_exceptions(
    stack: Stack, options: dict[str, Any], error: type[Exception], words: str
) -> None:
    with pytest.raises(error, match=words):
        apr_studio.convert(**{"source": stack[0, 0], "output": "a.apr", **options})
    assert os.listdir() == []


def test_one_failure_does_not_stop_a_batch(apr: Program) -> None:
    Path("a.tif").write_text("not an image")
    apr("sample", "--shape", "8,64,64", "-o", "b.tif")
    with pytest.raises(OSError, match="a.tif"):
        apr_studio.convert([Path("a.tif"), Path("b.tif")], "out")
    assert os.listdir("out") == ["b.apr"]
    assert apr_studio.verify("out", "b.tif")["files"] == 1


def test_takes_names_that_are_not_utf8(stack: Stack) -> None:
    name = os.fsdecode(b"caf\xe9.apr")
    [result] = apr_studio.convert(stack[0, 0], name)
    assert result["outputs"] == [name]
    assert apr_studio.verify(name, stack[0, 0])


def test_verify_reports_what_is_wrong(stack: Stack) -> None:
    apr_studio.convert(stack[0, 0], "a.apr")
    assert not apr_studio.verify("a.apr", stack[1, 0])
    apr_studio.convert(stack[0, 0], "b.apr", scale_floor=1e5, gradient_threshold=1e5)
    assert apr_studio.verify("b.apr", stack[0, 0])["lost_places"] > 0
    assert not apr_studio.verify("b.apr", stack[0, 0], max_lost=0)
    os.truncate("a.apr", 3000)
    report = apr_studio.verify("a.apr")
    assert not report.passed and "a.apr" in report["fault"]


def test_verifies_a_series_against_its_array(series: Path, stack: Stack) -> None:
    for path in (series, series / "cells.apr", sorted(series.iterdir())):
        assert apr_studio.verify(path, stack)["files"] == 3
        assert apr_studio.verify(path, stack)
        assert not apr_studio.verify(path, stack[::-1])


def test_reports_progress(stack: Stack) -> None:
    shares: list[float] = []

    def follow(share: float) -> None:
        shares.append(share)
        if share > 0:
            raise StopIteration

    with pytest.raises(StopIteration):
        apr_studio.convert(endless(stack), "a.apr", progress=follow, backend="cpu")
    assert 0 < shares[-1] < 1
    assert os.listdir() == []
    apr_studio.convert(stack[0, 0], "a.apr", progress=shares.append)
    assert shares.pop() == 1
    apr_studio.verify("a.apr", progress=shares.append)
    assert shares[-1] == 1


def test_ctrl_c_stops_it_and_other_threads_run(stack: Stack) -> None:
    # The timer needs the interpreter's lock.
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        apr_studio.convert(endless(stack), "a.apr", backend="cpu")
    signal.signal(signal.SIGINT, before)
    assert os.listdir() == []


def test_the_card_gives_the_same_particles(stack: Stack) -> None:
    try:
        apr_studio.convert(stack, "card.apr", backend="cuda")
    except RuntimeError as error:
        if os.path.exists("/dev/nvidiactl"):
            raise
        pytest.skip(str(error))
    apr_studio.convert(stack, "cpu.apr", backend="cpu")
    assert_array_equal(apr_studio.open("card.apr")[:], apr_studio.open("cpu.apr")[:])
