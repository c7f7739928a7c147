"""Rewrites PNG files with 256 colours, which makes them a third of the size."""

import sys

from PIL import Image

for path in sys.argv[1:]:
    image = Image.open(path).convert("RGB")
    palette = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=8)
    palette.save(path, optimize=True)
