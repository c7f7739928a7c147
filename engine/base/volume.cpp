#include "engine/base/volume.h"

#include "engine/base/errors.h"
#include "engine/base/geometry.h"
#include "engine/base/interleaved_volume.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <cstring>

namespace apr {

std::vector<Box> splitForReading(const Volume& volume, const Box& box, std::size_t targetBytes) {
    std::vector<Box> pieces;
    if (box.empty()) {
        return pieces;
    }
    const Shape chunk = volume.chunkShape();
    const std::size_t rowBytes = box.x.size() * bytesPerVoxel(volume.type());
    const auto unitsWithinTarget = [targetBytes](std::size_t unitBytes) {
        return static_cast<int>(std::clamp<std::size_t>(targetBytes / unitBytes, 1, maxAxisLength));
    };
    const int rows = chunk.y * unitsWithinTarget(rowBytes * chunk.y * std::min(chunk.z, box.z.size()));
    const int planes = chunk.z * unitsWithinTarget(rowBytes * box.y.size() * chunk.z);
    const int rowStep = rows >= box.y.size() ? box.y.end : rows;
    for (const Range z : cutAtMultiples(box.z, planes)) {
        for (const Range y : cutAtMultiples(box.y, rowStep)) {
            pieces.push_back({z, y, box.x});
        }
    }
    return pieces;
}

void readInParallel(const Volume& volume, const Box& box, std::byte* out) {
    constexpr std::size_t pieceBytes = std::size_t{1} << 20;
    const std::size_t rowBytes = box.x.size() * bytesPerVoxel(volume.type());
    const std::size_t planeBytes = rowBytes * box.y.size();
    tbb::parallel_for_each(splitForReading(volume, box, pieceBytes), [&](const Box& piece) {
        const std::size_t offset =
            (piece.z.begin - box.z.begin) * planeBytes + (piece.y.begin - box.y.begin) * rowBytes;
        volume.read(piece, out + offset, planeBytes);
    });
}

MemoryVolume::MemoryVolume(Shape shape, VoxelType type)
    : m_shape(shape), m_type(type), m_owned(shape.count() * bytesPerVoxel(type)), m_voxels(m_owned.data()) {}

MemoryVolume::MemoryVolume(Shape shape, VoxelType type, const void* voxels)
    : m_shape(shape), m_type(type), m_voxels(static_cast<const std::byte*>(voxels)) {}

void MemoryVolume::read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const {
    const std::size_t voxelBytes = bytesPerVoxel(m_type);
    const std::size_t rowBytes = box.x.size() * voxelBytes;
    const int rowsAtOnce = box.x.size() == m_shape.x ? box.y.size() : 1;
    for (int z = box.z.begin; z < box.z.end; ++z, out += planeStrideBytes) {
        for (int y = box.y.begin; y < box.y.end; y += rowsAtOnce) {
            const std::int64_t first = (std::int64_t{z} * m_shape.y + y) * m_shape.x + box.x.begin;
            std::memcpy(out + (y - box.y.begin) * rowBytes, m_voxels + first * voxelBytes,
                        rowsAtOnce * rowBytes);
        }
    }
}

namespace {

class CroppedVolume final : public InterleavedVolume {
public:
    CroppedVolume(std::shared_ptr<const Volume> whole, const Box& region)
        : m_whole(std::move(whole)), m_region(region) {}

    [[nodiscard]] Shape shape() const override { return m_region.shape(); }
    [[nodiscard]] VoxelType type() const override { return m_whole->type(); }
    [[nodiscard]] Shape chunkShape() const override { return m_whole->chunkShape(); }
    void prefetch(const Box& box) const override { m_whole->prefetch(inWhole(box)); }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        m_whole->read(inWhole(box), out, planeStrideBytes);
    }

    [[nodiscard]] bool sharesPixelsWith(const Volume& volume) const override {
        const auto* other = dynamic_cast<const CroppedVolume*>(&volume);
        return other != nullptr && other->m_region == m_region && sharePixels(*m_whole, *other->m_whole);
    }

    void readTogether(const Box& box, std::span<const ChannelOutput> channels) const override {
        std::vector wholes(channels.begin(), channels.end());
        for (ChannelOutput& channel : wholes) {
            channel.volume = dynamic_cast<const CroppedVolume&>(*channel.volume).m_whole.get();
        }
        readChannels(inWhole(box), wholes);
    }

private:
    [[nodiscard]] Box inWhole(const Box& box) const {
        const auto shifted = [](Range range, Range region) {
            return Range{range.begin + region.begin, range.end + region.begin};
        };
        return {shifted(box.z, m_region.z), shifted(box.y, m_region.y), shifted(box.x, m_region.x)};
    }
    std::shared_ptr<const Volume> m_whole;
    Box m_region;
};

void requireInside(char axis, Range range, int length) {
    if (range.empty() || range.begin < 0 || range.end > length) {
        throw SettingsError(fmt::format("The region {}:{} along {} is not a part of the image's 0:{}.",
                                        range.begin, range.end, axis, length));
    }
}

} // namespace

std::shared_ptr<const Volume> cropVolume(std::shared_ptr<const Volume> volume, const Box& region) {
    const Shape shape = volume->shape();
    requireInside('z', region.z, shape.z);
    requireInside('y', region.y, shape.y);
    requireInside('x', region.x, shape.x);
    if (region == Box::whole(shape)) {
        return volume;
    }
    return std::make_shared<CroppedVolume>(std::move(volume), region);
}

std::vector<float> readAsFloats(const Volume& volume, const Box& box) {
    return visitVoxelType(volume.type(), [&]<class Voxel>(Voxel) {
        std::vector<Voxel> voxels(box.shape().count());
        volume.read(box, reinterpret_cast<std::byte*>(voxels.data()),
                    voxels.size() / box.z.size() * sizeof(Voxel));
        if constexpr (std::is_same_v<Voxel, float>) {
            return voxels;
        } else {
            return std::vector<float>(voxels.begin(), voxels.end());
        }
    });
}

} // namespace apr
