#include "engine/formats/export/ome_zarr_writer.h"

#include "engine/base/safe_folder.h"
#include "engine/formats/export/image_pieces.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/export/ome_zarr_metadata.h"

#include <blosc.h>

namespace apr {
namespace {

namespace fs = std::filesystem;
using ome_zarr::ValueRange;

std::vector<ChosenImage> levelsOf(const ChosenImage& image) {
    std::vector<ChosenImage> levels;
    for (const int factor : pyramidOf(image.description().shape)) {
        levels.push_back(image.coarser(factor));
    }
    return levels;
}

/// Turns the chunks of a row into the bytes of their files. For one thread.
class ChunkEncoder {
public:
    /// Valid until the next call.
    std::span<const std::byte> encode(const ChosenImage& level, const ChunkRow& row, Range x) {
        const Shape chunk = ome_zarr::chunkShapeFor(level.description().shape);
        const std::size_t voxelBytes = bytesPerVoxel(level.description().type);
        const std::size_t bytes = chunk.count() * voxelBytes;
        m_voxels.reserve(bytes);
        row.copyChunk(x, chunk, m_voxels.data());
        if (level.request().uncompressed) {
            return {m_voxels.data(), bytes};
        }
        m_frame.reserve(bytes + BLOSC_MAX_OVERHEAD);
        const int frameBytes =
            blosc_compress_ctx(ome_zarr::codecLevel, BLOSC_SHUFFLE, voxelBytes, bytes, m_voxels.data(),
                               m_frame.data(), bytes + BLOSC_MAX_OVERHEAD, ome_zarr::codec, blockBytes, 1);
        if (frameBytes <= 0) {
            throw OutputError(cannotWrite(level.request().output, "Blosc could not compress a chunk"));
        }
        return {m_frame.data(), static_cast<std::size_t>(frameBytes)};
    }

private:
    /// Several planes, since a cell gives the same values to each of its own.
    static constexpr std::size_t blockBytes = std::size_t{512} << 10;

    HostBuffer m_voxels;
    HostBuffer m_frame;
};

template <class Voxel>
void widen(ValueRange& range, std::span<const std::byte> bytes) {
    for (const Voxel voxel :
         std::span(reinterpret_cast<const Voxel*>(bytes.data()), bytes.size() / sizeof(Voxel))) {
        if (std::isfinite(voxel)) {
            range = {std::min<float>(range.least, voxel), std::max<float>(range.most, voxel)};
        }
    }
}

/// Returns its size. If there are `ranges`, it widens each to hold the values of its channel.
std::uint64_t writeLevel(const SafeFolder& folder, const ChosenImage& level, std::size_t number,
                         std::span<ValueRange> ranges, const RunControl& control) {
    struct Slot {
        ChunkRow row;
        ChunkEncoder encoder;
        std::uint64_t bytes = 0;
        ValueRange range;
    };
    const SourceDescription& image = level.description();
    const Shape chunk = ome_zarr::chunkShapeFor(image.shape);
    const auto write = [&](const Volume& volume, const ImagePiece& piece, Slot& slot) {
        slot.row.read(volume, piece.box);
        slot.bytes = 0;
        for (const Range x : cutAtMultiples(piece.box.x, chunk.x)) {
            const Shape place{piece.box.z.begin / chunk.z, piece.box.y.begin / chunk.y, x.begin / chunk.x};
            const std::span bytes = slot.encoder.encode(level, slot.row, x);
            folder.write(
                ome_zarr::chunkName(level.request().zarrVersion, number, piece.time, piece.channel, place),
                bytes);
            slot.bytes += bytes.size();
        }
        if (!ranges.empty()) {
            slot.range = {};
            visitVoxelType(image.type,
                           [&]<class Voxel>(Voxel) { widen<Voxel>(slot.range, slot.row.voxels()); });
        }
    };
    std::uint64_t total = 0;
    const auto count = [&](const ImagePiece& piece, const Slot& slot) {
        total += slot.bytes;
        if (!ranges.empty()) {
            ValueRange& range = ranges[piece.channel];
            range = {std::min(range.least, slot.range.least), std::max(range.most, slot.range.most)};
        }
    };
    const Shape row = ChunkRow::shapeFor(image, chunk);
    ImagePieces(level, row)
        .stream<Slot>((row.count() + 2 * chunk.count()) * bytesPerVoxel(image.type), write, count, control);
    return total;
}

/// Replacing a folder deletes all that is in it.
void requireReplaceable(const fs::path& folder) {
    std::error_code error;
    if (fs::is_directory(folder, error) && !fs::is_empty(folder, error) && !ome_zarr::isOwnExport(folder)) {
        throw OutputError(folder, "it is a folder with more in it than an earlier export, so it is not "
                                  "replaced; choose another name");
    }
}

} // namespace

std::uint64_t writeOmeZarr(const ChosenImage& image, const RunControl& control) {
    const ExportRequest& request = image.request();
    requireReplaceable(request.output);
    SafeFolder folder(request.output, request.overwrite);
    const std::vector<ChosenImage> levels = levelsOf(image);
    std::vector<double> voxelsBefore{0};
    for (const ChosenImage& level : levels) {
        voxelsBefore.push_back(voxelsBefore.back() + static_cast<double>(level.description().shape.count()));
    }
    std::vector<ValueRange> ranges(image.description().channelCount());
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
        // The contrast suits the coarsest level, which a viewer shows first.
        bytes += writeLevel(folder, levels[i], i, i + 1 == levels.size() ? ranges : std::span<ValueRange>(),
                            spanOf(control, voxelsBefore[i] / voxelsBefore.back(),
                                   voxelsBefore[i + 1] / voxelsBefore.back()));
    }
    for (const auto& [name, text] : ome_zarr::metadataFiles(levels, ranges)) {
        folder.write(name, std::as_bytes(std::span(text)));
        bytes += text.size();
    }
    requireReplaceable(request.output);
    folder.commit(control);
    return bytes;
}

std::uint64_t estimateOmeZarrBytes(const ChosenImage& image, const RunControl& control) {
    const std::vector<ChosenImage> levels = levelsOf(image);
    double bytes = 0;
    std::size_t sampleSize = 64;
    for (const ChosenImage& level : levels) {
        const Shape chunk = ome_zarr::chunkShapeFor(level.description().shape);
        const ImagePieces chunks(level, chunk);
        const auto storedBytes = [&level](const Volume& volume, const Box& box) {
            ChunkRow row;
            row.read(volume, box);
            return ChunkEncoder().encode(level, row, box.x).size();
        };
        bytes += image.request().uncompressed ? static_cast<double>(chunks.count() * chunk.count() *
                                                                    bytesPerVoxel(level.description().type))
                                              : chunks.estimateTotal(sampleSize, storedBytes, control);
        sampleSize = std::max<std::size_t>(sampleSize / 4, 4);
    }
    for (const auto& [name, text] :
         ome_zarr::metadataFiles(levels, std::vector<ValueRange>(image.description().channelCount()))) {
        bytes += static_cast<double>(text.size());
    }
    return std::llround(bytes);
}

} // namespace apr
