#pragma once

#include <functional>

/// Chooses the OpenGL driver. A process cannot change its driver, so each further one that is tried is a new
/// start of the program, with APR_OPENGL naming it: "system", "x11", "software" and at last "none".
namespace apr::gui {

/// Call it before the QApplication is made.
void selectOpenGlDriver();

/// Starts the program again with the next driver if `works` says no or crashes, unless none is left.
void requireOpenGlDriver(const std::function<bool()>& works);

} // namespace apr::gui
