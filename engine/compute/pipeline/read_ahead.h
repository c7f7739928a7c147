#pragma once

#include "engine/base/volume.h"

#include <thread>

namespace apr {

/// Keeps a disk busy while the CPU computes, by reading the next slab into the system's cache. It does
/// nothing for a source that is cached already, or compressed, since that would be decoded twice.
class ReadAhead {
public:
    using Reads = std::vector<std::pair<std::shared_ptr<const Volume>, Box>>;

    ReadAhead();

    /// After a slab has been loaded, with the next one.
    void start(Reads reads);
    void stop() { m_thread = {}; }

private:
    std::uint64_t m_bytesFromDisk;
    std::jthread m_thread;
};

} // namespace apr
