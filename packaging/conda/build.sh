#!/usr/bin/env bash
# The recipe's build step.
set -euo pipefail

# shellcheck disable=SC2086 # CMAKE_ARGS is a list of words.
cmake -S . -B build -G Ninja $CMAKE_ARGS -DAPR_CUDA=ON -DAPR_TESTS=OFF -DAPR_PYTHON=OFF \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
cmake --build build --parallel "$CPU_COUNT" --target apr apr-studio
for component in command-line window; do
    cmake --install build --component "$component" --strip
done

# In the same folder, so that the engine is not compiled again.
"$PREFIX/bin/python" -m pip install ./python --no-deps --no-build-isolation -C build-dir=../build \
    -C cmake.define.APR_CUDA=ON -C cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -C cmake.define.CMAKE_CUDA_COMPILER_LAUNCHER=ccache

# conda makes a menu entry from this. It takes no files, since conda would pass their names through a shell.
install -D -m 644 packaging/conda/menu.json "$PREFIX/Menu/apr-studio.json"
