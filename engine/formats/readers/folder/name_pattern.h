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

} // namespace apr::readers
