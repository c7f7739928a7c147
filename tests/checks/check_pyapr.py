"""Check that pyapr reads what `apr convert` writes, and that `apr` reads what pyapr writes.

Usage: check_pyapr.py PATH_TO_APR, in the environment of environment.yml beside this file.
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import TypeAlias

import h5py
import hdf5plugin  # noqa: F401  (registers the Blosc filter)
import numpy as np
import pyapr
import tifffile
from numpy.typing import DTypeLike, NDArray
from scipy import ndimage

Voxels: TypeAlias = NDArray[np.generic]
APR = Path(sys.argv[-1]).resolve()


def make_stack(shape: tuple[int, ...], dtype: DTypeLike, seed: int = 0) -> Voxels:
    """Blurred spots over noise, so that there are particles of many levels."""
    rng = np.random.default_rng(seed)
    spots = np.zeros(shape)
    spots.flat[rng.integers(0, spots.size, 2 + spots.size // 60_000)] = 1
    spots = ndimage.gaussian_filter(spots, 2)
    counts = 20 + 200 * spots / spots.max() + rng.normal(0, 1, shape)
    gain = {"uint8": 1, "uint16": 13, "float32": 0.001}[np.dtype(dtype).name]
    return np.asarray(counts * gain).astype(dtype)


def run_apr(*arguments: object) -> None:
    done = subprocess.run(
        [APR, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise AssertionError(f"apr {arguments} failed: {done.stderr}")


def pyapr_voxels(path: Path, time: int = 0, dataset: str = "particles") -> Voxels:
    apr, values = pyapr.io.read(str(path), t=time, parts_name=dataset)
    return np.array(pyapr.reconstruction.reconstruct_constant(apr, values))


class PyaprCheck(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source = self.folder / "source.ome.tif"
        self.file = self.folder / "stack.apr"

    def convert(self, stack: Voxels, *options: object) -> None:
        axes = "TCZYX"[-stack.ndim :]
        tifffile.imwrite(
            self.source, stack, photometric="minisblack", metadata={"axes": axes}
        )
        # pyapr keeps some files open, so each conversion gets a new one.
        self.file = self.folder / f"{len(list(self.folder.iterdir()))}.apr"
        run_apr("convert", self.source, "-o", self.file, "--verify", *options)

    def our_voxels(self, *options: object) -> Voxels:
        output = self.folder / "back.ome.tif"
        run_apr("reconstruct", self.file, "-o", output, "--overwrite", *options)
        return np.asarray(tifffile.imread(output))

    def assert_same(self, found: Voxels, wanted: Voxels) -> None:
        np.testing.assert_array_equal(found.squeeze(), wanted.squeeze(), strict=True)

    def test_reads_every_type_and_shape(self) -> None:
        shapes = (
            (37, 130, 161),
            (1, 200, 301),
            (1, 1, 500),
            (300, 3, 5),
            (3, 4, 2),
            (1, 1, 2),
        )
        for dtype in ("uint8", "uint16", "float32"):
            for shape in shapes:
                with self.subTest(dtype=dtype, shape=shape):
                    self.convert(make_stack(shape, dtype))
                    self.assert_same(pyapr_voxels(self.file), self.our_voxels())

    def test_particles_of_one_voxel_give_back_the_source(self) -> None:
        stack = np.random.default_rng(1).integers(
            0, 65536, (40, 100, 120), dtype=np.uint16
        )
        self.convert(
            stack, "--smoothing", 0, "--scale-floor", 1, "--gradient-threshold", 0
        )
        self.assert_same(pyapr_voxels(self.file), stack)

    def test_the_manuals_example(self) -> None:
        self.convert(make_stack((48, 70, 90), "uint16"))
        manual = (Path(__file__).parents[2] / "docs/pyapr.md").read_text()
        example = manual.split("\n## pyapr\n")[1].split("```python")[1].split("```")[0]
        found: dict[str, Voxels] = {}
        exec(example.replace("cells.apr", str(self.file)), found)  # noqa: S102
        self.assert_same(found["voxels"], self.our_voxels())
        self.assert_same(found["plane"], self.our_voxels()[40])

    def test_lazy_slicer(self) -> None:
        for dtype in ("uint8", "uint16", "float32"):
            with self.subTest(dtype=dtype):
                self.convert(make_stack((48, 192, 256), dtype))
                ours = self.our_voxels()
                slicer = pyapr.reconstruction.LazySlicer(str(self.file))
                for where in (np.s_[17], np.s_[5:30, 41:99, 100:], np.s_[:, :, 7]):
                    self.assert_same(np.array(slicer[where]), ours[where])
                # Zoomed out, it shows the tree's values. Each is a mean, rounded once.
                slicer.set_level_delta(-1)
                means = ours.reshape(24, 2, 96, 2, 128, 2).mean(axis=(1, 3, 5))
                slack = 1e-6 if dtype == "float32" else 0.5
                np.testing.assert_allclose(
                    slicer[:, :, :], means.astype(float), rtol=0, atol=slack
                )

    def test_slices_and_filters_guarded_and_quantized_files(self) -> None:
        stack = make_stack((40, 100, 120), "uint16")
        stack[21, 50] += 150
        stack[9, 71, 33] += 900
        blank = np.full_like(stack, 7)
        mean = np.full((3, 3, 3), 1 / 27, np.float32)
        for source, preset in (
            (stack, "faint"),
            (stack, "compact"),
            (stack, "lossless"),
            (blank, "compact"),
        ):
            with self.subTest(preset=preset):
                self.convert(source, "--preset", preset)
                ours = self.our_voxels()
                slicer = pyapr.reconstruction.LazySlicer(str(self.file))
                self.assert_same(np.array(slicer[5:30, 41:99]), ours[5:30, 41:99])
                apr, values = pyapr.io.read(str(self.file))
                filtered = pyapr.reconstruction.reconstruct_constant(
                    apr, pyapr.filter.convolve(apr, values, mean)
                )
                # Across cells of different sizes the two filters differ by less than the noise.
                wanted = ndimage.uniform_filter(ours.astype(np.float32), 3)
                self.assertLess(np.abs(filtered - wanted).mean(), 2)
                around_spot = np.s_[9, 71, 33]
                self.assertAlmostEqual(
                    filtered[around_spot], wanted[around_spot], delta=5
                )

    def test_channels_and_time_points(self) -> None:
        volumes = [make_stack((12, 70, 90), "uint16", seed) for seed in range(6)]
        self.convert(np.reshape(volumes, (3, 2, 12, 70, 90)), "--single-file")
        ours = self.our_voxels()
        for time in range(3):
            for channel, dataset in enumerate(("particles", "particles_c1")):
                self.assert_same(
                    pyapr_voxels(self.file, time, dataset), ours[time, channel]
                )

    def test_quantized_values_and_no_tree(self) -> None:
        stack = make_stack((30, 90, 110), "uint16")
        stack[10:14, 20:30, 20:30] = 65535
        for options in (("--quantize", 0.5), ("--quantize", 3), ("--no-tree",)):
            with self.subTest(options=options):
                self.convert(stack, *options)
                voxels = pyapr_voxels(self.file)
                self.assert_same(voxels, self.our_voxels())
                self.assertGreater(int(voxels[12, 25, 25]), 64000)

    def test_voxel_size_reaches_napari(self) -> None:
        self.convert(make_stack((8, 40, 50), "uint16"), "--voxel-size", "2,0.5,0.25")
        parameters = pyapr.io.read_apr(str(self.file)).get_parameters()
        self.assertEqual((parameters.dz, parameters.dx, parameters.dy), (2, 0.5, 0.25))

    def test_file_is_no_larger_than_pyaprs(self) -> None:
        noisy = make_stack((64, 256, 256), "uint16")
        for name, stack in (
            ("noisy", noisy),
            ("smooth", ndimage.gaussian_filter(noisy, 3)),
        ):
            with self.subTest(name):
                self.convert(
                    stack, "--no-tree", "--scale-floor", 20, "--gradient-threshold", 0.1
                )
                theirs = self.folder / f"{name}.apr"
                pyapr.io.write(
                    str(theirs), *pyapr.io.read(str(self.file)), write_tree=False
                )
                self.assertLessEqual(
                    self.file.stat().st_size, 1.05 * theirs.stat().st_size
                )

    def test_we_read_what_pyapr_writes(self) -> None:
        for dtype in ("uint8", "uint16", "float32"):
            for tree in (False, True):
                with self.subTest(dtype=dtype, tree=tree):
                    stack = make_stack((33, 70, 101), dtype)
                    tifffile.imwrite(self.source, stack, metadata={"axes": "ZYX"})
                    apr, values = pyapr.converter.get_apr(stack)
                    pyapr.io.write(str(self.file), apr, values, write_tree=tree)
                    self.assert_same(self.our_voxels(), pyapr_voxels(self.file))
                    run_apr("verify", self.file, "--source", self.source)

    def test_we_read_pyaprs_channels_and_time_points(self) -> None:
        file = pyapr.io.APRFile()
        file.open(str(self.file), "WRITE")
        wanted = np.zeros((2, 4, 20, 50, 60), np.uint16)
        for time in range(2):
            for group in range(2):
                apr, _ = pyapr.converter.get_apr(
                    make_stack((20, 50, 60), "uint16", time + group)
                )
                file.write_apr(
                    apr, t=time, channel_name=f"dye{group}_", write_tree=False
                )
                for index in range(2):
                    values = pyapr.ShortParticles()
                    values.sample_image(apr, make_stack((20, 50, 60), "uint16", index))
                    file.write_particles(
                        f"v{index}", values, t=time, channel_name=f"dye{group}_"
                    )
                    voxels = pyapr.reconstruction.reconstruct_constant(apr, values)
                    wanted[time, 2 * group + index] = voxels
        file.close()
        self.assert_same(self.our_voxels(), wanted)

    def test_pyapr_may_add_values_to_our_file(self) -> None:
        volumes = [make_stack((12, 70, 90), "uint16", seed) for seed in range(2)]
        self.convert(np.array(volumes))
        before = self.our_voxels()
        apr, _ = pyapr.io.read(str(self.file))
        labels = pyapr.ShortParticles(apr.total_number_particles())
        labels.fill(7)
        pyapr.io.write_particles(str(self.file), labels, parts_name="labels")
        after = self.our_voxels()
        self.assert_same(after[:2], before)
        self.assertTrue((after[2] == 7).all())
        run_apr("verify", self.file, "--source", self.source)

    def test_h5py_reads_the_hdf5_export(self) -> None:
        self.convert(make_stack((19, 150, 140), "uint16"), "--voxel-size", "2,0.5,0.25")
        run_apr("reconstruct", self.file, "-o", self.folder / "back.h5")
        with h5py.File(self.folder / "back.h5") as file:
            self.assert_same(file["image"][:], pyapr_voxels(self.file))
            self.assertEqual(
                list(file["image"].attrs["element_size_um"]), [2, 0.5, 0.25]
            )


if __name__ == "__main__":
    if len(sys.argv) != 2 or not APR.is_file():
        sys.exit(__doc__)
    unittest.main(argv=sys.argv[:1], verbosity=2)
