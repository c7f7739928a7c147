#!/usr/bin/env bash
# packaging/build.sh wheel       the Python package, with all the libraries that it needs
# packaging/build.sh conda       the packages apr-studio, apr-studio-headless and apr-studio-python
# packaging/build.sh installer   the same, and the installer for people without conda
# The results are left in build/packages.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=packaging/environment.sh
. "$here/environment.sh"

root=$(dirname "$here")
results=$root/build/packages
# Outside the checkout, since conda's compilers cannot work in a path with spaces.
work=$cache/package-build

inside() { in_build_environment "$root" "$@"; }

build_wheel() {
    local plain=$root/build-wheel/plain
    rm -rf "$plain"
    CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache \
        inside pip wheel --verbose --no-build-isolation --no-deps --wheel-dir "$plain" "$root/python"
    inside python "$here/wheel/bundle.py" "$plain"/*.whl "$results"
}

tool() { in_environment "$cache/packaging-tools" "$@"; }

build_channel() {
    APR_VERSION=$(sed -n 's/^project(AprStudio VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
    export APR_VERSION CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}
    ensure_environment "$here/tools.yml" "$cache/packaging-tools"
    # rattler-build would reuse what it compiled from older sources. Its paths stay the same, so ccache does that safely.
    rm -rf "$work"
    tool rattler-build build --recipe "$here/conda" --channel conda-forge --output-dir "$work" \
        --experimental --no-build-id --env-isolation none
    mkdir -p "$results"
    cp -r --no-preserve=mode "$work/linux-64" "$work/noarch" "$results"
}

build_installer() {
    APR_CHANNEL=$work tool constructor "$here/installer" --output-dir "$work" --cache-dir "$work/constructor"
    cp "$work"/apr-studio-*.sh* "$work/licenses.json" "$results"
}

case ${1:-} in
wheel) build_wheel ;;
conda) build_channel ;;
installer)
    build_channel
    build_installer
    ;;
*) sed -n '2,5s/^# //p' "$0" >&2 && exit 2 ;;
esac
say "The results are in $results"
