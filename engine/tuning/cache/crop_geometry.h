#pragma once

#include "engine/compute/pipeline/structure_stage.h"

namespace apr {

/// A crop is a crop of a stack that is converted as a volume of its own. Boxes are in the stack's voxels.
struct CropGeometry {
    enum class Kind : std::uint8_t {
        Whole,
        /// Has all the halo that its region needs. Its cells of side 8 and less are those of the whole stack.
        Tile,
        /// Has a narrow margin only, which is enough for estimates.
        Sample
    };

    /// Samples are long in x, so a wider margin costs little there.
    static constexpr Shape sampleMargin{8, 8, 16};

    Kind kind = Kind::Whole;
    Box crop;
    /// Where its results count.
    Box region;

    [[nodiscard]] static CropGeometry whole(Shape stack);
    /// `region` begins and ends on multiples of segmentLength, or at the stack's end.
    [[nodiscard]] static CropGeometry tile(Shape stack, const Box& region);
    /// `region` begins and ends on multiples of 8, or at the stack's end.
    [[nodiscard]] static CropGeometry sample(Shape stack, const Box& region);

    /// The segments whose smoothing the region needs. Except in a sample, they have the whole stack's bits.
    [[nodiscard]] Box neededSegments() const;

    /// These are in the crop's voxels, and span its width.
    [[nodiscard]] Box localRegion() const;
    [[nodiscard]] Box heldVoxels() const;
    /// With slabs of about `slabVoxels`, which are short enough to wait for when stopping.
    [[nodiscard]] LevelPlan levelPlan(std::int64_t slabVoxels = 0) const;

    bool operator==(const CropGeometry&) const = default;
};

/// The whole segments that smoothing reads to give `box`. In a crop to them, `box` keeps its bits.
[[nodiscard]] Box smoothingCrop(Shape stack, const Box& box, float smoothing);

/// `box`, counted from the corner of `frame`.
[[nodiscard]] Box relativeTo(const Box& box, const Box& frame);

/// The parts of a grid of boxes of `shape` that meet `box`, cut off at the stack's end.
[[nodiscard]] std::vector<Box> boxesMeeting(const Box& box, Shape shape, Shape stack);

} // namespace apr
