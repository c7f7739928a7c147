#pragma once

#include "engine/compute/steps/coding_steps.h"
#include "engine/compute/steps/compare_step.h"
#include "engine/compute/steps/emit_steps.h"
#include "engine/compute/steps/field_steps.h"
#include "engine/compute/steps/lattice_steps.h"
#include "engine/compute/steps/level_steps.h"
#include "engine/compute/steps/statistics_steps.h"
#include "engine/compute/steps/value_steps.h"

#include <variant>

namespace apr {

template <class... Voxels>
using StepVariant =
    std::variant<SmoothAndHalve<Voxels>..., FilterCells, Fill<float>, Fill<std::uint8_t>,
                 RequireLevels<false>, RequireLevels<true>, MaskCells<std::uint8_t>, MaskCells<float>,
                 LimitCells<Voxels>..., TestCells, PackFlags, HalveLimits<CellLimits>,
                 HalveLimits<GridView<LimitedMean>>, SplitLimited, AddSplits, FindLosses<Voxels>...,
                 HalveLevels, PackDemands, SplitCells, SumVoxels<Voxels>..., HalveSums<Voxels>..., CountCells,
                 AccumulateCounts, WriteCells<Voxels>..., PickGrid<Voxels>..., PickParticles<Voxels>...,
                 CopyBytes, EncodeStreams, GatherFrames, PlaceCells, CompareCells<Voxels>..., CheckSums,
                 MeasureValues, FindRowMinima>;

/// A piece of work for a backend: what to compute, on which items, from and to where. Never empty.
struct Step : StepVariant<std::uint8_t, std::uint16_t, float> {
    using Variant = StepVariant<std::uint8_t, std::uint16_t, float>;
    using Variant::Variant;

    template <class Visitor>
    void visit(const Visitor& visitor) const {
        std::visit(visitor, static_cast<const Variant&>(*this));
    }
};

} // namespace apr
