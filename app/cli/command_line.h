#pragma once

#include "app/cli/command.h"

namespace apr::cli {

/// Runs the command that the arguments name, and prints the help or what went wrong.
[[nodiscard]] ExitStatus runCommandLine(const std::vector<Command>& commands, int argc, char** argv,
                                        const std::stop_token& stop);

} // namespace apr::cli
