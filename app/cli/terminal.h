#pragma once

#include "app/cli/advice.h"

#include <memory>
#include <string>
#include <string_view>

namespace apr::cli {

/// Replaces control characters, with which a file's name or metadata could command the terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// One line on standard output, flushed.
void printResult(std::string_view line);
/// False if standard output has failed, as on a full disk.
[[nodiscard]] bool allResultsPrinted();
/// One line on standard error.
void printNote(std::string_view text);
void printError(std::string_view text);

/// A bar on standard error if that is a terminal, and nothing otherwise. One thread at a time may use it.
class ProgressBar {
public:
    ProgressBar();
    ~ProgressBar();

    /// `share` runs from 0 to 1. Cheap to call often.
    void show(double share, std::string_view label);
    /// Erases the bar, so that other text can be printed.
    void clear();

private:
    struct Display;
    std::unique_ptr<Display> m_display;
};

} // namespace apr::cli
