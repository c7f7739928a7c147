"""Check that ome-zarr and zarr read the OME-Zarr that `apr reconstruct` writes.

Usage: check_ome_zarr.py PATH_TO_APR, in the environment of environment.yml beside this file.
"""

import itertools
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import zarr
from check_pyapr import APR, Voxels, make_stack, run_apr
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from ome_zarr_models import open_ome_zarr

VERSIONS = ("0.4", "0.5")


class OmeZarrCheck(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "stack.apr"
        self.store = self.folder / "back.ome.zarr"

    def convert(self, stack: Voxels, *options: object) -> None:
        source = self.folder / "source.ome.tif"
        facts: dict[str, Any] = {"axes": "TCZYX", "TimeIncrement": 1.5}
        facts["Channel"] = {"Name": ["nuclei", "µ-tubules"][: stack.shape[1]]}
        tifffile.imwrite(source, stack, photometric="minisblack", metadata=facts)
        self.file.unlink(missing_ok=True)
        run_apr("convert", source, "-o", self.file, "--single-file", *options)

    def export(self, *options: object) -> Any:
        """The image as ome-zarr gives it to napari, once it has passed the schema."""
        run_apr("reconstruct", self.file, "-o", self.store, "--overwrite", *options)
        open_ome_zarr(zarr.open_group(self.store, mode="r"))
        location = parse_url(self.store)
        assert location is not None
        return next(iter(Reader(location)()))

    def tiff_voxels(self, *options: object) -> Voxels:
        output = self.folder / "back.ome.tif"
        run_apr("reconstruct", self.file, "-o", output, "--overwrite", *options)
        return np.asarray(tifffile.imread(output, squeeze=False))[..., 0]

    def test_every_level_type_and_version(self) -> None:
        for dtype in ("uint8", "uint16", "float32"):
            self.convert(make_stack((1, 1, 19, 300, 530), dtype))
            wanted = [self.tiff_voxels("--downsample", side) for side in (1, 2, 4)]
            for version, more in itertools.product(VERSIONS, ([], ["--uncompressed"])):
                with self.subTest(dtype=dtype, version=version, more=more):
                    levels = self.export("--zarr-version", version, *more).data
                    for found, level in zip(levels, wanted, strict=True):
                        np.testing.assert_array_equal(found, level, strict=True)
                    group = zarr.open_group(self.store, mode="r")
                    self.assertEqual(
                        group.metadata.zarr_format, 2 + VERSIONS.index(version)
                    )

    def test_a_coarser_level_holds_the_means_of_the_source(self) -> None:
        stack = make_stack((1, 1, 8, 64, 600), "uint16")
        self.convert(stack)
        means = stack.astype(float).reshape(2, 4, 16, 4, 150, 4).mean(axis=(1, 3, 5))
        split = self.tiff_voxels("--mode", "levels", "--downsample", 4)[0, 0] >= 8
        self.assertTrue(split.any())
        found = np.asarray(self.export().data[2])[0, 0]
        np.testing.assert_allclose(found[split], means[split], atol=0.5)

    def test_a_region_of_a_series_keeps_its_place_and_names(self) -> None:
        self.convert(
            make_stack((3, 2, 9, 40, 330), "uint16"), "--voxel-size", "2,0.5,0.25"
        )
        whole = self.tiff_voxels()
        for version in VERSIONS:
            image = self.export("--zarr-version", version, "--region", "1:8,:,31:")
            np.testing.assert_array_equal(image.data[0], whole[:, :, 1:8, :, 31:])
            self.assertEqual(image.metadata["channel_names"], ["nuclei", "µ-tubules"])
            fine, coarse = image.metadata["coordinateTransformations"]
            self.assertEqual(fine[0]["scale"], [1.5, 1, 2, 0.5, 0.25])
            self.assertEqual(fine[1]["translation"], [0, 0, 2, 0, 7.75])
            self.assertEqual(coarse[0]["scale"], [1.5, 1, 4, 1, 0.5])
            self.assertEqual(coarse[1]["translation"], [0, 0, 1, 0.25, 7.625])
            last = np.asarray(image.data[1])[:, 1]
            self.assertEqual(
                image.metadata["contrast_limits"][1], [last.min(), last.max()]
            )
            texts = zarr.open_group(self.store / "source_metadata", mode="r").attrs
            self.assertIn("µ-tubules", str(texts["ome_xml"]))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not APR.is_file():
        sys.exit(__doc__)
    unittest.main(argv=sys.argv[:1], verbosity=2)
