"""Make a wheel self-contained, for any Linux with glibc 2.28 or later.

Usage: bundle.py WHEEL OUTPUT_FOLDER, in the environment that built the wheel.

auditwheel copies the libraries into it, but leaves GCC's runtime to the system, whose
own is often too old for conda-forge's libraries. This adds private copies of that.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ENVIRONMENT = Path(sys.prefix)
# auditwheel copies nothing for a platform whose runtime is too old.
RECENT_PLATFORM = "manylinux_2_41_x86_64"
PLATFORM = "manylinux_2_28_x86_64"


def run(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], text=True)


def repair(wheel: Path, platform: str, folder: Path) -> None:
    run("auditwheel", "repair", "--only-plat", "--plat", platform, "-w", folder, wheel)


def add_copy(name: str, libraries: Path, users: list[Path]) -> Path:
    """Copies a library of the environment under a name that only `users` ask for."""
    copy = libraries / name.replace(".so", "-apr.so")
    run("x86_64-conda-linux-gnu-strip", ENVIRONMENT / "lib" / name, "-o", copy)
    run("patchelf", "--set-soname", copy.name, copy)
    run("patchelf", "--replace-needed", name, copy.name, *users)
    return copy


def add_runtime(module: Path, libraries: Path, scratch: Path) -> None:
    others = sorted(libraries.iterdir())
    # The module asks first, and for the system's, so the process keeps one unwinder.
    add_copy("libgcc_s.so.1", libraries, others)
    cxx_users = [
        file
        for file in (module, *others)
        if "libstdc++.so.6" in run("patchelf", "--print-needed", file)
    ]
    cxx = add_copy("libstdc++.so.6", libraries, cxx_users)
    # Two libstdc++ in a process share their locales' "unique" symbols, and then crash.
    listing = run("x86_64-conda-linux-gnu-nm", "-Dj", "--defined-only", cxx)
    symbols = {line.split("@")[0] for line in listing.split() if "@" in line}
    names = scratch / "names.txt"
    names.write_text("".join(f"{name} apr{name}\n" for name in sorted(symbols)))
    run("patchelf", "--rename-dynamic-symbols", names, cxx, *cxx_users)
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", *libraries.iterdir())


def add_licences(libraries: Path, folder: Path) -> None:
    """Copies the licence texts of the conda packages that the libraries come from."""
    wanted = {f"lib/{file.name.rsplit('-', 1)[0]}" for file in libraries.iterdir()}
    for record in (ENVIRONMENT / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if wanted & {
            name.split(".so")[0] for name in package["files"] if ".so" in name
        }:
            texts = Path(package["extracted_package_dir"], "info/licenses")
            shutil.copytree(texts, folder / package["name"])


def bundle(wheel: Path, output: Path, scratch: Path) -> None:
    repair(wheel, RECENT_PLATFORM, scratch / "recent")
    run("wheel", "unpack", "-d", scratch / "tree", *scratch.glob("recent/*.whl"))
    [tree] = scratch.glob("tree/*")
    [module] = tree.glob("apr_studio/*.so")
    [about] = tree.glob("*.dist-info")
    add_runtime(module, tree / "apr_studio.libs", scratch)
    add_licences(tree / "apr_studio.libs", about / "licenses")
    run("wheel", "pack", "-d", scratch, tree)
    [packed] = scratch.glob("*.whl")
    plain = run("wheel", "tags", "--platform-tag", "linux_x86_64", packed).strip()
    # This fails if anything is still needed that such a system lacks.
    repair(scratch / plain, PLATFORM, output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        bundle(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary))
