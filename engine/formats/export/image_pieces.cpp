#include "engine/formats/export/image_pieces.h"

#include "engine/base/spread_sample.h"

#include <tbb/parallel_for.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <utility>

namespace apr {

ImagePieces::ImagePieces(const ImageSource& image, Shape piece) : m_image(image), m_piece(piece) {
    const Shape shape = image.description().shape;
    m_grid = {divideUp(shape.z, piece.z), divideUp(shape.y, piece.y), divideUp(shape.x, piece.x)};
}

std::size_t ImagePieces::count() const {
    return perVolume() * m_image.description().channelCount() * m_image.description().timePoints;
}

ImagePiece ImagePieces::operator[](std::size_t index) const {
    const SourceDescription& image = m_image.description();
    const auto next = [&index](int count) {
        return static_cast<int>(std::exchange(index, index / count) % count);
    };
    const auto nextRange = [&](int count, int side, int length) {
        const int begin = next(count) * side;
        return Range{begin, std::min(begin + side, length)};
    };
    ImagePiece piece;
    piece.box.x = nextRange(m_grid.x, m_piece.x, image.shape.x);
    piece.box.y = nextRange(m_grid.y, m_piece.y, image.shape.y);
    piece.box.z = nextRange(m_grid.z, m_piece.z, image.shape.z);
    piece.channel = next(image.channelCount());
    piece.time = next(image.timePoints);
    return piece;
}

double ImagePieces::estimateTotal(std::size_t sampleSize,
                                  const std::function<std::size_t(const Volume&, const Box&)>& storedBytes,
                                  const RunControl& control) const {
    sampleSize = std::min(sampleSize, count());
    std::atomic<std::uint64_t> stored = 0;
    std::atomic<std::int64_t> voxels = 0;
    tbb::parallel_for(std::size_t{0}, sampleSize, [&](std::size_t i) {
        control.throwIfCancelled();
        const ImagePiece piece = (*this)[spreadPick(i, sampleSize, count())];
        stored += storedBytes(*m_image.volume(piece.channel, piece.time), piece.box);
        voxels += piece.box.shape().count();
    });
    const SourceDescription& image = m_image.description();
    return static_cast<double>(stored) / static_cast<double>(voxels) *
           static_cast<double>(image.shape.count()) * image.channelCount() * image.timePoints;
}

Shape ChunkRow::shapeFor(const SourceDescription& image, Shape chunk) {
    constexpr std::size_t mostBytes = std::size_t{16} << 20;
    const auto most = static_cast<int>(mostBytes / (chunk.count() * bytesPerVoxel(image.type)));
    return {chunk.z, chunk.y, chunk.x * std::clamp(most, 1, divideUp(image.shape.x, chunk.x))};
}

void ChunkRow::read(const Volume& volume, const Box& box) {
    m_box = box;
    m_voxelBytes = bytesPerVoxel(volume.type());
    m_voxels.reserve(box.shape().count() * m_voxelBytes);
    volume.read(box, m_voxels.data(), m_voxelBytes * box.y.size() * box.x.size());
}

std::span<const std::byte> ChunkRow::voxels() const {
    return {m_voxels.data(), m_box.shape().count() * m_voxelBytes};
}

void ChunkRow::copyChunk(Range x, Shape chunk, std::byte* out) const {
    const Shape shape = m_box.shape();
    if (Shape{shape.z, shape.y, x.size()} != chunk) {
        std::memset(out, 0, chunk.count() * m_voxelBytes);
    }
    const std::byte* row = m_voxels.data() + (x.begin - m_box.x.begin) * m_voxelBytes;
    for (int z = 0; z < shape.z; ++z) {
        for (int y = 0; y < shape.y; ++y, row += shape.x * m_voxelBytes) {
            std::memcpy(out + m_voxelBytes * (z * chunk.y + y) * chunk.x, row, x.size() * m_voxelBytes);
        }
    }
}

} // namespace apr
