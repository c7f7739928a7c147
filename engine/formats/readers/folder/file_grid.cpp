#include "engine/formats/readers/folder/file_grid.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace apr::readers {
namespace {

using Parts = NamePattern::Parts;

/// Sorts numbers by value, and words after them. A word has the number 0.
using Value = std::pair<std::string, double>;
using Key = std::vector<Value>;

Value valueOf(std::string_view part) {
    const std::optional<double> number =
        part.empty() ? 0 : parseNumber(part.substr(part.starts_with('+') ? 1 : 0));
    return number ? Value("", *number) : Value(naturalKey(part), 0);
}

Key keyOf(const Parts& file, const std::vector<std::size_t>& fields) {
    Key key;
    for (const std::size_t field : fields) {
        key.push_back(valueOf(file[field]));
    }
    return key;
}

/// The fields of a letter that are not the same in all files.
std::vector<std::size_t> varyingFields(const NamePattern& pattern, const std::vector<Parts>& files,
                                       char letter) {
    std::vector<std::size_t> fields;
    for (std::size_t i = 0; i < pattern.tokens().size(); ++i) {
        if (pattern.tokens()[i].letter == letter && std::ranges::any_of(files, [&](const Parts& file) {
                return file[i] != files.front()[i] && valueOf(file[i]) != valueOf(files.front()[i]);
            })) {
            fields.push_back(i);
        }
    }
    return fields;
}

/// Each field with the letters that label it: "r01_c02".
std::string seriesName(const Parts& file, const std::vector<std::size_t>& fields) {
    std::vector<std::string> words;
    for (const std::size_t field : fields) {
        const std::string before = field > 0 ? file[field - 1] : "";
        words.push_back(before.substr(before.find_last_of("_-./ ") + 1) + file[field]);
    }
    return words.empty() ? pathOf(file) : fmt::to_string(fmt::join(words, "_"));
}

/// The positions along one axis.
struct NamedAxis {
    char letter;
    std::vector<std::size_t> fields;
    /// What a path has in `fields` at each position, whether or not there is such a file.
    std::map<Key, Parts> positions = {};

    [[nodiscard]] bool hasWords() const {
        return std::ranges::any_of(positions,
                                   [](const auto& each) { return !each.first.front().first.empty(); });
    }
};

/// The usual distance between neighbouring numbers. Names may give rounded or measured positions, so only a
/// distance of nearly twice the least is a gap.
double stepOf(const std::vector<double>& numbers, bool whole) {
    constexpr std::size_t fewestForSmallStep = 4;
    constexpr double smallStep = 10;
    std::vector<double> distances;
    for (std::size_t i = 1; i < numbers.size(); ++i) {
        distances.push_back(numbers[i] - numbers[i - 1]);
    }
    const double least = std::ranges::min(distances);
    if (whole && numbers.size() < fewestForSmallStep && least < smallStep) {
        return 1;
    }
    std::erase_if(distances, [least](double distance) { return distance >= 1.75 * least; });
    double sum = 0;
    for (const double distance : distances) {
        sum += distance;
    }
    return sum / static_cast<double>(distances.size());
}

/// Adds the positions that the numbers of an axis with one field skip.
void addSkippedNumbers(NamedAxis& axis, std::vector<std::string>& notes) {
    std::vector<double> numbers;
    std::vector<std::string> texts;
    std::size_t decimals = 0;
    for (const auto& [key, parts] : axis.positions) {
        numbers.push_back(key.front().second);
        const std::string& text = texts.emplace_back(parts.front());
        decimals = std::max(decimals, text.size() - std::min(text.size() - 1, text.find('.')) - 1);
    }
    const double step = stepOf(numbers, decimals == 0);
    double allowed = static_cast<double>(numbers.size()) + 1000;
    for (std::size_t i = 1; i < numbers.size(); ++i) {
        const double distance = numbers[i] - numbers[i - 1];
        const double steps = distance < 1.6 * step ? 1 : std::round(distance / step);
        if ((allowed -= steps - 1) < 0) {
            fail("there is a gap in the numbering between {} and {}", texts[i - 1], texts[i]);
        }
        for (int skipped = 1; skipped < steps; ++skipped) {
            const double number = numbers[i - 1] + distance * skipped / steps;
            axis.positions[{{"", number}}] = {
                fmt::format("{:0{}.{}f}", number, texts[i - 1].size(), decimals)};
        }
    }
    if (step != 1 || numbers.front() > 1) {
        notes.push_back(fmt::format("The numbers along {} start at {} and rise by {:.4g}.", axis.letter,
                                    numbers.front(), step));
    }
}

/// In the order of the path, but with channels that are words first.
std::vector<NamedAxis> axesOf(const NamedSeries& series, std::vector<std::string>& notes) {
    std::vector<NamedAxis> axes;
    for (const auto& [field, letter] : {std::pair{'t', 'T'}, {'c', 'C'}, {'z', 'Z'}}) {
        NamedAxis axis{letter, varyingFields(series.pattern, series.files, field)};
        if (axis.fields.empty()) {
            continue;
        }
        for (const Parts& file : series.files) {
            Parts& parts = axis.positions[keyOf(file, axis.fields)];
            for (std::size_t i = parts.size(); i < axis.fields.size(); ++i) {
                parts.push_back(file[axis.fields[i]].empty() ? "0" : file[axis.fields[i]]);
            }
        }
        if (letter != 'C' && axis.fields.size() == 1) {
            addSkippedNumbers(axis, notes);
        }
        axes.push_back(std::move(axis));
    }
    std::ranges::sort(axes, {},
                      [](const NamedAxis& axis) { return axis.hasWords() ? 0 : axis.fields.front() + 1; });
    return axes;
}

std::string expectedPath(Parts like, const std::vector<NamedAxis>& axes, const Index& place) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Parts& parts = std::next(axes[i].positions.begin(), place[i])->second;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            like[axes[i].fields[part]] = parts[part];
        }
    }
    return pathOf(like);
}

} // namespace

