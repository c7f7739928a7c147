#pragma once

#include "engine/base/host_buffer.h"
#include "engine/compute/cpu/workers.h"
#include "engine/compute/steps/step.h"

// Each function runs its step with the best instruction set that the processor has.

namespace apr::cpu {

template <class Voxel>
void runStep(const SmoothAndHalve<Voxel>& step, const Workers& workers);

void runStep(const FilterCells& step, const Workers& workers);

template <class Voxel>
void runStep(const LimitCells<Voxel>& step, const Workers& workers);
void runStep(const HalveLimits<CellLimits>& step, const Workers& workers);

void runStep(const CountCells& step, const Workers& workers);
void runStep(const AccumulateCounts& step, const Workers& workers);
template <class Voxel>
void runStep(const WriteCells<Voxel>& step, const Workers& workers);

inline void runStep(const MeasureValues& step, const Workers& /*workers*/) {
    std::ranges::copy(StatisticsPlan(step.task).run(step.values), step.results);
}

inline void runStep(const CopyBytes& step, const Workers& /*workers*/) {
    copyInParallel(step.source, step.bytes, step.destination);
}

template <TeamStep Specific>
void runStep(const Specific& step, const Workers& workers);

/// The steps on levels and sums.
void runCellStep(const Step& step, const Workers& workers);

} // namespace apr::cpu
