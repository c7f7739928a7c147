#pragma once

#include "engine/core/volume.h"

#include <atomic>
#include <memory>

namespace apr::test {

/// Counts the voxels that are read, and claims chunks of any shape.
class WatchedVolume final : public Volume {
public:
    explicit WatchedVolume(std::shared_ptr<const Volume> volume, Shape chunk = {})
        : m_volume(std::move(volume)), m_chunk(chunk) {}

    [[nodiscard]] Shape shape() const override { return m_volume->shape(); }
    [[nodiscard]] VoxelType type() const override { return m_volume->type(); }
    [[nodiscard]] Shape chunkShape() const override { return m_chunk; }
    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        voxelsRead += box.shape().count();
        m_volume->read(box, out, planeStrideBytes);
    }

    mutable std::atomic<std::int64_t> voxelsRead = 0;

private:
    std::shared_ptr<const Volume> m_volume;
    Shape m_chunk;
};

} // namespace apr::test
