#include "engine/formats/readers/array/array_volume.h"

#include "engine/base/interleaved_volume.h"
#include "engine/formats/readers/array/interleaved_array.h"
#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/read_failure.h"

namespace apr::readers {
namespace {

class ArrayVolume final : public InterleavedVolume {
public:
    ArrayVolume(std::shared_ptr<const MappedArray> image, int channel, int time,
                std::shared_ptr<NarrowingTally> narrowing)
        : m_image(std::move(image)),
          m_narrowing(std::move(narrowing)),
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
        forPlanes(box, m_axes[0] < 0 ? 1 : box.z.size(), [&](const Box& part) {
            m_image->array->read(
                regionOf(part, out + (part.z.begin - box.z.begin) * planeStrideBytes, planeStrideBytes));
        });
    }

    void prefetch(const Box& box) const override {
        const int planesAtOnce = m_axes[0] < 0 ? 1 : box.z.size();
        try {
            for (int z = box.z.begin; z < box.z.end && !box.empty(); z += planesAtOnce) {
                Region region = regionOf({{z, z + planesAtOnce}, box.y, box.x}, nullptr, 0);
                for (AxisRange& range : region.axes) {
                    range.outStride = 0;
                }
                m_image->array->read(region);
            }
        } catch (...) {
            rethrowNaming(m_image->description.path);
        }
    }

    [[nodiscard]] bool sharesPixelsWith(const Volume& volume) const override {
        const auto* other = dynamic_cast<const ArrayVolume*>(&volume);
        const int axis = pixelAxis();
        if (other == nullptr || other->m_image != m_image || axis < 0) {
            return false;
        }
        Index position = other->position(0);
        position[axis] = this->position(0)[axis];
        return position == this->position(0);
    }

    void readTogether(const Box& box, std::span<const ChannelOutput> channels) const override {
        forPlanes(box, 1,
                  [&](const Box& plane) { dealPixels(plane, plane.z.begin - box.z.begin, channels); });
    }

private:
    template <class Read>
    void forPlanes(const Box& box, int planesAtOnce, const Read& readPart) const {
        const NarrowingTally::Scope scope(m_narrowing.get());
        try {
            for (int z = box.z.begin; z < box.z.end && !box.empty(); z += planesAtOnce) {
                readPart(Box{{z, z + planesAtOnce}, box.y, box.x});
            }
            publishVoxels();
        } catch (...) {
            rethrowNaming(m_image->description.path);
        }
    }
    [[nodiscard]] Index position(int z) const { return m_image->map.position(m_time, m_channel, z); }

    /// -1 unless the array has one, and the user has not made it an axis of space.
    [[nodiscard]] int pixelAxis() const {
        const auto* array = dynamic_cast<const InterleavedArray*>(m_image->array.get());
        const int axis = array != nullptr && type() != VoxelType::Float32 ? array->pixelAxis() : -1;
        return std::ranges::count(m_axes, axis) == 0 ? axis : -1;
    }

    /// Reads whole pixels of one plane, as many as stay in the processor's cache, and deals them out to the
    /// channels.
    void dealPixels(const Box& plane, int outPlane, std::span<const ChannelOutput> outputs) const {
        const int axis = pixelAxis();
        const std::int64_t channels = m_image->array->chunkShape()[axis];
        const ElementType element{ElementType::Kind::Unsigned, static_cast<int>(bytesPerVoxel(type()))};
        const std::int64_t rowBytes = std::int64_t{plane.x.size()} * element.bytes;
        const auto rowsAtOnce =
            static_cast<int>(std::max<std::int64_t>(1, PackedArray::pieceBytes / channels / rowBytes));
        const Bytes pixels(rowsAtOnce * channels * rowBytes);
        for (int y = plane.y.begin; y < plane.y.end; y += rowsAtOnce) {
            const Range rows = Range{y, y + rowsAtOnce}.clippedTo(plane.y);
            Region region = regionOf({plane.z, rows, plane.x}, pixels.data(), 0);
            for (AxisRange& range : region.axes) {
                range.outStride *= channels;
            }
            region.axes[axis] = {0, channels, element.bytes};
            m_image->array->read(region);
            for (const ChannelOutput& output : outputs) {
                const Index channel =
                    dynamic_cast<const ArrayVolume&>(*output.volume).position(plane.z.begin);
                convertRows(
                    element, pixels.data() + channel[axis] * element.bytes,
                    output.out + outPlane * output.planeStrideBytes + (y - plane.y.begin) * rowBytes, {},
                    {std::int64_t{rows.size()} * plane.x.size(), channels * element.bytes, element.bytes});
            }
        }
    }

    [[nodiscard]] Region regionOf(const Box& box, std::byte* out, std::size_t planeStrideBytes) const {
        Region region{{}, out};
        for (const std::int64_t begin : position(box.z.begin)) {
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
    std::shared_ptr<NarrowingTally> m_narrowing;
    int m_channel;
    int m_time;
    /// The stored axes of z, y and x, or -1.
    std::array<int, 3> m_axes;
};

} // namespace

std::shared_ptr<const Volume> makeVolume(std::shared_ptr<const MappedArray> image, int channel, int time,
                                         std::shared_ptr<NarrowingTally> narrowing) {
    return std::make_shared<ArrayVolume>(std::move(image), channel, time, std::move(narrowing));
}

} // namespace apr::readers
