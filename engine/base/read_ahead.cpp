#include "engine/base/read_ahead.h"

#include "engine/base/platform/input_file.h"

#include <system_error>
#include <utility>

namespace apr {

ReadAhead::ReadAhead(std::shared_ptr<const Volume> volume)
    : m_volume(std::move(volume)), m_bytesFromDisks(bytesReadFromDisks()) {}

void ReadAhead::expect(const Box& box) {
    m_asking = {};
    if (box.empty()) {
        return;
    }
    const std::uint64_t before = std::exchange(m_bytesFromDisks, bytesReadFromDisks());
    if (m_bytesFromDisks == before) {
        return;
    }
    const auto ask = [volume = m_volume, box](const std::stop_token& stop) {
        // Even a slow disk reads this much between two looks at the stop token.
        constexpr std::size_t pieceBytes = std::size_t{4} << 20;
        try {
            for (const Box& piece : splitForReading(*volume, box, pieceBytes)) {
                if (!stop.stop_requested()) {
                    volume->prefetch(piece);
                }
            }
        } catch (const std::exception&) {
            // The read itself will meet the fault, and report it.
            return;
        }
    };
    try {
        m_asking = std::jthread(ask);
    } catch (const std::system_error&) {
        // Without a thread to spare, the box is only read later.
        return;
    }
}

} // namespace apr
