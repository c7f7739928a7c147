#include "gui/models/painting/pane_painter.h"

#include <cmath>

namespace apr::gui {
namespace {

/// Below this many pixels a cell is tinted, since lines or dots would hide the image.
constexpr double smallestDrawnCell = 4;

/// The image rows or columns that fall to one pixel, given the one at the centre of each pixel.
Range spanOf(const std::vector<int>& indices, int pixel, int length) {
    const int own = indices[pixel];
    const bool isFirst = pixel == 0 || indices[pixel - 1] < 0;
    const bool isLast = pixel + 1 == std::ssize(indices) || indices[pixel + 1] < 0;
    return {isFirst && own == 1 ? 0 : own,
            isLast ? std::min(own + 2, length) : std::max(own + 1, indices[pixel + 1])};
}

/// A projection has more values than the screen has pixels, and a spot must not fall between two of those.
float peakOf(const Slice& slice, Range rows, Range columns) {
    float peak = NAN;
    for (int row = rows.begin; row < rows.end; ++row) {
        for (int column = columns.begin; column < columns.end; ++column) {
            const float value =
                slice.image.pixels[static_cast<std::size_t>(row) * slice.image.width + column];
            const bool exceeds =
                slice.layer == Layer::Error ? std::abs(value) > std::abs(peak) : value > peak;
            peak = exceeds || std::isnan(peak) ? value : peak;
        }
    }
    return peak;
}

/// The pixels of one picture while it is painted.
class Canvas {
public:
    explicit Canvas(const PaneGeometry& geometry) : m_area(geometry.coveredPixels()) {
        // A plane that ends within a pixel still fills it.
        for (int x = m_area.left(); x <= m_area.right(); ++x) {
            m_columns.push_back(
                std::clamp(geometry.toPlane({x + 0.5, 0}).x(), 0.0, geometry.plane.width() - 1e-3));
        }
        for (int y = m_area.top(); y <= m_area.bottom(); ++y) {
            m_rows.push_back(
                std::clamp(geometry.toPlane({0, y + 0.5}).y(), 0.0, geometry.plane.height() - 1e-3));
        }
        m_colours.assign(m_columns.size() * m_rows.size(), backdropColour);
    }

    [[nodiscard]] const QRect& area() const { return m_area; }
    /// The plane coordinate of each pixel's centre.
    [[nodiscard]] const std::vector<double>& columns() const { return m_columns; }
    [[nodiscard]] const std::vector<double>& rows() const { return m_rows; }

    /// Sets each pixel that `slice` covers, from `screenX` on, to shade(value, its colour, x, y).
    template <class Shade>
    void draw(const Slice& slice, const Shade& shade, int screenX = 0) {
        std::vector<int> imageColumns;
        for (const double column : m_columns) {
            imageColumns.push_back(slice.imageColumn(static_cast<int>(column)));
        }
        std::vector<int> imageRows;
        for (const double row : m_rows) {
            imageRows.push_back(slice.imageRow(static_cast<int>(row)));
        }
        const int width = m_area.width();
        const int firstX = std::clamp(screenX - m_area.left(), 0, width);
        const bool keepsPeaks = slice.frame.depth > 1;
        for (int y = 0; y < m_area.height(); ++y) {
            if (imageRows[y] < 0) {
                continue;
            }
            const float* values =
                &slice.image.pixels[static_cast<std::size_t>(imageRows[y]) * slice.image.width];
            const Range rows = spanOf(imageRows, y, slice.image.height);
            Colour* out = &m_colours[static_cast<std::size_t>(y) * width];
            for (int x = firstX; x < width; ++x) {
                if (imageColumns[x] < 0) {
                    continue;
                }
                const float value = keepsPeaks
                                        ? peakOf(slice, rows, spanOf(imageColumns, x, slice.image.width))
                                        : values[imageColumns[x]];
                if (!slice.image.unfinished || !std::isnan(value)) {
                    out[x] = shade(value, out[x], x, y);
                }
            }
        }
    }

