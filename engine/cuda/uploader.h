#pragma once

#include "engine/base/volume.h"
#include "engine/compute/steps/grid_view.h"
#include "engine/cuda/resources.h"

#include <tbb/concurrent_queue.h>

#include <stop_token>

namespace apr::cuda {

/// Brings voxels to a card on a stream of its own. All threads read straight into a small ring of pinned
/// buffers, each of which is sent as soon as it is full.
class Uploader {
public:
    explicit Uploader(int device);

    [[nodiscard]] std::size_t pinnedBytes() const;
    [[nodiscard]] cudaStream_t stream() const { return m_stream.get(); }

    /// Returns once everything is read and queued on stream().
    void upload(const Volume& volume, const Box& box, const GridView<std::byte>& destination,
                const std::stop_token& stop);

private:
    struct Slot {
        PinnedBuffer buffer;
        Event sent;
    };

    void uploadPiece(const Volume& volume, const Box& piece, const GridView<std::byte>& destination,
                     Slot& slot);

    int m_device;
    Stream m_stream;
    std::vector<Slot> m_slots;
    /// Oldest first, so that a slot has mostly been sent by the time it is taken again.
    tbb::concurrent_bounded_queue<Slot*> m_freeSlots;
};

} // namespace apr::cuda
