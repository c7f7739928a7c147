#pragma once

#include "engine/base/volume.h"

namespace apr {

/// A channel, and where Volume::read() would put a box of it.
struct ChannelOutput {
    const Volume* volume = nullptr;
    std::byte* out = nullptr;
    std::size_t planeStrideBytes = 0;
};

/// A channel whose file may keep each voxel beside those of the other channels, so that reading one passes
/// over all.
class InterleavedVolume : public Volume {
public:
    [[nodiscard]] virtual bool sharesPixelsWith(const Volume& other) const = 0;
    /// Reads the same box of `channels`, which all share its pixels, in one pass over the file.
    virtual void readTogether(const Box& box, std::span<const ChannelOutput> channels) const = 0;
};

[[nodiscard]] inline bool sharePixels(const Volume& one, const Volume& other) {
    const auto* interleaved = dynamic_cast<const InterleavedVolume*>(&one);
    return interleaved != nullptr && interleaved->sharesPixelsWith(other);
}

/// Reads a box of one channel, or of several that share their pixels.
inline void readChannels(const Box& box, std::span<const ChannelOutput> channels) {
    const ChannelOutput& first = channels.front();
    if (channels.size() == 1) {
        first.volume->read(box, first.out, first.planeStrideBytes);
    } else {
        dynamic_cast<const InterleavedVolume&>(*first.volume).readTogether(box, channels);
    }
}

} // namespace apr
