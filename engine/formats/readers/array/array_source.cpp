#include "engine/formats/readers/array/array_source.h"

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/voxel_rows.h"
#include "engine/formats/readers/read_failure.h"

#include <fmt/format.h>

namespace apr::readers {
namespace {

struct MappedArray {
    SourceDescription description;
    std::shared_ptr<const StoredArray> array;
    AxisMap map;
    std::shared_ptr<ChunkCache> cache;
};

class ArrayVolume final : public Volume {
public:
    ArrayVolume(std::shared_ptr<const MappedArray> image, int channel, int time)
        : m_image(std::move(image)),
          m_channel(channel),
          m_time(time),
          m_axes{m_image->map.storedAxis('Z'), m_image->map.storedAxis('Y'), m_image->map.storedAxis('X')} {}

    [[nodiscard]] Shape shape() const override { return m_image->description.shape; }
    [[nodiscard]] VoxelType type() const override { return m_image->description.type; }

    [[nodiscard]] Shape chunkShape() const override {
        const Index chunk = m_image->array->chunkShape();
        const auto along = [&](int axis, int length) {
            return axis < 0 ? 1 : static_cast<int>(std::min<std::int64_t>(chunk[axis], length));
        };
        return {along(m_axes[0], shape().z), along(m_axes[1], shape().y), along(m_axes[2], shape().x)};
    }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        const int planesAtOnce = m_axes[0] < 0 ? 1 : box.z.size();
        try {
            for (int z = box.z.begin; z < box.z.end && !box.empty(); z += planesAtOnce) {
                m_image->array->read(regionOf({{z, z + planesAtOnce}, box.y, box.x},
                                              out + (z - box.z.begin) * planeStrideBytes, planeStrideBytes));
            }
            publishVoxels();
        } catch (...) {
            rethrowNaming(m_image->description.path);
        }
    }

private:
    [[nodiscard]] Region regionOf(const Box& box, std::byte* out, std::size_t planeStrideBytes) const {
        Region region{{}, out};
        for (const std::int64_t begin : m_image->map.position(m_time, m_channel, box.z.begin)) {
            region.axes.push_back({begin});
        }
        const std::size_t voxelBytes = bytesPerVoxel(type());
        const std::array ranges{box.z, box.y, box.x};
        const std::array strides{planeStrideBytes, box.x.size() * voxelBytes, voxelBytes};
        for (std::size_t i = 0; i < m_axes.size(); ++i) {
            if (m_axes[i] >= 0) {
                region.axes[m_axes[i]] = {ranges[i].begin, ranges[i].size(),
                                          static_cast<std::int64_t>(strides[i])};
            }
        }
        return region;
    }

    std::shared_ptr<const MappedArray> m_image;
    int m_channel;
    int m_time;
    /// The stored axes of z, y and x, or -1.
    std::array<int, 3> m_axes;
};

class ArraySource final : public ImageSource {
public:
    explicit ArraySource(MappedArray image) : m_image(std::make_shared<MappedArray>(std::move(image))) {}

    [[nodiscard]] const SourceDescription& description() const override { return m_image->description; }

    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const override {
        requireIndex("channel", channel, description().channelCount());
        requireIndex("time point", time, description().timePoints);
        return std::make_shared<ArrayVolume>(m_image, channel, time);
    }

    [[nodiscard]] std::size_t decodedChunkBytes() const override {
        return m_image->array->decodedChunkBytes();
    }

    void expectReads(ReadPattern pattern, std::size_t cacheBytes) const override {
        m_image->cache->expect(pattern, cacheBytes);
    }

private:
    void requireIndex(std::string_view what, int index, int count) const {
        if (index < 0 || index >= count) {
            throw SettingsError(fmt::format("{} has no {} {}: it holds {}, counted from 0.",
                                            description().path.string(), what, index, count));
        }
    }

    std::shared_ptr<const MappedArray> m_image;
};

} // namespace

std::shared_ptr<const ImageSource> makeArraySource(SourceDescription description,
                                                   std::shared_ptr<const StoredArray> array, AxisMap map,
                                                   std::shared_ptr<ChunkCache> cache) {
    return std::make_shared<ArraySource>(
        MappedArray{std::move(description), std::move(array), std::move(map), std::move(cache)});
}

} // namespace apr::readers
