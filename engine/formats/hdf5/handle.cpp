#include "engine/formats/hdf5/handle.h"

#include "engine/formats/hdf5/blosc_filter.h"
#include "engine/formats/hdf5/write_driver.h"

#include <atomic>
#include <chrono>
#include <string_view>
#include <system_error>
#include <thread>

#ifndef H5_HAVE_THREADSAFE
#error "Many threads call HDF5, so it must be built thread-safe (HDF5_ENABLE_THREADSAFE)"
#endif

namespace apr::hdf5 {
namespace {

/// Starts HDF5 before there are threads. Its constants are read without its lock, so one thread could read
/// them unset while another starts it.
[[maybe_unused]] const herr_t started = H5open();

/// Of HDF5's dump of a failed system call, only the system's own words help the user.
std::string withoutSystemCallDump(std::string_view description) {
    constexpr std::string_view marker = "error message = '";
    const std::size_t start = description.find(marker);
    if (start == std::string_view::npos) {
        return std::string(description);
    }
    description.remove_prefix(start + marker.size());
    return std::string(description.substr(0, description.find('\'')));
}

herr_t keepInnermost(unsigned depth, const H5E_error2_t* error, void* cause) {
    if (depth == 0 && error->desc != nullptr) {
        *static_cast<std::string*>(cause) = withoutSystemCallDump(error->desc);
    }
    return 0;
}

} // namespace

Handle::~Handle() {
    if (m_id >= 0) {
        prepareThread();
        static_cast<void>(closeIdentifier(m_id));
    }
}

void Handle::close() {
    prepareThread();
    const int error = closeIdentifier(std::exchange(m_id, H5I_INVALID_HID));
    if (error > 0) {
        throw Failure(std::generic_category().message(error));
    }
    if (error < 0) {
        throwLastFailure();
    }
}

void prepareThread() {
    [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    [[maybe_unused]] static const herr_t registered = registerBloscFilter();
}

std::unique_lock<std::recursive_mutex> takeTurn() {
    static std::recursive_mutex turn;
    std::unique_lock lock(turn, std::try_to_lock);
    // Turns are shorter than it takes to wake a thread, so the next in line stays awake for a while.
    static std::atomic_flag someoneIsNext;
    if (!lock && !someoneIsNext.test_and_set()) {
        const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
        while (!lock.try_lock() && std::chrono::steady_clock::now() < end) {
            std::this_thread::yield();
        }
        someoneIsNext.clear();
    }
    if (!lock) {
        lock.lock();
    }
    return lock;
}

void throwLastFailure() {
    std::string cause = "the HDF5 library failed";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepInnermost, &cause);
    H5Eclear2(H5E_DEFAULT);
    throw Failure(cause);
}

} // namespace apr::hdf5
