"""Make a wheel self-contained, so that it needs only glibc and zlib of the system.

Usage: bundle.py WHEEL OUTPUT_FOLDER, in the environment that built the wheel.

auditwheel copies the libraries into it, but leaves GCC's runtime to the system, whose
own is often too old for conda-forge's libraries. This adds private copies of that.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ENVIRONMENT = Path(sys.prefix)
# auditwheel copies nothing for a platform whose runtime is too old.
RECENT_PLATFORM = "manylinux_2_41_x86_64"


def run(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], text=True)


def add_copy(name: str, libraries: Path, users: list[Path]) -> Path:
    """Copies a library of the environment under a name that only `users` ask for."""
    copy = libraries / name.replace(".so", "-apr.so")
    run("x86_64-conda-linux-gnu-strip", ENVIRONMENT / "lib" / name, "-o", copy)
    run("patchelf", "--set-soname", copy.name, copy)
    run("patchelf", "--replace-needed", name, copy.name, *users)
    return copy


def add_runtime(module: Path, libraries: Path, scratch: Path) -> None:
    cxx_users = [
        file
        for file in (module, *libraries.iterdir())
        if "libstdc++.so.6" in run("patchelf", "--print-needed", file)
    ]
    cxx = add_copy("libstdc++.so.6", libraries, cxx_users)
    # Two libstdc++ in a process share their locales' "unique" symbols, and then crash.
    listing = run("x86_64-conda-linux-gnu-nm", "-Dj", "--defined-only", cxx)
    symbols = {line.split("@")[0] for line in listing.split() if "@" in line}
    names = scratch / "names.txt"
    names.write_text("".join(f"{name} apr{name}\n" for name in sorted(symbols)))
    run("patchelf", "--rename-dynamic-symbols", names, cxx, *cxx_users)
    add_copy("libgcc_s.so.1", libraries, [cxx, *cxx_users])
    # The system's is searched first, so that the process keeps a single unwinder.
    run("patchelf", "--add-needed", "libgcc_s.so.1", module)
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", *libraries.iterdir())


def add_licences(libraries: Path, folder: Path) -> None:
    """Names the conda packages that the libraries come from, and copies their licences."""
    wanted = {f"lib/{file.name.rsplit('-', 1)[0]}" for file in libraries.iterdir()}
    lines = []
    for record in sorted((ENVIRONMENT / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        name, files = package["name"], package["files"]
        if not any(file.split(".so")[0] in wanted for file in files if ".so" in file):
            continue
        lines.append(f"{name} {package['version']}: {package['license']}\n")
        texts = [
            *Path(package["extracted_package_dir"]).glob("info/licenses/**/*"),
            *(
                ENVIRONMENT / file
                for file in files
                if file.startswith("share/licenses/")
            ),
        ]
        if not texts:
            print(f"warning: conda's cache has no licence of {name}", file=sys.stderr)
        (folder / f"{name}.txt").write_bytes(
            b"\n\n".join(text.read_bytes() for text in texts if text.is_file())
        )
    (folder / "libraries.txt").write_text("".join(lines))


def platform_of(tree: Path) -> str:
    """auditwheel cannot tell: it takes the private runtime's versions for the system's."""
    needs = run("x86_64-conda-linux-gnu-readelf", "-V", *tree.rglob("*.so*"))
    glibc = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs)))
    return f"manylinux_2_{glibc}_x86_64"


def bundle(wheel: Path, output: Path, scratch: Path) -> None:
    repair = ["auditwheel", "repair", "--only-plat", "--plat", RECENT_PLATFORM]
    run(*repair, "-w", scratch / "recent", wheel)
    run("wheel", "unpack", "-d", scratch / "tree", *scratch.glob("recent/*.whl"))
    [tree] = scratch.glob("tree/*")
    [module] = tree.glob("apr_studio/*.so")
    [about] = tree.glob("*.dist-info")
    add_runtime(module, tree / "apr_studio.libs", scratch)
    add_licences(tree / "apr_studio.libs", about / "licenses")
    run("wheel", "pack", "-d", scratch, tree)
    [packed] = scratch.glob("*.whl")
    name = run("wheel", "tags", "--platform-tag", platform_of(tree), packed).strip()
    output.mkdir(parents=True, exist_ok=True)
    shutil.copy(scratch / name, output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        bundle(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary))
