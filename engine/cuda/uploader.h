#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/cuda/resources.h"

#include <tbb/concurrent_queue.h>

#include <stop_token>

namespace apr::cuda {

/// Brings voxels and other bytes to a card on a stream of its own. All threads read straight into a small
/// ring of pinned buffers, each of which is sent as soon as it is full.
class Uploader {
public:
    explicit Uploader(int device);

    [[nodiscard]] std::size_t pinnedBytes() const;
    [[nodiscard]] cudaStream_t stream() const { return m_stream.get(); }

    /// Returns once everything is read and queued on stream().
    void upload(std::span<const VoxelLoad> channels, const Box& box, const std::stop_token& stop);

    void upload(std::span<const ByteLoad> loads, const std::stop_token& stop);

private:
    struct Slot {
        PinnedBuffer buffer;
        Event sent;
    };

    /// `send` fills a pinned buffer of at least `bytes`, and queues its copies.
    void withSlot(std::size_t bytes, const std::stop_token& stop,
                  const std::function<void(std::byte*)>& send);
    void uploadPiece(std::span<const VoxelLoad> channels, const Box& piece, std::byte* pinned) const;

    int m_device;
    Stream m_stream;
    std::vector<Slot> m_slots;
    /// Oldest first, so that a slot has mostly been sent by the time it is taken again.
    tbb::concurrent_bounded_queue<Slot*> m_freeSlots;
};

} // namespace apr::cuda
