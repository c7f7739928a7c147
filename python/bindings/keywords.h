#pragma once

#include "app/cli/command.h"

#include <nanobind/nanobind.h>

#include <span>

/// The command line's options as Python's keyword arguments: --max-lost is max_lost.
namespace apr::python {

/// A flag takes a bool, and any other option its text as bytes. Throws TypeError or SettingsError.
void setOptions(std::span<const cli::Option> options, const nanobind::dict& keywords);

/// For each option that has a keyword: that, the name of its value, which is empty for a flag, and its help.
[[nodiscard]] nanobind::list describeOptions(std::span<const cli::Option> options);

/// A cli::OptionSpelling.
[[nodiscard]] std::string asKeyword(std::string_view option, const std::optional<std::string>& value);

} // namespace apr::python
