#!/usr/bin/env bash
# Makes docs/images from the generated sample. Run it as: ./run.sh exec docs/make_screenshots.sh
set -euo pipefail
cd "$(dirname "$0")/.."

cmake --build build --target screenshots
mkdir -p docs/images
QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1280x800x24" build/tests/bin/screenshots docs/images
python tests/gui/screenshots/shrink_pngs.py docs/images/*.png
