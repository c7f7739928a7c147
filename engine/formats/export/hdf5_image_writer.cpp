#include "engine/base/ordered_pipeline.h"
#include "engine/base/run_control.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/source_metadata.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/hdf5/objects.h"

#include <nlohmann/json.hpp>

#include <cstring>

namespace apr {
namespace {

using Json = nlohmann::json;

constexpr std::size_t bufferBytes = std::size_t{256} << 20;

/// Makes the chunks along an axis about equal, since a partly filled one is still stored whole.
Shape chunkShapeFor(Shape shape) {
    const auto evened = [](int length, int most) { return divideUp(length, divideUp(length, most)); };
    const int side = shape.z < 4 ? 512 : 128;
    return {evened(shape.z, 16), evened(shape.y, side), evened(shape.x, side)};
}

/// A row of chunks, first as voxels and then chunk by chunk.
struct ChunkRow {
    HostBuffer voxels;
    HostBuffer chunks;
};

class ImageDataset {
public:
    ImageDataset(hid_t file, const SourceDescription& image)
        : m_shape(image.shape),
          m_chunk(chunkShapeFor(image.shape)),
          m_voxelBytes(bytesPerVoxel(image.type)),
          m_skippedAxes(image.timePoints * image.channelCount() == 1 ? 2 : 0) {
        const std::vector<hsize_t> chunk = coordinates(1, 1, m_chunk.z, m_chunk.y, m_chunk.x);
        const hdf5::Handle properties = hdf5::datasetProperties();
        hdf5::call(H5Pset_chunk, properties, static_cast<int>(chunk.size()), chunk.data());
        m_dataset = hdf5::createDataset(
            file, "image", hdf5::nativeType(image.type),
            coordinates(image.timePoints, image.channelCount(), m_shape.z, m_shape.y, m_shape.x), properties);
        writeAttributes(image);
    }

    void write(const Volume& volume, int channel, int time, SafeOutput& output, const RunControl& control) {
        const std::vector<Range> planes = cutAtMultiples({0, m_shape.z}, m_chunk.z);
        const std::vector<Range> rows = cutAtMultiples({0, m_shape.y}, m_chunk.y);
        const std::vector<Range> columns = cutAtMultiples({0, m_shape.x}, m_chunk.x);
        const auto boxOf = [&](std::size_t index) {
            return Box{planes[index / rows.size()], rows[index % rows.size()], {0, m_shape.x}};
        };
        const auto store = [&](std::size_t index, const ChunkRow& row) {
            const std::byte* chunk = row.chunks.data();
            for (const Range x : columns) {
                const auto offset =
                    coordinates(time, channel, boxOf(index).z.begin, boxOf(index).y.begin, x.begin);
                hdf5::call(H5Dwrite_chunk, m_dataset, H5P_DEFAULT, 0, offset.data(), chunkBytes(), chunk);
                chunk += chunkBytes();
            }
            output.startSyncing();
        };
        runOrdered<ChunkRow>(
            planes.size() * rows.size(), bufferBytes / (2 * columns.size() * chunkBytes()),
            [&](std::size_t index, ChunkRow& row) { readChunks(volume, boxOf(index), columns, row); }, store,
            control);
    }

    void close() { m_dataset.close(); }

private:
    [[nodiscard]] std::size_t chunkBytes() const { return m_chunk.count() * m_voxelBytes; }

    [[nodiscard]] std::vector<hsize_t> coordinates(int time, int channel, int z, int y, int x) const {
        const std::array all{time, channel, z, y, x};
        return {all.begin() + m_skippedAxes, all.end()};
    }

    void readChunks(const Volume& volume, const Box& box, const std::vector<Range>& columns,
                    ChunkRow& row) const {
        const std::size_t rowBytes = m_shape.x * m_voxelBytes;
        row.voxels.reserve(box.shape().count() * m_voxelBytes);
        row.chunks.reserve(columns.size() * chunkBytes());
        volume.read(box, row.voxels.data(), box.y.size() * rowBytes);
        std::byte* chunk = row.chunks.data();
        for (const Range x : columns) {
            if (Box{box.z, box.y, x}.shape() != m_chunk) {
                std::memset(chunk, 0, chunkBytes());
            }
            for (int z = 0; z < box.z.size(); ++z) {
                for (int y = 0; y < box.y.size(); ++y) {
                    std::memcpy(chunk + (z * m_chunk.y + y) * m_chunk.x * m_voxelBytes,
                                row.voxels.data() + (z * box.y.size() + y) * rowBytes +
                                    x.begin * m_voxelBytes,
                                x.size() * m_voxelBytes);
                }
            }
            chunk += chunkBytes();
        }
    }

    /// Fiji's HDF5 plugin reads element_size_um, and ilastik axistags.
    void writeAttributes(const SourceDescription& image) {
        if (const LengthsUm& size = image.voxelSizeUm; size != LengthsUm{}) {
            const std::array lengths{size[0].value_or(1.0), size[1].value_or(1.0), size[2].value_or(1.0)};
            hdf5::writeArray(m_dataset, "element_size_um", H5T_NATIVE_DOUBLE, lengths.data(), lengths.size());
        }
        if (image.timeIntervalSeconds) {
            hdf5::writeNumber(m_dataset, "time_interval_s", *image.timeIntervalSeconds);
        }
        Json axes;
        for (const char axis : std::string_view("tczyx").substr(m_skippedAxes)) {
            const int kind = axis == 'c' ? 1 : axis == 't' ? 8 : 2;
            axes.push_back(
                {{"key", std::string(1, axis)}, {"typeFlags", kind}, {"resolution", 0}, {"description", ""}});
        }
        hdf5::writeText(m_dataset, "axistags", Json{{"axes", axes}}.dump());
        Json names;
        for (const ChannelDescription& channel : image.channels) {
            names.push_back(channel.name);
        }
        hdf5::writeText(m_dataset, "channel_names",
                        names.dump(-1, ' ', true, Json::error_handler_t::replace));
    }

    Shape m_shape;
    Shape m_chunk;
    std::size_t m_voxelBytes;
    int m_skippedAxes;
    hdf5::Handle m_dataset;
};

} // namespace

void writeHdf5Image(SafeOutput& output, const ImageSource& image, const RunControl& control) {
    const SourceDescription& description = image.description();
    hdf5::explainFailure<OutputError>(cannotWrite(output.destination()), [&] {
        hdf5::Handle file = hdf5::createFile(output.temporaryPath());
        writeSourceMetadata(file, description.metadata);
        ImageDataset dataset(file, description);
        const int volumeCount = description.timePoints * description.channelCount();
        for (int index = 0; index < volumeCount; ++index) {
            const int channel = index % description.channelCount();
            const int time = index / description.channelCount();
            dataset.write(*image.volume(channel, time), channel, time, output,
                          partOf(control, index, volumeCount));
        }
        dataset.close();
        file.close();
    });
}

} // namespace apr
