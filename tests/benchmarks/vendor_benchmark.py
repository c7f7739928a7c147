"""Time reading CZI, ND2 and LIF files beside czifile, nd2 and liffile.

Usage: vendor_benchmark.py PATH_TO_READ_BENCHMARK STACK.tif FOLDER [FILE...]
It writes the planes of a 16-bit stack into FOLDER in each format, or in those named, unless they are there.
The other readers have their default settings. For the comparison, both sides open the file and read
the whole image into fresh memory. Each of those times is the best of five.
"""

import importlib
import struct
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

Stack = NDArray[np.uint16]


def czi(stack: Stack, side: int, zstd: bool) -> Iterator[bytes]:
    """Each plane has `side` × `side` tiles that overlap by a tenth."""

    import imagecodecs

    def segment(name: str, data: bytes) -> bytes:
        data += bytes(-len(data) % 32)
        return struct.pack("<16sqq", name.encode(), len(data), len(data)) + data

    count, height, width = stack.shape
    xml = b"<ImageDocument><Metadata/></ImageDocument>"
    segments = [segment("ZISRAWMETADATA", struct.pack("<i252x", len(xml)) + xml)]
    directory = struct.pack("<i124x", count // side**2 * side**2)
    offset = 544 + len(segments[0])
    for index, tile in enumerate(stack[: count // side**2 * side**2]):
        z, m = divmod(index, side**2)
        spans = {
            b"X": (m % side * (width * 9 // 10), width),
            b"Y": (m // side * (height * 9 // 10), height),
            b"Z": (z, 1),
            b"C": (0, 1),
            b"M": (m, 1),
        }
        entry = struct.pack("<2siqii6xi", b"DV", 1, offset, 0, 6 * zstd, len(spans))
        for name, (start, size) in spans.items():
            entry += struct.pack("<4siifi", name, start, size, 0, size)
        pixels = tile.tobytes()
        if zstd:
            pixels = b"\3\1\1" + imagecodecs.zstd_encode(pixels[::2] + pixels[1::2], 1)
        header = (struct.pack("<iiq", 0, 0, len(pixels)) + entry).ljust(256, b"\0")
        segments.append(segment("ZISRAWSUBBLOCK", header + pixels))
        directory += entry
        offset += len(segments[-1])
    yield segment("ZISRAWFILE", struct.pack("<i48xqq444x", 1, offset, 544))
    yield from segments
    yield segment("ZISRAWDIRECTORY", directory)


def nd2_item(name: str, value: float | dict[str, Any]) -> bytes:
    head = bytes([len(name) + 1]) + (name + "\0").encode("utf-16-le")
    if isinstance(value, float):
        return b"\6" + head + struct.pack("<d", value)
    if isinstance(value, int):
        return b"\3" + head + struct.pack("<I", value)
    items = b"".join(nd2_item(*item) for item in value.items())
    sizes = struct.pack("<IQ", len(value), 13 + len(head) + len(items))
    return b"\13" + head + sizes + items + bytes(8 * len(value))


def nd2_file(stack: Stack, channels: int) -> Iterator[bytes]:
    depth, (height, width) = len(stack) // channels, stack.shape[1:]
    attributes = {
        "uiWidth": width,
        "uiWidthBytes": 2 * channels * width,
        "uiHeight": height,
        "uiComp": channels,
        "uiBpcInMemory": 16,
        "uiBpcSignificant": 16,
        "uiSequenceCount": depth,
        "uiVirtualComponents": channels,
        "eCompression": 2,
    }
    loop = {"eType": 4, "uLoopPars": {"uiCount": depth, "dZStep": 1.0}}
    chunks = {
        "ImageAttributesLV!": nd2_item("SLxImageAttributes", attributes),
        "ImageMetadataLV!": nd2_item("SLxExperiment", loop),
        "ImageMetadataSeqLV|0!": nd2_item("SLxPictureMetadata", {"dCalibration": 1.0}),
    }
    for z in range(depth):
        pixels = np.stack(list(stack[z::depth][:channels]), axis=-1)
        chunks[f"ImageDataSeq|{z}!"] = bytes(8) + pixels.tobytes()

    def chunk(name: str, name_bytes: int, data: bytes) -> bytes:
        header = struct.pack("<IIQ", 0x0ABECEDA, name_bytes, len(data))
        return header + name.encode().ljust(name_bytes, b"\0") + data

    first = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", 32, b"Ver3.0".ljust(64, b"\0"))
    yield first.ljust(4096, b"\0")
    offset, index = 4096, b""
    for name, data in chunks.items():
        index += name.encode() + struct.pack("<QQ", offset, len(data))
        whole = chunk(name, 4072, data)
        yield whole + bytes(-len(whole) % 4096)
        offset += len(whole) + -len(whole) % 4096
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", offset)
    yield chunk("ND2 FILEMAP SIGNATURE NAME 0001!", 32, index)


def lif(stack: Stack) -> Iterator[bytes]:
    def text(words: str) -> bytes:
        return struct.pack("<ci", b"*", len(words)) + words.encode("utf-16-le")

    dimensions = "".join(
        f'<DimensionDescription DimID="{3 - axis}" NumberOfElements="{stack.shape[axis]}" Origin="0" '
        f'Length="1e-4" Unit="m" BitInc="0" BytesInc="{stack.strides[axis]}"/>'
        for axis in (2, 1, 0)
    )
    xml = text(
        '<LMSDataContainerHeader Version="2"><Element Name="project"><Children><Element Name="stack">'
        '<Data><Image><ImageDescription><Channels><ChannelDescription DataType="0" ChannelTag="0" '
        'Resolution="16" Min="0" Max="65535" LUTName="Gray" IsLUTInverted="0" BitInc="0" BytesInc="0" '
        'NameOfMeasuredQuantity="" Unit=""/>'
        f"</Channels><Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
        f'<Memory Size="{stack.nbytes}" MemoryBlockID="MemBlock_1"/></Element></Children></Element>'
        "</LMSDataContainerHeader>"
    )
    for header in (xml, struct.pack("<cQ", b"*", stack.nbytes) + text("MemBlock_1")):
        yield struct.pack("<ii", 0x70, len(header)) + header
    yield stack.tobytes()


WRITERS: dict[str, Callable[[Stack], Iterator[bytes]]] = {
    "stack.czi": lambda stack: czi(stack, 1, False),
    "mosaic.czi": lambda stack: czi(stack, 4, False),
    "zstd.czi": lambda stack: czi(stack, 1, True),
    "zstd_mosaic.czi": lambda stack: czi(stack, 4, True),
    "stack.nd2": lambda stack: nd2_file(stack, 1),
    "two_channels.nd2": lambda stack: nd2_file(stack, 2),
    "stack.lif": lif,
}
PEERS = {".czi": "czifile", ".nd2": "nd2", ".lif": "liffile"}


def compare(benchmark: str, path: Path) -> None:
    sizes: list[int] = []
    read = importlib.import_module(PEERS[path.suffix]).imread
    seconds = timeit.repeat(lambda: sizes.append(read(path).nbytes), number=1)
    theirs = sizes[0] / min(seconds) / 1e9
    output = subprocess.check_output([benchmark, "--whole", path], text=True)
    line = output.splitlines()[-1]
    print(f"{line} {theirs:10.2f} {float(line.split()[-1]) / theirs:9.1f}×", flush=True)


def main(benchmark: str, stack: str, folder: str, *names: str) -> None:
    header = subprocess.check_output([benchmark, "--whole"], text=True).strip()
    print(f"{header} {'Peer, GB/s':>10} {'Of peer':>10}")
    for name in names or WRITERS:
        path = Path(folder, name)
        if not path.exists():
            with path.open("wb") as file:
                file.writelines(WRITERS[name](tifffile.imread(stack)))
        compare(benchmark, path)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
