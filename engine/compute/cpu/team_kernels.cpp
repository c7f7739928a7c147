#include "engine/compute/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/team_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

template <TeamStep Specific>
HWY_FLATTEN void runTasks(const Specific& shared, int first, int end) {
    // A copy, which the stores cannot alias.
    const Specific step = shared;
    typename Specific::template Scratch<SoloTeam::size> scratch;
    for (int task = first; task < end; ++task) {
        step.run(SoloTeam(), task, scratch);
    }
}

} // namespace
} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::cpu {

template <TeamStep Specific>
void runStep(const Specific& step, const Workers& workers) {
    constexpr int itemsAtOnce = 1 << 15;
    const int atOnce = divideUp(itemsAtOnce, step.taskSize() + 16);
    const auto count = static_cast<int>(step.taskCount());
    workers.forEach(divideUp(count, atOnce), Workers::count(), [&](std::int64_t index, int) {
        const auto first = static_cast<int>(index * atOnce);
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(runTasks<Specific>)(step, first, std::min(count, first + atOnce));
    });
}

template void runStep(const EncodeStreams&, const Workers&);
template void runStep(const GatherFrames&, const Workers&);
template void runStep(const PlaceCells&, const Workers&);
template void runStep(const CheckSums&, const Workers&);
template void runStep(const CompareCells<std::uint8_t>&, const Workers&);
template void runStep(const CompareCells<std::uint16_t>&, const Workers&);
template void runStep(const CompareCells<float>&, const Workers&);

} // namespace apr::cpu
#endif
