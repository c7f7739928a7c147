#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

/// What a program's main needs of the system. The engine itself calls none of it.
namespace apr {

/// Call it once. The first Ctrl-C or kill stops the token, so that the work can tidy up; the second ends the
/// process. A file-size limit becomes a write error with a message, like a full disk.
[[nodiscard]] std::stop_token handleSignals();

[[nodiscard]] bool standardErrorIsTerminal();
[[nodiscard]] std::filesystem::path ownProgram();

/// If `attempt` returns false, aborts or crashes, the process becomes a new run of the program, with the same
/// arguments and the present environment.
void restartUnless(const std::function<bool()>& attempt);

/// Runs a shell command with `input` as its standard input, and tells whether it succeeded.
[[nodiscard]] bool runWithInput(const char* command, const std::string& input);

} // namespace apr
