#include "tests/benchmarks/step_profiler.h"

#include "engine/compute/steps/step.h"
#include "tests/benchmarks/timing.h"

namespace apr::benchmark {
namespace {

template <class ItemStep>
StageProfile perItem(const char* name, const ItemStep& step, double bytesRead) {
    return {name, 0, static_cast<double>(step.items.shape().count()) * (bytesRead + sizeof(*step.out.data))};
}

template <class Voxel>
StageProfile describe(const SmoothAndHalve<Voxel>& step) {
    const SmoothingRegion& region = step.region;
    const Shape voxels{region.planes.clippedTo({0, region.z.length}).size(),
                       region.rows.clippedTo({0, region.y.length}).size(), region.x.length};
    return {"1-3 smooth, gradient, halve", 0, static_cast<double>(voxels.count()) * (sizeof(Voxel) + 1)};
}

StageProfile describe(const FilterCells& step) {
    constexpr std::array names{"3 intensity", "4 deviation", "4 scale", "guard: means", "guard: means"};
    return perItem(names[static_cast<int>(step.filter)], step, 4);
}

template <class Voxel>
StageProfile describe(const LimitCells<Voxel>& step) {
    return {"guard: limits", 0,
            static_cast<double>(step.items.shape().count()) * (8 * sizeof(Voxel) + sizeof(FineLimits))};
}

StageProfile describe(const TestCells& step) {
    return perItem("guard: tests", step, 24);
}

template <class Source>
StageProfile describe(const HalveLimits<Source>& step) {
    return perItem("guard: halving", step, 8 * sizeof(FineLimits));
}

StageProfile describe(const SplitLimited& step) {
    return perItem("guard: tests", step, cellsPerWord * sizeof(LimitedMean));
}

template <bool RaisesOnly>
StageProfile describe(const RequireLevels<RaisesOnly>& step) {
    return perItem("5 required levels", step, 12);
}

StageProfile describe(const HalveLevels& step) {
    return perItem("6 pulling scheme", step, 8);
}

StageProfile describe(const PackDemands& step) {
    return perItem("6 pulling scheme", step, cellsPerWord);
}

StageProfile describe(const SplitCells& step) {
    return perItem("6 pulling scheme", step, sizeof(SplitDemand));
}

template <class Voxel>
StageProfile describe(const SumVoxels<Voxel>& step) {
    return perItem("7 sums", step, 64 * sizeof(Voxel));
}

template <class Voxel>
StageProfile describe(const HalveSums<Voxel>& step) {
    return perItem("7 sums", step, 8 * sizeof(CellSum<Voxel>));
}

StageProfile describe(const CountCells& step) {
    return {"7 count cells", 0, static_cast<double>(step.rows.box.shape().count()) / 8};
}

StageProfile describe(const AccumulateCounts& step) {
    return {"7 count cells", 0, 16.0 * static_cast<double>(step.size)};
}

template <class Voxel>
StageProfile describe(const WriteCells<Voxel>& /*step*/) {
    return {"7 write cells"};
}

template <class Other>
StageProfile describe(const Other& /*step*/) {
    return {"other"};
}

} // namespace

void StepProfiler::record(const StageProfile& part, const std::function<void()>& work) {
    const double seconds = secondsOf([&] {
        work();
        awaitLoads();
        finish();
    });
    auto stage = std::ranges::find(m_stages, part.name, &StageProfile::name);
    if (stage == m_stages.end()) {
        stage = m_stages.insert(stage, {part.name, 0, 0, part.crossesBus});
    }
    stage->seconds += seconds;
    stage->bytes += part.bytes;
}

void StepProfiler::load(std::span<const VoxelLoad> channels, const Box& box) {
    const auto bytes = static_cast<double>(channels.size() * box.shape().count() *
                                           bytesPerVoxel(channels.front().volume->type()));
    record({"load", 0, isGpu() ? bytes : 2 * bytes, isGpu()},
           [&] { ForwardingBackend::load(channels, box); });
}

void StepProfiler::run(const Step& step) {
    step.visit(
        [&](const auto& specific) { record(describe(specific), [&] { ForwardingBackend::run(step); }); });
}

void StepProfiler::download(const void* source, std::size_t rowBytes, std::size_t rows,
                            std::size_t strideBytes, void* host) {
    const auto bytes = static_cast<double>(rowBytes * rows);
    record({"store", 0, isGpu() ? bytes : 2 * bytes, isGpu()},
           [&] { ForwardingBackend::download(source, rowBytes, rows, strideBytes, host); });
}

} // namespace apr::benchmark
