#pragma once

#include <string>
#include <vector>

namespace apr::readers {

/// What the parts of some paths count.
struct FieldGuess {
    std::string pattern;
    /// Whether the paths themselves name an axis.
    bool isLabelled = false;
    /// If not empty, a clause that says why the pattern is only the likeliest.
    std::string doubt;
};

/// The paths have the same SplitName::kinds. With `stacks`, each file holds all its planes.
[[nodiscard]] FieldGuess guessFields(const std::vector<std::string>& paths, bool stacks);

} // namespace apr::readers
