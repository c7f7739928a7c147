"""Time the Python package: reading beside pyapr, and converting beside the command line.

Usage: python_benchmark.py read FILE.apr PYTHON_WITH_PYAPR
       python_benchmark.py convert STACK PATH_TO_APR OUTPUT_FOLDER
pyapr needs an older Python, so each reader is timed in a process of its own. They take turns.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 3
PLANES = 15
BOXES = 5
BOX_SIDE = 256
OVERVIEW_HALVINGS = 3


def seconds_for(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def print_medians(rounds: list[dict[str, float]]) -> None:
    for name in sorted(rounds[0]):
        print(f"{name:28} {1000 * statistics.median(r[name] for r in rounds):9.2f} ms")


@contextmanager
def open_ours(file: str, halvings: int) -> Iterator[Callable[[Any], Any]]:
    import apr_studio

    image = apr_studio.open(file).pyramid[halvings]
    yield lambda key: image[(0, 0, *key)]


@contextmanager
def open_theirs(file: str, halvings: int) -> Iterator[Callable[[Any], Any]]:
    import pyapr

    slicer = pyapr.reconstruction.LazySlicer(file, level_delta=-halvings)
    yield lambda key: np.asarray(slicer[key])
    # Otherwise its datasets stay open, and the next slicer finds their chunks in HDF5's cache.
    for name in ("parts", "tree_parts", "apr_access", "tree_access", "aprfile"):
        getattr(slicer, name).close()


def time_reader(name: str, file: str, *lengths: str) -> None:
    """A first read is that of a newly opened file. The others go on in an open one."""
    opener = {"apr_studio": open_ours, "pyapr": open_theirs}[name]

    def times_for(halvings: int, keys: list[Any]) -> list[float]:
        with opener(file, halvings) as read:
            return [seconds_for(read, key) for key in keys]

    room = [max(int(length) - BOX_SIDE, 0) + 1 for length in lengths]
    rng = np.random.default_rng(0)
    planes = rng.integers(0, int(lengths[0]), PLANES).tolist()
    corners = rng.integers(0, room, (BOXES, 3)).tolist()
    reads: dict[str, tuple[int, list[Any]]] = {
        "plane": (0, [np.s_[z, :, :] for z in planes]),
        "overview": (OVERVIEW_HALVINGS, [np.s_[:, :, :]] * PLANES),
        "box": (0, [tuple(slice(i, i + BOX_SIDE) for i in c) for c in corners]),
    }
    # The threads that importing NumPy starts keep the cores busy for a moment.
    time.sleep(0.5)
    times = {}
    for what, (halvings, keys) in reads.items():
        firsts = [times_for(halvings, [key])[0] for key in keys]
        times[f"{what}, first, {name}"] = statistics.median(firsts)
        times[f"{what}, next, {name}"] = statistics.median(
            times_for(halvings, keys)[1:]
        )
    print(json.dumps(times))


def compare_reading(file: str, python_with_pyapr: str) -> None:
    import apr_studio

    lengths = [str(length) for length in apr_studio.open(file).shape[2:]]

    def run(python: str, name: str) -> Any:
        command = [python, __file__, "reader", name, file, *lengths]
        return json.loads(subprocess.check_output(command))

    print_medians(
        [
            run(sys.executable, "apr_studio") | run(python_with_pyapr, "pyapr")
            for _ in range(ROUNDS)
        ]
    )


def compare_converting(stack: str, apr: str, folder: str) -> None:
    import apr_studio

    array = apr_studio.open(stack)[:]
    output = Path(folder) / "python_benchmark.apr"

    def run(*words: Any) -> None:
        subprocess.run([apr, *words], check=True, capture_output=True)

    ways: dict[str, Callable[[], object]] = {
        "convert, command line": lambda: run("convert", stack, "-o", output),
        "convert, path": lambda: apr_studio.convert(stack, output),
        "convert, array": lambda: apr_studio.convert(array, output),
        "verify, command line": lambda: run("verify", output, "--source", stack),
        "verify, path": lambda: apr_studio.verify(output, stack),
        "verify, array": lambda: apr_studio.verify(output, array),
    }

    def time_way(name: str) -> float:
        if name.startswith("convert"):
            output.unlink(missing_ok=True)
        return seconds_for(ways[name])

    print_medians([{name: time_way(name) for name in ways} for _ in range(ROUNDS)])
    output.unlink()


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {
        "read": compare_reading,
        "reader": time_reader,
        "convert": compare_converting,
    }
    if len(sys.argv) < 4 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
