#!/usr/bin/env bash
# with_weston.sh [--xwayland] COMMAND... runs a command on a Wayland desktop of its own, which has no screen.
set -euo pipefail

options=(--backend=headless-backend.so --use-pixman --no-config --debug --socket=wayland-test --width=1366 --height=768)
needed=(weston)
if [ "$1" = --xwayland ]; then
    options+=("$1")
    needed+=(Xwayland)
    shift
    [ -d /tmp/.X11-unix ] || mkdir -m 1777 /tmp/.X11-unix
fi
hash "${needed[@]}" || { echo "Skipped: this needs ${needed[*]}" && exit 77; }

XDG_RUNTIME_DIR=$(mktemp -d)
export XDG_RUNTIME_DIR XDG_SESSION_TYPE=wayland
unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM
log=$XDG_RUNTIME_DIR/log
: >"$log"
weston "${options[@]}" >>"$log" 2>&1 &
weston=$!
trap 'kill $weston; wait $weston || true; rm -rf "$XDG_RUNTIME_DIR"' EXIT

# Weston starts its shell once everything else is ready.
until grep -q "launching.*desktop-shell" "$log"; do
    kill -0 $weston || { cat "$log" && exit 1; }
    sleep 0.1
done
display=$(sed -n 's/.*xserver listening on display //p' "$log")
env WAYLAND_DISPLAY=wayland-test ${display:+"DISPLAY=$display"} "$@"
