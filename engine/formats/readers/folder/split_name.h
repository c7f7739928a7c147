#pragma once

#include <string>
#include <vector>

namespace apr::readers {

/// A path as words, numbers and the single characters between them.
struct SplitName {
    explicit SplitName(std::string_view path);

    /// The word that labels a number, or else the piece itself.
    [[nodiscard]] std::size_t labelAt(std::size_t piece) const;
    /// One of "zcts" for a number with a known label or unit, and for the name of a dye. Otherwise 0.
    [[nodiscard]] char letterAt(std::size_t piece) const;
    /// Likewise for what only may be a label: the row of the well B03, or the t of Nikon's embryot01c1.
    [[nodiscard]] char hintAt(std::size_t piece) const;

    /// The last is the extension.
    std::vector<std::string> pieces;
    /// For each piece but the last: 'a' for a word, '#' for a number, or else the character.
    std::string kinds;
};

/// "Time" for myTime, and "Z" for imgZ.
[[nodiscard]] std::string_view lastWord(std::string_view text);

/// `words` are in lower case, with spaces between them. A number in `word`, as in Cy5, is left out.
[[nodiscard]] bool isAmong(std::string_view word, std::string_view words);

} // namespace apr::readers
