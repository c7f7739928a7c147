"""Convert microscopy stacks to .apr files, verify them, and read them as arrays."""

import contextlib
import importlib
import os

from . import _core
from ._commands import Report, convert, verify
from ._image import Image, Particles, open

__all__ = ["Image", "Particles", "Report", "convert", "open", "verify"]
__version__: str = _core.version

# Unless the wheel brought an HDF5 of its own, h5py may share ours. hdf5plugin must then
# come first: it would not replace the engine's Blosc filter, which cannot encode.
if not os.path.isdir(__path__[0] + ".libs"):
    with contextlib.suppress(ImportError):
        importlib.import_module("hdf5plugin")
