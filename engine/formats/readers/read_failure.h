#pragma once

#include <fmt/base.h>

#include <filesystem>
#include <stdexcept>

namespace apr::readers {

/// Why a source cannot be read, as a clause. rethrowNaming() turns it into the user's InputError.
class ReadFailure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] void failWith(fmt::string_view cause, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
    failWith(cause.get(), fmt::make_format_args(arguments...));
}

/// For a catch block: passes the product's own errors on, and makes any other an InputError about `path`.
[[noreturn]] void rethrowNaming(const std::filesystem::path& path);

} // namespace apr::readers