std::string pathOf(const Parts& file) {
    return fmt::to_string(fmt::join(file, ""));
}

const std::string& FileGrid::firstFile() const {
    return *std::ranges::find_if_not(files, &std::string::empty);
}

std::vector<NamedSeries> listSeries(const NamePattern& pattern, const std::vector<std::string>& paths) {
    std::vector<Parts> files;
    for (const std::string& path : paths) {
        if (std::optional<Parts> parts = pattern.match(path)) {
            files.push_back(std::move(*parts));
        }
    }
    const std::vector<std::size_t> fields = varyingFields(pattern, files, 's');
    std::map<Key, std::vector<Parts>> byKey;
    for (Parts& file : files) {
        std::vector<Parts>& members = byKey[keyOf(file, fields)];
        members.push_back(std::move(file));
    }
    std::vector<NamedSeries> series;
    for (auto& [key, members] : byKey) {
        series.push_back({pattern, seriesName(members.front(), fields), std::move(members)});
    }
    return series;
}

FileGrid::FileGrid(const NamedSeries& series) {
    constexpr double leastWavelengthNm = 300;
    constexpr std::size_t mostNamed = 3;
    const std::vector<NamedAxis> named = axesOf(series, notes);
    std::vector<std::map<Key, std::int64_t>> indices;
    for (const NamedAxis& axis : named) {
        axes.push_back({axis.letter, std::ssize(axis.positions)});
        labels.emplace_back();
        indices.emplace_back();
        for (const auto& [key, parts] : axis.positions) {
            indices.back().emplace(key, std::ssize(labels.back()));
            labels.back().push_back(fmt::to_string(fmt::join(parts, " ")));
        }
        if (axis.letter == 'C' && (axis.hasWords() || axis.fields.size() > 1 ||
                                   axis.positions.begin()->first.front().second >= leastWavelengthNm)) {
            channelNames = labels.back();
        }
    }
    const Index shape = lengthsOf(axes);
    if (product(shape) > std::min(limits::planes, 16 * std::ssize(series.files) + 1000)) {
        throw ReadFailure(fmt::format("the names of {} and the files like it do not form a grid of planes",
                                      pathOf(series.files.front())),
                          Remedy::SetPattern);
    }
    files.resize(product(shape));
    for (const Parts& parts : series.files) {
        Index place;
        for (std::size_t i = 0; i < named.size(); ++i) {
            place.push_back(indices[i].at(keyOf(parts, named[i].fields)));
        }
        std::string& file = files[ravel(place, shape)];
        if (!file.empty()) {
            throw ReadFailure(fmt::format("{} and {} have the same number", file, pathOf(parts)),
                              Remedy::SetPattern);
        }
        file = pathOf(parts);
    }
    std::vector<std::string> missing;
    for (std::int64_t i = 0; i < std::ssize(files) && missing.size() < mostNamed; ++i) {
        if (files[i].empty()) {
            missing.push_back(expectedPath(series.files.back(), named, unravel(i, shape)));
        }
    }
    gap = missing.empty() ? "" : "there is a gap in the numbering: missing " + listSome(missing);
}

} // namespace apr::readers
