#include "engine/compute/pipeline/read_ahead.h"

#include "engine/base/platform/system_memory.h"

#include <tbb/task_arena.h>

#include <utility>

namespace apr {
namespace {

void readAndDrop(const ReadAhead::Reads& reads, const std::stop_token& stop) {
    constexpr std::size_t pieceBytes = std::size_t{1} << 20;
    HostBuffer dropped;
    for (const auto& [volume, box] : reads) {
        for (const Box& piece : splitForReading(*volume, box, pieceBytes)) {
            if (stop.stop_requested()) {
                return;
            }
            const std::size_t bytes = piece.shape().count() * bytesPerVoxel(volume->type());
            dropped.reserve(bytes);
            volume->read(piece, dropped.data(), bytes / piece.z.size());
        }
    }
}

} // namespace

ReadAhead::ReadAhead() : m_bytesFromDisk(bytesReadFromDisk()) {}

void ReadAhead::start(Reads reads) {
    constexpr std::uint64_t leastBytes = std::uint64_t{4} << 20;
    std::uint64_t wanted = 0;
    for (const auto& [volume, box] : reads) {
        wanted += box.shape().count() * bytesPerVoxel(volume->type());
    }
    const std::uint64_t before = std::exchange(m_bytesFromDisk, bytesReadFromDisk());
    if (wanted < leastBytes || m_bytesFromDisk - before < wanted / 8 * 7) {
        return;
    }
    m_thread = std::jthread([reads = std::move(reads)](const std::stop_token& stop) {
        try {
            tbb::task_arena(1).execute([&] { readAndDrop(reads, stop); });
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the real read reports it.
        }
    });
}

} // namespace apr
