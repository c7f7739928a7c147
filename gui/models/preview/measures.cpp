#include "gui/models/preview/measures.h"

#include <span>

namespace apr::gui {
namespace {

Range between(int a, int b) {
    return {std::min(a, b), std::max(a, b) + 1};
}

void add(Measures& measures, float value) {
    if (std::isfinite(value)) {
        ++measures.count;
        measures.sum += value;
        measures.peak = std::fmax(measures.peak, value);
    }
}

Measures measureLine(const MeasuredShape& line, Layer layer, const SliceSource& source) {
    // In pieces, since a long diagonal spans far more voxels than it meets.
    constexpr int pieceLength = 256;
    const Frame& frame = line.frame;
    const PlaneAxes axes = axesOf(frame.orientation);
    const std::vector<QPoint> points = voxelsAlong(line.from, line.to);
    Measures measures;
    for (const Range piece : cutAtMultiples({0, static_cast<int>(points.size())}, pieceLength)) {
        const QPoint first = points[piece.begin];
        const QPoint last = points[piece.end - 1];
        Cut cut{frame.orientation, frame.position, between(first.x(), last.x()),
                between(first.y(), last.y())};
        cut.depth = frame.depth;
        const std::shared_ptr<const Slice> slice = source({layer, cut, frame.channel, frame.time}, allParts);
        measures.provisional = measures.provisional || slice->image.provisional;
        for (const QPoint point : std::span(points).subspan(piece.begin, piece.size())) {
            Voxel voxel{};
            voxel[axes.normal] = frame.position;
            voxel[axes.row] = point.y();
            voxel[axes.column] = point.x();
            add(measures, measures.profile.emplace_back(slice->valueAt(voxel).value_or(NAN)));
        }
    }
    return measures;
}

Measures measureBox(const MeasuredShape& shape, Layer layer, const SliceSource& source) {
    constexpr int pieceSide = 1024;
    // Files give XY planes most quickly, however the box was drawn.
    const Box box = shape.bounds();
    Measures measures;
    for (const Range rows : cutAtMultiples(box.y, pieceSide)) {
        for (const Range columns : cutAtMultiples(box.x, pieceSide)) {
            for (int z = box.z.begin; z < box.z.end; ++z) {
                const std::shared_ptr<const Slice> slice = source(
                    {layer, {Orientation::XY, z, columns, rows}, shape.frame.channel, shape.frame.time},
                    allParts);
                measures.provisional = measures.provisional || slice->image.provisional;
                for (const float value : slice->image.pixels) {
                    add(measures, value);
                }
            }
        }
    }
    return measures;
}

} // namespace

Box MeasuredShape::bounds() const {
    const PlaneAxes axes = axesOf(frame.orientation);
    Box box;
    along(box, axes.normal) = frame.planes();
    along(box, axes.row) = between(from.y(), to.y());
    along(box, axes.column) = between(from.x(), to.x());
    return box;
}

std::vector<QPoint> voxelsAlong(QPoint from, QPoint to) {
    const QPoint way = to - from;
    const int steps = std::max(std::abs(way.x()), std::abs(way.y()));
    std::vector points{from};
    for (int step = 1; step <= steps; ++step) {
        points.push_back(from + (QPointF(way) * step / steps).toPoint());
    }
    return points;
}

Measures measure(const MeasuredShape& shape, Layer layer, const SliceSource& source) {
    return shape.tool == Tool::Line ? measureLine(shape, layer, source) : measureBox(shape, layer, source);
}

} // namespace apr::gui
