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

RUNS = 3


def median_seconds(work: Callable[[], object], output: Path) -> float:
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
        output.unlink()
    return statistics.median(seconds)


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

    for name, work in (
        ("apr", ours),
        ("pyapr", theirs),
        ("pyapr, synced", theirs_synced),
    ):
        print(f"{name:14} {median_seconds(work, output):.3f} s", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
