#pragma once

#include "engine/formats/readers/folder/name_pattern.h"

namespace apr::readers {

/// A number in the names that tells the files of a group apart.
struct NameField {
    /// For a number that counts stage positions, tiles or wells, which are separate series.
    static constexpr char position = 'P';

    /// Its place among the varying numbers of a name.
    std::size_t index = 0;
    /// T, C, Z or `position`.
    char letter = 0;
    /// Whether the name says what it counts.
    bool labelled = false;
    /// Ascending.
    std::vector<std::int64_t> values;
};

/// A row for each file, of its varying numbers.
using NumberTable = std::vector<std::vector<std::int64_t>>;

[[nodiscard]] NumberTable numberTable(const NameGroup& group);

/// Works out what the numbers count, and leaves out those that others determine, such as time stamps.
/// `taken` has the letters of the axes that are not in the numbers but within the files or in words.
[[nodiscard]] std::vector<NameField> interpretNumbers(const NameGroup& group, std::string taken);

} // namespace apr::readers