    void clear(int screenX) {
        const int width = m_area.width();
        const int firstX = std::clamp(screenX - m_area.left(), 0, width);
        for (int y = 0; y < m_area.height(); ++y) {
            std::fill_n(m_colours.begin() + std::ptrdiff_t{y} * width + firstX, width - firstX,
                        backdropColour);
        }
    }

    [[nodiscard]] std::vector<std::uint8_t> rgb() const {
        std::vector<std::uint8_t> bytes(3 * m_colours.size());
        std::uint8_t* out = bytes.data();
        for (const Colour colour : m_colours) {
            *out++ = colour >> 16;
            *out++ = colour >> 8;
            *out++ = colour;
        }
        return bytes;
    }

private:
    QRect m_area;
    std::vector<double> m_columns;
    std::vector<double> m_rows;
    std::vector<Colour> m_colours;
};

/// Gives the ramp's colour for a value, and `forNoNumber` for NaN.
auto colouring(const ColourRamp& ramp, Colour forNoNumber) {
    return [colours = ramp.colours(), low = ramp.low, gain = 255 / (ramp.high - ramp.low),
            forNoNumber](float value) {
        const double index = (value - low) * gain + 0.5;
        return std::isnan(index) ? forNoNumber : colours[static_cast<int>(std::clamp(index, 0.0, 255.0))];
    };
}

void drawValues(Canvas& canvas, const Slice& slice, const ColourRamp& ramp, int screenX = 0) {
    const auto colourOf = colouring(ramp, backdropColour);
    canvas.draw(slice, [&colourOf](float value, Colour, int, int) { return colourOf(value); }, screenX);
}

void drawComposite(Canvas& canvas, const std::vector<CompositeChannel>& channels,
                   std::shared_ptr<const Slice> CompositeChannel::* slice, int screenX = 0) {
    for (const CompositeChannel& channel : channels) {
        canvas.draw(*(channel.*slice), [](float, Colour, int, int) { return Colour{0}; }, screenX);
    }
    for (const CompositeChannel& channel : channels) {
        const auto colourOf = colouring(channel.ramp, 0);
        canvas.draw(
            *(channel.*slice),
            [&colourOf](float value, Colour under, int, int) { return addLight(under, colourOf(value)); },
            screenX);
    }
}

/// How cells of one level are drawn.
struct CellStyle {
    Colour colour = 0;
    bool tooSmall = false;
    double dotRadiusSquared = 0;
    /// For each pixel column and row: its distance in pixels from the start of its cell, and from its middle.
    struct Offset {
        float fromStart = 0;
        float fromMiddle = 0;
    };
    std::vector<Offset> across;
    std::vector<Offset> down;
};

std::vector<CellStyle::Offset> cellOffsets(const std::vector<double>& coordinates, Range region, int side,
                                           double pixelsPerVoxel) {
    std::vector<CellStyle::Offset> offsets;
    for (const double coordinate : coordinates) {
        const double start = region.begin + std::floor((coordinate - region.begin) / side) * side;
        const double middle = (start + std::min<double>(start + side, region.end)) / 2;
        offsets.push_back({static_cast<float>((coordinate - start) * pixelsPerVoxel),
                           static_cast<float>((coordinate - middle) * pixelsPerVoxel)});
    }
    return offsets;
}

/// Indexed by level.
std::vector<CellStyle> cellStyles(const Canvas& canvas, const Slice& slice, const PaneGeometry& geometry) {
    const Levels levels(slice.region.shape());
    const PlaneAxes axes = axesOf(geometry.orientation);
    std::vector<CellStyle> styles;
    for (int level = 0; level <= levels.finest(); ++level) {
        const int side = levels.cellSide(level);
        const int exponent = levels.finest() - level;
        const double pixels = side * std::min(geometry.pixelsPerColumn, geometry.pixelsPerRow);
        const double radius = std::clamp(0.18 * pixels, 1.0, 3.5);
        // The dark colours of large cells would vanish on a dark image.
        styles.push_back(
            {mix(cellColour(exponent), 0xffffff, 14 * std::min(exponent, largestCellExponent)),
             pixels < smallestDrawnCell, radius * radius,
             cellOffsets(canvas.columns(), along(slice.region, axes.column), side, geometry.pixelsPerColumn),
             cellOffsets(canvas.rows(), along(slice.region, axes.row), side, geometry.pixelsPerRow)});
    }
    return styles;
}

void drawCells(Canvas& canvas, const Slice& slice, const PaneGeometry& geometry, bool asDots) {
    const std::vector<CellStyle> styles = cellStyles(canvas, slice, geometry);
    canvas.draw(slice, [&styles, asDots](float level, Colour under, int x, int y) {
        const CellStyle& style = styles[static_cast<std::size_t>(level)];
        if (style.tooSmall) {
            return mix(under, style.colour, 70);
        }
        const CellStyle::Offset across = style.across[x];
        const CellStyle::Offset down = style.down[y];
        if (asDots) {
            const float distanceSquared =
                across.fromMiddle * across.fromMiddle + down.fromMiddle * down.fromMiddle;
            return distanceSquared <= style.dotRadiusSquared ? style.colour : under;
        }
        return across.fromStart < 1 || down.fromStart < 1 ? mix(under, style.colour, 170) : under;
    });
}

void drawLevels(Canvas& canvas, const Slice& slice) {
    const int finest = Levels(slice.region.shape()).finest();
    std::vector<Colour> colours;
    for (int level = 0; level <= finest; ++level) {
        colours.push_back(cellColour(finest - level));
    }
    canvas.draw(slice, [&colours](float level, Colour, int, int) {
        return colours[static_cast<std::size_t>(level)];
    });
}

void drawTints(Canvas& canvas, const Slice& slice, int tints) {
    std::array<Colour, 256> colours{};
    for (std::size_t flags = 0; flags < colours.size(); ++flags) {
        const auto tint =
            std::ranges::find_if(tintTable(), [&](const Tint& one) { return one.flag & flags & tints; });
        colours[flags] = tint == tintTable().end() ? 0 : tint->colour;
    }
    canvas.draw(slice, [&colours](float flags, Colour under, int, int) {
        const Colour colour = colours[static_cast<std::uint8_t>(flags)];
        return colour == 0 ? under : mix(under, colour, 90);
    });
}

void drawLayer(Canvas& canvas, const PaneScene& scene) {
    if (scene.content == Content::Levels) {
        drawLevels(canvas, *scene.layer);
    } else if (scene.content == Content::Outlines || scene.content == Content::Particles) {
        drawCells(canvas, *scene.layer, scene.geometry, scene.content == Content::Particles);
    } else if (!scene.composite.empty() && scene.composite.front().reconstruction) {
        drawComposite(canvas, scene.composite, &CompositeChannel::reconstruction, scene.divider);
    } else {
        drawValues(canvas, *scene.layer, scene.layerRamp, scene.divider);
    }
}

} // namespace

Picture paintPane(const PaneScene& scene) {
    Canvas canvas(scene.geometry);
    if (scene.image && !scene.composite.empty()) {
        drawComposite(canvas, scene.composite, &CompositeChannel::image);
    } else if (scene.image) {
        drawValues(canvas, *scene.image, scene.imageRamp);
    }
    if (scene.content == Content::Compare && (!scene.layer || scene.layer->image.unfinished)) {
        // Where the reconstruction is still to come, the original must not pass for it.
        canvas.clear(scene.divider);
    }
    if (scene.layer) {
        drawLayer(canvas, scene);
    }
    if (scene.suppressed) {
        drawTints(canvas, *scene.suppressed, scene.tints);
    }
    return {scene, canvas.area(), canvas.rgb()};
}

} // namespace apr::gui
