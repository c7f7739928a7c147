#pragma once

#include "engine/base/run_control.h"
#include "engine/compute/pipeline/backend.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/tuning/cache/shared_smoothing.h"

#include <mutex>
#include <optional>

namespace apr {

/// One time point and the backend that works on it: what all its crops share.
class StackInput {
public:
    StackInput(Backend& backend, std::vector<std::shared_ptr<const Volume>> channels,
               std::size_t memoryBytes);

    [[nodiscard]] Backend& backend() const { return m_backend; }
    [[nodiscard]] Shape shape() const { return m_shape; }
    [[nodiscard]] VoxelType type() const { return m_type; }
    [[nodiscard]] int channelCount() const { return static_cast<int>(m_channels.size()); }
    [[nodiscard]] const std::shared_ptr<const Volume>& volume(int channel) const {
        return m_channels[channel];
    }
    [[nodiscard]] const Volumes& volumes() const { return m_channels; }
    /// BackendLimits::slabVoxels.
    [[nodiscard]] std::int64_t slabVoxels() const { return m_slabVoxels; }

    /// Of the host.
    [[nodiscard]] std::size_t memoryBytes() const { return m_memoryBytes; }
    /// What crops may hold on the backend: `memoryBytes`, or a share of a card's free memory.
    [[nodiscard]] std::size_t budgetBytes() const { return m_budgetBytes; }

    /// Later reads of the channel come from these voxels in host memory, which must outlive them.
    void readFromCopy(int channel, const GridView<std::byte>& voxels);

    /// 0 unless the scale is constant; then it takes a pass over the channel, once.
    [[nodiscard]] float constantScale(int channel, const FieldParameters& fields, const RunControl& control);

    /// What the tiles that are kept have smoothed of a channel. Whoever keeps them sets this.
    std::function<std::vector<SmoothedPart>(int channel, const FieldParameters&)> smoothedParts;

    /// Backend memory that is valid until the next call.
    [[nodiscard]] float* scratch(std::size_t count);

    /// Lets tasks of a parallel loop take turns at the backend. `work` runs to its end even if the loop is
    /// cancelled meanwhile.
    void useBackendFromTask(const std::function<void()>& work);

private:
    Backend& m_backend;
    std::mutex m_backendMutex;
    std::vector<std::shared_ptr<const Volume>> m_channels;
    Shape m_shape;
    VoxelType m_type;
    std::int64_t m_slabVoxels;
    std::size_t m_memoryBytes;
    std::size_t m_budgetBytes;
    std::vector<std::optional<std::pair<FieldParameters, float>>> m_constantScales;
    BackendMemory m_scratch;
    std::size_t m_scratchCount = 0;
};

} // namespace apr
