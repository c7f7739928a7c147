#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace apr::readers {

/// A file's name as texts with numbers between them.
struct NumberedName {
    explicit NumberedName(std::filesystem::path file);

    std::filesystem::path path;
    /// One more than there are numbers. The last has the extension.
    std::vector<std::string> texts;
    std::vector<std::int64_t> numbers;
    std::vector<std::size_t> digits;

    /// The name that has `others` in place of the numbers.
    [[nodiscard]] std::string with(const std::vector<std::int64_t>& others) const;
    /// The letters before a number, in lower case: "z" for img_z001, "time" for myTime_5.
    [[nodiscard]] std::string label(std::size_t number) const;
};

/// Files whose names differ only in their numbers.
using NameGroup = std::vector<NumberedName>;

/// The largest group first. Within groups, and among equals, the order of `files` is kept.
[[nodiscard]] std::vector<NameGroup> groupByPattern(const std::vector<std::filesystem::path>& files);

/// The numbers that are not the same in all names.
[[nodiscard]] std::vector<std::size_t> varyingNumbers(const NameGroup& group);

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
