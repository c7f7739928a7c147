#include "engine/base/run_control.h"
#include "engine/formats/apr/source_metadata.h"
#include "engine/formats/export/image_pieces.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/hdf5/objects.h"

#include <nlohmann/json.hpp>

namespace apr {
namespace {

using Json = nlohmann::json;

/// About equal along each axis, since a partly filled chunk is still stored whole.
Shape chunkShapeFor(Shape shape) {
    const auto evened = [](int length, int most) { return divideUp(length, divideUp(length, most)); };
    const int side = shape.z < 4 ? 512 : 128;
    return {evened(shape.z, 16), evened(shape.y, side), evened(shape.x, side)};
}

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

    void write(const ImageSource& image, SafeOutput& output, const RunControl& control) {
        struct Slot {
            ChunkRow row;
            HostBuffer chunks;
        };
        const Shape row = ChunkRow::shapeFor(image.description(), m_chunk);
        const auto read = [&](const Volume& volume, const ImagePiece& piece, Slot& slot) {
            slot.row.read(volume, piece.box);
            slot.chunks.reserve(row.count() * m_voxelBytes);
            std::byte* chunk = slot.chunks.data();
            for (const Range x : cutAtMultiples(piece.box.x, m_chunk.x)) {
                slot.row.copyChunk(x, m_chunk, std::exchange(chunk, chunk + chunkBytes()));
            }
        };
        const auto store = [&](const ImagePiece& piece, const Slot& slot) {
            const std::byte* chunk = slot.chunks.data();
            for (const Range x : cutAtMultiples(piece.box.x, m_chunk.x)) {
                const auto offset =
                    coordinates(piece.time, piece.channel, piece.box.z.begin, piece.box.y.begin, x.begin);
                hdf5::call(H5Dwrite_chunk, m_dataset, H5P_DEFAULT, 0, offset.data(), chunkBytes(), chunk);
                chunk += chunkBytes();
            }
            output.startSyncing();
        };
        ImagePieces(image, row).stream<Slot>(2 * row.count() * m_voxelBytes, read, store, control);
    }

    void close() { m_dataset.close(); }

private:
    [[nodiscard]] std::size_t chunkBytes() const { return m_chunk.count() * m_voxelBytes; }

    [[nodiscard]] std::vector<hsize_t> coordinates(int time, int channel, int z, int y, int x) const {
        const std::array all{time, channel, z, y, x};
        return {all.begin() + m_skippedAxes, all.end()};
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
        dataset.write(image, output, control);
        dataset.close();
        file.close();
    });
}

} // namespace apr
