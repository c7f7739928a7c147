#!/bin/sh
# Puts the two programs, and none of the libraries' tools, where most systems look for a user's own commands.
set -eu
commands=$HOME/.local/bin
mkdir -p "$commands"
for program in apr apr-studio; do
    if [ -e "$commands/$program" ]; then
        echo "$commands/$program exists and is left as it is; the new one is $PREFIX/bin/$program"
    else
        ln -sf "$PREFIX/bin/$program" "$commands/$program"
    fi
done
