#pragma once

#include "engine/tuning/preview/lattice_reading.h"
#include "engine/tuning/preview/slice.h"

namespace apr {

/// The values of a stack, as maxima over boxes.
struct PeakSource {
    Shape shape;
    /// As Volume::chunkShape().
    Shape chunk;
    /// The most planes in one box: a power of two.
    int longestRun = 1;
    /// For each point, the largest value from it up to the next. The steps are powers of two that divide the
    /// points' positions.
    std::function<std::vector<float>(const Lattice&, const RunControl&)> read;
    /// It reads from memory, and larger boxes take less time, so only what the screen shows is asked for.
    bool isHeld = false;
};

/// `volume` must outlive the result.
[[nodiscard]] PeakSource peaksOf(const Volume& volume);

/// A maximum projection in which every voxel counts. It keeps what it has computed. Unless the source is
/// held, that is finer than the screen, so that zooming in reads nothing. After Cancelled it resumes.
class Projection {
public:
    /// For the pixels of layOutCut(). The source and the orientation are the same in every call.
    [[nodiscard]] LatticeValues valuesOf(const Cut& cut, const PeakSource& source, const RunControl& control,
                                         int parts);

private:
    /// Rows that are computed together.
    struct Band {
        /// Indices into m_rows.
        Range rows;
        /// The planes before this one are in its values.
        int nextPlane = 0;
    };

    void begin(Range planes, const LatticeAxis& rows, const LatticeAxis& columns, const PeakSource& source);
    void finishBand(Band& band, const PeakSource& source, const RunControl& control);

    Orientation m_orientation = Orientation::XY;
    Range m_planes;
    LatticeAxis m_rows;
    LatticeAxis m_columns;
    std::vector<Band> m_bands;
    std::vector<float> m_values;
};

} // namespace apr
