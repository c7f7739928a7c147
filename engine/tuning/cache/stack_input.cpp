#include "engine/tuning/cache/stack_input.h"

#include "engine/compute/pipeline/conversion.h"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <bit>

namespace apr {
namespace {

/// The rest of a card is left to conversions.
constexpr double cardShare = 0.6;

class GridVolume final : public Volume {
public:
    GridVolume(Shape shape, VoxelType type, const GridView<std::byte>& voxels)
        : m_shape(shape), m_type(type), m_voxels(voxels) {}

    [[nodiscard]] Shape shape() const override { return m_shape; }
    [[nodiscard]] VoxelType type() const override { return m_type; }
    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        for (int z = box.z.begin; z < box.z.end; ++z, out += planeStrideBytes) {
            MemoryVolume({1, m_shape.y, m_shape.x}, m_type, m_voxels.row(z, 0))
                .read({{0, 1}, box.y, box.x}, out, 0);
        }
    }

private:
    Shape m_shape;
    VoxelType m_type;
    GridView<std::byte> m_voxels;
};

} // namespace

StackInput::StackInput(Backend& backend, std::vector<std::shared_ptr<const Volume>> channels,
                       std::size_t memoryBytes)
    : m_backend(backend),
      m_channels(std::move(channels)),
      m_shape(m_channels.front()->shape()),
      m_type(m_channels.front()->type()),
      m_slabVoxels(backend.limits().slabVoxels),
      m_memoryBytes(memoryBytes),
      m_budgetBytes(backend.isGpu() ? static_cast<std::size_t>(
                                          cardShare * static_cast<double>(backend.limits().deviceBytes))
                                    : memoryBytes),
      m_constantScales(m_channels.size()) {}

void StackInput::readFromCopy(int channel, const GridView<std::byte>& voxels) {
    m_channels[channel] = std::make_shared<GridVolume>(m_shape, m_type, voxels);
}

float StackInput::constantScale(int channel, const FieldParameters& fields, const RunControl& control) {
    if (!hasConstantScale(m_shape, fields)) {
        return 0;
    }
    auto& known = m_constantScales[channel];
    if (!known || known->first != fields) {
        known = {fields,
                 measureConstantScale(m_backend, m_channels[channel], fields, m_memoryBytes, control)};
    }
    return known->second;
}

float* StackInput::scratch(std::size_t count) {
    if (count > m_scratchCount) {
        const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(count, 1 << 20));
        m_scratch = m_backend.allocate(capacity * sizeof(float));
        m_scratchCount = capacity;
    }
    return reinterpret_cast<float*>(m_scratch.get());
}

void StackInput::useBackendFromTask(const std::function<void()>& work) {
    const std::scoped_lock lock(m_backendMutex);
    // Without the isolation, this thread might take up a task that wants the lock while it waits for the
    // backend's. Without the context, the backend's loops would do nothing once the outer one is cancelled.
    tbb::this_task_arena::isolate([&] {
        tbb::task_group_context context(tbb::task_group_context::isolated);
        tbb::task_group group(context);
        group.run_and_wait(work);
    });
}

} // namespace apr
