#pragma once

#include "gui/models/preview/volume_model.h"

namespace apr::gui {

/// Call it before the QApplication is made.
void prepareOpenGl();

/// What this machine's OpenGL is good for.
struct Graphics {
    bool usable = false;
    VolumeLimits limits;
    /// The work that one picture of a volume may take.
    double samplesPerRay = 0;
    double rays = 0;
    double raysWhileTurning = 0;
};

[[nodiscard]] Graphics probeGraphics();

} // namespace apr::gui
