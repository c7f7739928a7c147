#!/usr/bin/env bash
# packaging/build.sh conda       the packages apr-studio and apr-studio-headless
# packaging/build.sh installer   the same, and the installer for people without conda
# The results are left in build/packages.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=packaging/environment.sh
. "$here/environment.sh"

case ${1:-} in
conda | installer) ;;
*) sed -n '2,4s/^# //p' "$0" >&2 && exit 2 ;;
esac

results=$here/../build/packages
# Outside the checkout, since conda's compilers cannot work in a path with spaces.
work=$cache/package-build
APR_VERSION=$(sed -n 's/^project(AprStudio VERSION \([0-9.]*\).*/\1/p' "$here/../CMakeLists.txt")
export APR_VERSION CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}

tool() { in_environment "$cache/packaging-tools" "$@"; }
ensure_environment "$here/tools.yml" "$cache/packaging-tools"

# rattler-build would reuse what it compiled from older sources. Its paths stay the same, so ccache does that safely.
rm -rf "$work"
tool rattler-build build --recipe "$here/conda" --channel conda-forge --output-dir "$work" \
    --experimental --no-build-id --env-isolation none
mkdir -p "$results"
cp -r --no-preserve=mode "$work/linux-64" "$work/noarch" "$results"

if [ "$1" = installer ]; then
    APR_CHANNEL=$work tool constructor "$here/installer" --output-dir "$work" --cache-dir "$work/constructor"
    cp "$work"/apr-studio-*.sh* "$work/licenses.json" "$results"
fi
say "The results are in $(readlink -f "$results")"
