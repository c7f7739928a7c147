"""The installed wheel, in one process with other packages."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import apr_studio
import dask.array
import pytest
from numpy.testing import assert_array_equal
from numpy.typing import NDArray

EXERCISES = {
    "apr_studio": """
import apr_studio, numpy
voxels = numpy.arange(9000, dtype="u2").reshape(9, 20, 50)
apr_studio.convert(voxels, "a.apr", preset="lossless", verify=True, overwrite=True)
assert (apr_studio.open("a.apr")[0, 0] == voxels).all()
assert not apr_studio.verify("a.apr", voxels[::-1])
""",
    "h5py": """
import h5py, hdf5plugin, numpy
with h5py.File("b.h5", "w") as file:
    ones = file.create_dataset("a", data=numpy.ones((9, 90, 90)), **hdf5plugin.Blosc())
    file.flush()
    assert ones.id.get_storage_size() < ones.nbytes / 10
""",
    # It loads another libstdc++, whose symbols are offered to all that comes later.
    "global": """
import ctypes
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
import scipy.io
scipy.io.mmwrite("c.mtx", [[1.5]])
""",
}
READ_EACH_OTHER = """
assert (apr_studio.open("b.h5")[:] == 1).all()
with h5py.File("a.apr") as file:
    values = file["ParticleRepr/t/particles"][:]
assert (values == apr_studio.open("a.apr").particles().value).all()
"""


@pytest.mark.parametrize(
    "order",
    ["apr_studio h5py global", "h5py apr_studio global", "global apr_studio h5py"],
)
def test_works_in_any_order(order: str) -> None:
    script = "".join(EXERCISES[name] for name in order.split()) * 2 + READ_EACH_OTHER
    subprocess.run([sys.executable, "-c", script], check=True)


def test_brings_all_its_libraries() -> None:
    package = Path(apr_studio.__file__).parent
    [module] = package.glob("_core.abi3.so")
    listing = subprocess.check_output(["ldd", module], text=True).splitlines()
    others = [line for line in listing if "=>" in line and f"{package}/" not in line]
    of_any_linux = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libz"}
    assert {line.split(".so")[0].strip() for line in others} <= of_any_linux
    assert (package / "_core.pyi").exists() and (package / "py.typed").exists()


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask_reads_it(series: Path, stack: NDArray[Any], scheduler: str) -> None:
    image = apr_studio.open(series)
    for chunks in ("auto", (1, 1, 8, 32, 64)):
        brightest = dask.array.from_array(image, chunks).max(axis=2)
        assert_array_equal(brightest.compute(scheduler=scheduler), stack.max(axis=2))
