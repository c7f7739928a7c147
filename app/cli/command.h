#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace apr::cli {

enum class ExitStatus : int { Done = 0, Failed = 1, WrongUsage = 2 };

/// An option as data, so that only command_line.cpp compiles the parser.
struct Option {
    /// Takes the option's text. Throws SettingsError to refuse it.
    using Parser = std::function<void(const std::string&)>;

    /// "-o,--output", or "INPUT" for a positional argument.
    std::string names;
    /// What the help shows for the value, such as "FILE". Empty for flags and positional arguments.
    std::string valueName;
    std::string help;
    /// A bool makes it a flag.
    std::variant<bool*, std::string*, std::filesystem::path*, std::vector<std::filesystem::path>*,
                 std::optional<int>*, std::optional<double>*, Parser>
        target;
    bool required = false;
    /// The heading in the help.
    std::string group = "Options";
};

/// A subcommand. `run` keeps alive what the options point to.
struct Command {
    std::string name;
    std::string summary;
    /// Shown below the options.
    std::string examples;
    std::vector<Option> options;
    /// The token is stopped by Ctrl-C. A thrown SettingsError is wrong usage; any other exception a failure.
    std::function<ExitStatus(std::stop_token)> run;
};

[[nodiscard]] Command convertCommand();
[[nodiscard]] Command watchCommand();
[[nodiscard]] Command infoCommand();
[[nodiscard]] Command verifyCommand();
[[nodiscard]] Command reconstructCommand();
[[nodiscard]] Command sampleCommand();

/// Runs the command that the arguments name, and prints the help or what went wrong.
[[nodiscard]] ExitStatus runCommandLine(const std::vector<Command>& commands, int argc, char** argv,
                                        const std::stop_token& stop);

} // namespace apr::cli
