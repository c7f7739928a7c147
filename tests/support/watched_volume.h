#pragma once

#include "engine/base/errors.h"
#include "engine/base/volume.h"

#include <atomic>
#include <memory>

namespace apr::test {

/// Claims chunks of any shape. Counts the voxels that are read, and the reads that start within a chunk.
class WatchedVolume final : public Volume {
public:
    explicit WatchedVolume(std::shared_ptr<const Volume> volume, Shape chunk = {})
        : m_volume(std::move(volume)), m_chunk(chunk) {}

    [[nodiscard]] Shape shape() const override { return m_volume->shape(); }
    [[nodiscard]] VoxelType type() const override { return m_volume->type(); }
    [[nodiscard]] Shape chunkShape() const override { return m_chunk; }
    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        if (box.z.contains(unreadablePlane)) {
            throw InputError("unreadable plane");
        }
        voxelsRead += box.shape().count();
        chunksCut += box.z.begin % m_chunk.z != 0 || box.y.begin % m_chunk.y != 0 ? 1 : 0;
        m_volume->read(box, out, planeStrideBytes);
    }

    int unreadablePlane = -1;
    mutable std::atomic<std::int64_t> voxelsRead = 0;
    mutable std::atomic<int> chunksCut = 0;

private:
    std::shared_ptr<const Volume> m_volume;
    Shape m_chunk;
};

} // namespace apr::test
