#pragma once

#include "engine/formats/readers/folder/name_pattern.h"

#include <functional>

namespace apr::readers {

/// Paths that differ only in their numbers, the largest group first. The order of `paths` is kept otherwise.
[[nodiscard]] std::vector<std::vector<std::string>> groupByWords(const std::vector<std::string>& paths);

/// What a guess needs to know of a file's contents.
struct FileKind {
    /// Tells planes from thumbnails and masks, such as "512 × 512, uint16".
    std::string planeFormat;
    bool isStack = false;

    bool operator==(const FileKind&) const = default;
};

/// A pattern, and the files among which it applies.
struct Naming {
    NamePattern pattern;
    std::vector<std::string> paths;
};

struct NameGuess {
    /// The largest first. Empty if the files are separate images.
    std::vector<Naming> namings;
    /// If not empty, a clause that says why the first pattern is only the likeliest.
    std::string doubt;
};

/// Works out what the parts of the paths count. `paths` is not empty, and is in natural order.
[[nodiscard]] NameGuess guessNamings(const std::vector<std::string>& paths,
                                     const std::function<FileKind(const std::string&)>& kindOf);

} // namespace apr::readers
