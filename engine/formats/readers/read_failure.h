#pragma once

#include "engine/base/platform/input_file.h"

#include <fmt/base.h>

namespace apr::readers {

[[noreturn]] void failWith(fmt::string_view cause, fmt::format_args arguments);

/// Throws a ReadFailure.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
    failWith(cause.get(), fmt::make_format_args(arguments...));
}

/// For a catch block: passes the product's own errors on, and makes any other an InputError about `path`.
[[noreturn]] void rethrowNaming(const std::filesystem::path& path);

} // namespace apr::readers
