#pragma once

#include "engine/base/errors.h"

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

namespace apr::hdf5 {

/// The cause as HDF5 gives it. It names no file: add that with explainFailure().
class Failure : public Error {
public:
    using Error::Error;
};

/// Owns an HDF5 identifier of any kind.
class Handle {
public:
    Handle() = default;
    explicit Handle(hid_t id) : m_id(id) {}
    Handle(Handle&& other) noexcept : m_id(std::exchange(other.m_id, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(m_id, other.m_id);
        return *this;
    }
    ~Handle();

    operator hid_t() const { return m_id; }

    /// Unlike the destructor, throws if what was still buffered cannot be written.
    void close();

private:
    hid_t m_id = H5I_INVALID_HID;
};

/// Registers the Blosc filter and stops HDF5 from printing, which it decides per thread.
void prepareThread();
[[noreturn]] void throwLastFailure();

/// Calls an HDF5 function from any thread and throws Failure if its result is negative.
/// The library runs one call at a time.
template <class Function, class... Arguments>
auto call(Function function, Arguments&&... arguments) {
    prepareThread();
    const auto result = function(std::forward<Arguments>(arguments)...);
    if (result < 0) {
        throwLastFailure();
    }
    return result;
}

/// Hold it through a run of short calls. Threads that alternate call by call make each call several times as
/// slow. Calls are safe without it, and its holder may take it again.
[[nodiscard]] std::unique_lock<std::recursive_mutex> takeTurn();

/// call() for functions that return an identifier: `own(H5Dopen2, file, "name", H5P_DEFAULT)`.
template <class Function, class... Arguments>
[[nodiscard]] Handle own(Function function, Arguments&&... arguments) {
    return Handle(call(function, std::forward<Arguments>(arguments)...));
}

/// Runs `work` and turns a Failure into a `UserError`: `context`, followed by HDF5's cause.
template <class UserError, class Work>
decltype(auto) explainFailure(const Message& context, Work&& work) {
    try {
        return work();
    } catch (const Failure& failure) {
        throw UserError(context.file, context.cause + ": " + failure.what());
    }
}

} // namespace apr::hdf5
