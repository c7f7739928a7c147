"""Time constant reconstruction, file to file, by `apr reconstruct` and by pyapr.

Usage: reconstruct_benchmark.py PATH_TO_APR FILE.apr OUTPUT_FOLDER, in the environment of tests/checks.
Our time is that of the whole process; pyapr's leaves out starting Python and importing it.
"""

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

    our_seconds = median_seconds(ours, output)
    their_seconds = median_seconds(theirs, output)
    ratio = their_seconds / our_seconds
    print(
        f"apr {our_seconds:.3f} s, pyapr {their_seconds:.3f} s: {ratio:.1f} times as fast"
    )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
