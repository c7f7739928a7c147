#pragma once

#include "engine/base/ordered_pipeline.h"
#include "engine/formats/readers/image_source.h"

#include <mutex>

/// How the writers go through an image.
namespace apr {

/// A box of one channel at one time point.
struct ImagePiece {
    int channel = 0;
    int time = 0;
    Box box;
};

/// The boxes of one shape that tile each volume of an image. They are counted along x, y, z, the channels and
/// the time points, and cut off at the edges.
class ImagePieces {
public:
    /// `image` must outlive it.
    ImagePieces(const ImageSource& image, Shape piece);

    [[nodiscard]] std::size_t perVolume() const { return m_grid.count(); }
    [[nodiscard]] std::size_t count() const;
    [[nodiscard]] ImagePiece operator[](std::size_t index) const;

    /// Calls `prepare(volume, piece, slot)` on any thread and then `consume(piece, slot)` in order, for as
    /// many pieces at once as slots of `slotBytes` fit in a bounded memory.
    template <class Slot, class Prepare, class Consume>
    void stream(std::size_t slotBytes, const Prepare& prepare, const Consume& consume,
                const RunControl& control) const {
        struct OpenVolume {
            std::mutex opening;
            std::shared_ptr<const Volume> volume;
        };
        std::vector<OpenVolume> volumes(count() / perVolume());
        const auto prepareOne = [&](std::size_t index, Slot& slot) {
            const ImagePiece piece = (*this)[index];
            OpenVolume& open = volumes[index / perVolume()];
            if (const std::scoped_lock lock(open.opening); !open.volume) {
                open.volume = m_image.volume(piece.channel, piece.time);
            }
            prepare(*open.volume, piece, slot);
        };
        const auto consumeOne = [&](std::size_t index, Slot& slot) {
            consume((*this)[index], slot);
            if ((index + 1) % perVolume() == 0) {
                volumes[index / perVolume()].volume = nullptr;
            }
        };
        runOrdered<Slot>(count(), bufferBytes / slotBytes, prepareOne, consumeOne, control);
    }

    /// What `storedBytes` would add up to over all pieces, judged by `sampleSize` of them on all threads.
    [[nodiscard]] double
    estimateTotal(std::size_t sampleSize,
                  const std::function<std::size_t(const Volume&, const Box&)>& storedBytes,
                  const RunControl& control) const;

private:
    static constexpr std::size_t bufferBytes = std::size_t{512} << 20;

    const ImageSource& m_image;
    Shape m_piece;
    Shape m_grid;
};

/// Chunks that are neighbours along x. They are read together, since particles are stored in whole rows.
class ChunkRow {
public:
    /// The shape of the pieces in which to read `image`.
    [[nodiscard]] static Shape shapeFor(const SourceDescription& image, Shape chunk);

    void read(const Volume& volume, const Box& box);
    [[nodiscard]] std::span<const std::byte> voxels() const;
    /// Fills `out` with the chunk that holds the columns `x`, and with zeros beyond the edge of the image.
    void copyChunk(Range x, Shape chunk, std::byte* out) const;

private:
    Box m_box;
    std::size_t m_voxelBytes = 0;
    HostBuffer m_voxels;
};

} // namespace apr
