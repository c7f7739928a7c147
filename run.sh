#!/usr/bin/env bash
# Sets up what is missing, builds, and runs. `./run.sh --help` lists the ways.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
# shellcheck source=packaging/environment.sh
. "$root/packaging/environment.sh"
build=$root/build

usage() {
    cat <<'TEXT'
./run.sh              open the window on a sample stack; with no display, convert the sample
./run.sh FILE         open the window on FILE
./run.sh convert ...  any command of apr: convert, info, reconstruct, verify, watch, sample
./run.sh build        leave build/bin/apr and build/bin/apr-studio, which run with no activation
./run.sh test [ARG]   run every test; arguments go to ctest, such as -R queue
./run.sh exec CMD     run a command in the environment, such as .ci/lint
TEXT
}

inside() { in_build_environment "$root" "$@"; }

build_targets() {
    # CMake remembers where it found each library, so a changed environment needs a fresh start.
    local stamp
    stamp=$(cat "$root/environment.yml" && echo "# $cache/env for $root")
    if [ "$stamp" != "$(cat "$build/configured-with.yml" 2>/dev/null)" ]; then
        inside cmake --fresh --log-level=WARNING -S "$root" -B "$build" -G Ninja \
            -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache >&2
        echo "$stamp" >"$build/configured-with.yml"
    fi
    inside cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" |
        sed -u '/^ninja: no work to do/d' >&2
}

ensure_xvfb() {
    have xvfb-run && have xauth && return
    say "The window's tests need Xvfb"
    install_packages xvfb xauth || fail "install Xvfb, then run this again:
  Debian, Ubuntu:  sudo apt-get install xvfb xauth
  Fedora, RHEL:    sudo dnf install xorg-x11-server-Xvfb xorg-x11-xauth"
}

has_display() { [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; }

show_sample() {
    if has_display; then
        open_window --sample
    fi
    build_targets apr
    "$build/bin/apr" sample -o "$build/sample.tif" --overwrite
    "$build/bin/apr" convert "$build/sample.tif" --overwrite --verify
    say "There is no display, so the sample was converted instead. To open the window, run ./run.sh on a"
    say "desktop, or after connecting with ssh -X."
}

open_window() {
    has_display || fail "there is no display for the window; \`./run.sh convert FILE\` works without one"
    build_targets apr apr-studio
    exec "$build/bin/apr-studio" "$@"
}

case ${1:-} in
"") show_sample ;;
help | -h | --help) usage ;;
build) build_targets apr apr-studio ;;
test)
    ensure_xvfb
    build_targets all
    inside ctest --test-dir "$build" --output-on-failure "${@:2}"
    ;;
exec) inside "${@:2}" ;;
convert | info | reconstruct | verify | watch | sample | --version)
    build_targets apr
    exec "$build/bin/apr" "$@"
    ;;
*)
    [ -e "${1%%:/*}" ] || { say "error: $1 is neither a file nor a command" && usage >&2 && exit 2; }
    open_window "$@"
    ;;
esac
