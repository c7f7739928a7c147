#pragma once

#include "engine/base/volume.h"

#include <thread>

namespace apr {

/// Keeps the disk busy with the next box of a volume while the last one is worked on.
class ReadAhead {
public:
    explicit ReadAhead(std::shared_ptr<const Volume> volume);

    /// Abandons the last box after its current piece, and does not wait for this one. It does nothing unless
    /// the process has read from a disk since the last call, so a file in the system's cache costs nothing.
    void expect(const Box& box);

private:
    std::shared_ptr<const Volume> m_volume;
    std::uint64_t m_bytesFromDisks;
    /// Asking blocks while the disk's queue is full, and while files are opened.
    std::jthread m_asking;
};

} // namespace apr
