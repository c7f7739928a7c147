#pragma once

#include "gui/models/preview/slices.h"
#include "gui/models/stack_model.h"

namespace apr::gui {

/// Cuts slices from the files of one Stack. It serves one thread at a time.
class SliceReader {
public:
    explicit SliceReader(Stack stack) : m_stack(std::move(stack)) {}

    /// Chooses the channel and time point that the other functions read.
    void select(int channel, int time);
    /// The image's histogram on the first call after the selection has changed; empty on later calls.
    [[nodiscard]] std::optional<Histogram> newHistogram(const RunControl& control);
    /// Empty unless the stack is an .apr file.
    [[nodiscard]] const std::vector<std::uint64_t>& particlesPerLevel() const { return m_particlesPerLevel; }

    [[nodiscard]] std::shared_ptr<const Slice> read(const SliceRequest& request, const RunControl& control);
    void readAhead(const std::vector<SliceRequest>& requests, const RunControl& control);

private:
    using Ahead = std::pair<SliceRequest, std::shared_ptr<const Slice>>;

    [[nodiscard]] std::shared_ptr<const Slice> readError(SliceRequest request, const RunControl& control);

    Stack m_stack;
    std::vector<Ahead> m_ahead;
    std::optional<std::pair<int, int>> m_selected;
    bool m_hasHistogram = false;
    /// A Preview for each layer, which only cuts slices: that layer's voxels are its Layer::Original.
    std::map<Layer, Preview> m_layers;
    std::vector<std::uint64_t> m_particlesPerLevel;
};

} // namespace apr::gui
