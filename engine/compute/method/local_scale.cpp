#include "engine/compute/method/local_scale.h"

#include "engine/base/errors.h"

#include <array>

namespace apr {
namespace {

struct WindowRow {
    int meanRadius;
    int deviationRadius;
    std::array<float, 4> gainByActiveAxes;
};

constexpr std::array<WindowRow, 6> windows{{
    {1, 2, {0, 13.9040F, 13.2421F, 12.8214F}},
    {1, 3, {0, 31.2843F, 28.7069F, 26.1256F}},
    {1, 4, {0, 57.4037F, 52.0385F, 40.2795F}},
    {2, 4, {0, 30.3767F, 24.4272F, 23.3692F}},
    {2, 5, {0, 45.9930F, 34.9565F, 36.2061F}},
    {3, 6, {0, 29.0890F, 21.1891F, 27.0385F}},
}};

} // namespace

ScaleWindow::ScaleWindow(int window, Shape cells) {
    if (window < 1 || window > std::ssize(windows)) {
        throw SettingsError("the window must be from 1 to 6");
    }
    const WindowRow& row = windows[window - 1];
    meanRadius = row.meanRadius;
    deviationRadius = row.deviationRadius;
    const auto isActive = [this](int length) { return axis(length).filters; };
    gain = row.gainByActiveAxes[std::ranges::count_if(std::array{cells.z, cells.y, cells.x}, isActive)];
}

FilterAxis ScaleWindow::axis(int length) const {
    const bool active = length > deviationRadius;
    return {length, active, Range{0, length}.grown(active ? deviationRadius : 0)};
}

} // namespace apr
