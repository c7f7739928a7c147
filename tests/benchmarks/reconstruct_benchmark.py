"""Time constant reconstruction, file to file, by `apr reconstruct` and by pyapr.

Usage: reconstruct_benchmark.py PATH_TO_APR FILE.apr OUTPUT_FOLDER, in the environment of tests/checks.
Our time is that of the whole process, which syncs its output. pyapr's leaves out starting Python
and importing it, and is given with and without a sync.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyapr
import tifffile

ROUNDS = 7


def seconds_for(work: Callable[[], object], output: Path) -> float:
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    output.unlink()
    return seconds


def main(apr: str, file: str, folder: str) -> None:
    output = Path(folder) / "reconstruct_benchmark.tif"

    def ours() -> None:
        command = [apr, "reconstruct", file, "-o", str(output)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def theirs() -> None:
        voxels = pyapr.reconstruction.reconstruct_constant(*pyapr.io.read(file))
        tifffile.imwrite(output, voxels, photometric="minisblack")

    def theirs_synced() -> None:
        theirs()
        with open(output, "rb") as written:
            os.fsync(written.fileno())

    # They take turns, since whoever runs first pays for memory that the system has not used yet.
    ways = {"apr": ours, "pyapr": theirs, "pyapr, synced": theirs_synced}
    rounds = [
        [seconds_for(way, output) for way in ways.values()] for _ in range(ROUNDS)
    ]
    for name, seconds in zip(ways, zip(*rounds)):
        print(f"{name:14} {statistics.median(seconds):.3f} s")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
