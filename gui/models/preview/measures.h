#pragma once

#include "gui/models/preview/slices.h"

#include <QPoint>

#include <cmath>

namespace apr::gui {

enum class Tool : std::uint8_t { None, Line, Box };

/// A line or a box that was drawn in a plane.
struct MeasuredShape {
    Tool tool = Tool::None;
    /// The column and row of the voxels at its ends, or at opposite corners.
    QPoint from;
    QPoint to;
    Frame frame;

    /// The smallest box that holds it, through all the planes of its frame.
    [[nodiscard]] Box bounds() const;
    bool operator==(const MeasuredShape&) const = default;
};

/// What one layer holds within a shape. Only finite values count.
struct Measures {
    /// For a line, the value of each voxel along it; NaN where the layer has none.
    std::vector<float> profile;
    std::int64_t count = 0;
    double sum = 0;
    double peak = NAN;
    /// As SliceImage::provisional.
    bool provisional = false;

    [[nodiscard]] double mean() const { return count > 0 ? sum / static_cast<double>(count) : NAN; }
};

/// The voxels of a line: one for each step along its longer direction.
[[nodiscard]] std::vector<QPoint> voxelsAlong(QPoint from, QPoint to);

/// At full resolution. Where the frame has several planes, a line gives their maximum, and a box takes in
/// the voxels of them all.
[[nodiscard]] Measures measure(const MeasuredShape& shape, Layer layer, const SliceSource& source);

} // namespace apr::gui
