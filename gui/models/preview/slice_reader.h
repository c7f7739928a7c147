#pragma once

#include "gui/models/preview/slices.h"
#include "gui/models/stack_model.h"

namespace apr::gui {

/// Cuts slices from the files of one Stack. It serves one thread at a time.
class SliceReader {
public:
    explicit SliceReader(Stack stack) : m_stack(std::move(stack)) {}

    /// The image's histogram on the first call for a channel since the time point has changed; empty on
    /// later calls.
    [[nodiscard]] std::optional<Histogram> newHistogram(int channel, int time, const RunControl& control);
    /// Empty unless the stack is an .apr file.
    [[nodiscard]] std::vector<std::uint64_t> particlesPerLevel(int channel, int time);

    [[nodiscard]] std::shared_ptr<const Slice> read(const SliceRequest& request, const RunControl& control,
                                                    int parts = allParts);
    void readAhead(const std::vector<SliceRequest>& requests, const RunControl& control);

private:
    using Ahead = std::pair<SliceRequest, std::shared_ptr<const Slice>>;

    /// What is kept of one channel.
    struct Channel {
        /// A Preview for each layer, which only cuts slices: that layer's voxels are its Layer::Original.
        std::map<Layer, Preview> layers;
        std::vector<std::uint64_t> particlesPerLevel;
        bool hasHistogram = false;
    };

    /// Only the channels of one time point are kept.
    [[nodiscard]] Channel& channelAt(int channel, int time);
    [[nodiscard]] std::shared_ptr<const Slice> readError(SliceRequest request, const RunControl& control,
                                                         int parts);

    Stack m_stack;
    std::vector<Ahead> m_ahead;
    int m_time = 0;
    std::map<int, Channel> m_channels;
};

} // namespace apr::gui
