#pragma once

#include "engine/base/geometry.h"
#include "engine/base/host_buffer.h"
#include "engine/base/voxel_type.h"

#include <memory>
#include <span>
#include <vector>

namespace apr {

/// The voxels of one channel at one time point.
class Volume {
public:
    virtual ~Volume() = default;

    [[nodiscard]] virtual Shape shape() const = 0;
    [[nodiscard]] virtual VoxelType type() const = 0;

    /// Copies `box`, which lies inside the volume, to `out`. Rows are packed and planes start
    /// `planeStrideBytes` apart. Many threads may call at once, and idle ones may help. Throws InputError.
    virtual void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const = 0;

    /// Asks the system to bring what `box` needs from the disk into its cache. It may wait for the disk, and
    /// throw as read() does. See ReadAhead.
    virtual void prefetch(const Box& /*box*/) const {}

    /// The unit that is decoded at once: a box aligned to it wastes no work.
    [[nodiscard]] virtual Shape chunkShape() const { return {}; }

    /// All voxels, packed, if they are in memory.
    [[nodiscard]] virtual const std::byte* memory() const { return nullptr; }
};

/// Cuts `box` along z and y into pieces for parallel reads: whole chunks, about `targetBytes` each.
[[nodiscard]] std::vector<Box> splitForReading(const Volume& volume, const Box& box, std::size_t targetBytes);

/// Reads `box` on all threads, packed.
void readInParallel(const Volume& volume, const Box& box, std::byte* out);

/// Packed voxels in memory.
class MemoryVolume final : public Volume {
public:
    /// Owns uninitialised voxels, to be filled through voxels().
    MemoryVolume(Shape shape, VoxelType type);
    /// Refers to the caller's voxels, which must outlive it.
    MemoryVolume(Shape shape, VoxelType type, const void* voxels);

    [[nodiscard]] Shape shape() const override { return m_shape; }
    [[nodiscard]] VoxelType type() const override { return m_type; }
    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override;
    [[nodiscard]] const std::byte* memory() const override { return m_voxels; }

    /// The owned voxels.
    template <class Voxel>
    [[nodiscard]] std::span<Voxel> voxels() {
        return {m_owned.as<Voxel>(), m_owned.size() / sizeof(Voxel)};
    }

private:
    Shape m_shape;
    VoxelType m_type;
    HostBuffer m_owned;
    const std::byte* m_voxels;
};

/// A view of `region`. Throws SettingsError if it is empty or reaches outside the volume.
[[nodiscard]] std::shared_ptr<const Volume> cropVolume(std::shared_ptr<const Volume> volume,
                                                       const Box& region);

/// The voxels of `box`, packed and converted. Works on the calling thread.
[[nodiscard]] std::vector<float> readAsFloats(const Volume& volume, const Box& box);

} // namespace apr
