#pragma once

#include "engine/base/volume.h"

#include <functional>

namespace apr {

/// Another channel, and where its packed rows go.
struct ChannelOutput {
    const Volume* volume = nullptr;
    std::function<std::byte*(int z, int y)> rowAt;
};

/// A channel whose file may keep each voxel beside those of the other channels, so that reading one passes
/// over all.
class InterleavedVolume : public Volume {
public:
    [[nodiscard]] virtual bool sharesPixelsWith(const Volume& other) const = 0;

    /// A view whose reads also deliver the same box of `others`, which share its pixels. It must not outlive
    /// them.
    [[nodiscard]] virtual std::shared_ptr<const Volume>
    alongWith(std::vector<ChannelOutput> others) const = 0;
};

} // namespace apr
