#include "engine/cuda/uploader.h"

#include "engine/base/geometry.h"
#include "engine/base/interleaved_volume.h"
#include "engine/base/run_control.h"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

namespace apr::cuda {
namespace {

constexpr std::size_t slotBytes = std::size_t{1} << 20;

bool isPinned(const void* memory) {
    cudaPointerAttributes attributes{};
    return memory != nullptr && cudaPointerGetAttributes(&attributes, memory) == cudaSuccess &&
           attributes.type == cudaMemoryTypeHost;
}

/// A row of large chunks is cut along x too, so that no slot grows beyond one chunk.
std::vector<Box> piecesOf(const Volume& volume, const Box& box, std::size_t pieceBytes) {
    std::vector<Box> pieces;
    const int chunkColumns = volume.chunkShape().x;
    for (const Box& rows : splitForReading(volume, box, pieceBytes)) {
        const std::size_t columnBytes = bytesPerVoxel(volume.type()) * rows.z.size() * rows.y.size();
        const int chunks = std::max(1, static_cast<int>(pieceBytes / columnBytes / chunkColumns));
        for (const Range x : cutAtMultiples(rows.x, chunks * chunkColumns)) {
            pieces.push_back({rows.z, rows.y, x});
        }
    }
    return pieces;
}

} // namespace

Uploader::Uploader(int device)
    : m_device(device),
      m_stream(makeStream()),
      m_slots(uploadSlotCount(tbb::this_task_arena::max_concurrency())) {
    for (Slot& slot : m_slots) {
        slot.sent = makeEvent();
        m_freeSlots.push(&slot);
    }
}

std::size_t Uploader::pinnedBytes() const {
    return m_slots.size() * slotBytes;
}

void Uploader::upload(std::span<const VoxelLoad> channels, const Box& box, const std::stop_token& stop) {
    const Volume& volume = *channels.front().volume;
    if (isPinned(volume.memory())) {
        const GridView<std::byte>& destination = channels.front().destination;
        const std::int64_t rowBytes = destination.rowStride;
        const std::int64_t planeBytes = rowBytes * volume.shape().y;
        copyRows(destination.row(box.z.begin, box.y.begin), destination.planeStride,
                 volume.memory() + box.z.begin * planeBytes + box.y.begin * rowBytes, planeBytes,
                 rowBytes * box.y.size(), box.z.size(), stream());
        return;
    }
    tbb::parallel_for_each(piecesOf(volume, box, slotBytes / channels.size()), [&](const Box& piece) {
        withSlot(channels.size() * piece.shape().count() * bytesPerVoxel(volume.type()), stop,
                 [&](std::byte* pinned) { uploadPiece(channels, piece, pinned); });
    });
}

void Uploader::upload(std::span<const ByteLoad> loads, const std::stop_token& stop) {
    tbb::parallel_for_each(loads.begin(), loads.end(), [&](const ByteLoad& load) {
        withSlot(load.bytes, stop, [&](std::byte* pinned) {
            load.read({pinned, load.bytes});
            copyRows(load.destination, load.bytes, pinned, load.bytes, load.bytes, 1, stream());
        });
    });
}

void Uploader::withSlot(std::size_t bytes, const std::stop_token& stop,
                        const std::function<void(std::byte*)>& send) {
    RunControl{stop, {}}.throwIfCancelled();
    Slot* taken = nullptr;
    m_freeSlots.pop(taken);
    const auto giveBack = [this](Slot* slot) { m_freeSlots.push(slot); };
    const std::unique_ptr<Slot, decltype(giveBack)> slot(taken, giveBack);
    check(cudaSetDevice(m_device), "choosing the card");
    check(cudaEventSynchronize(slot->sent.get()), "uploading");
    slot->buffer.reserve(std::max(slotBytes, bytes));
    send(slot->buffer.data());
    check(cudaEventRecord(slot->sent.get(), stream()), "uploading");
}

void Uploader::uploadPiece(std::span<const VoxelLoad> channels, const Box& piece, std::byte* pinned) const {
    const std::int64_t voxelBytes = bytesPerVoxel(channels.front().volume->type());
    const std::int64_t rowBytes = voxelBytes * piece.x.size();
    const std::size_t planeBytes = rowBytes * piece.y.size();
    std::vector<ChannelOutput> outputs;
    for (const VoxelLoad& channel : channels) {
        outputs.push_back(
            {channel.volume, pinned + outputs.size() * piece.z.size() * planeBytes, planeBytes});
    }
    readChannels(piece, outputs);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        const GridView<std::byte>& destination = channels[channel].destination;
        const std::byte* voxels = outputs[channel].out;
        if (rowBytes == destination.rowStride) {
            copyRows(destination.row(piece.z.begin, piece.y.begin), destination.planeStride, voxels,
                     planeBytes, planeBytes, piece.z.size(), stream());
            continue;
        }
        for (int z = piece.z.begin; z < piece.z.end; ++z) {
            copyRows(destination.row(z, piece.y.begin) + piece.x.begin * voxelBytes, destination.rowStride,
                     voxels + (z - piece.z.begin) * planeBytes, rowBytes, rowBytes, piece.y.size(), stream());
        }
    }
}

} // namespace apr::cuda
