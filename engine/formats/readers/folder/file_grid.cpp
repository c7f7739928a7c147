#include "engine/formats/readers/folder/file_grid.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace apr::readers {
namespace {

/// The ends may differ by one file, which an interruption leaves.
bool areNumberedAlike(const NumberTable& left, const NumberTable& right) {
    return left.front() == right.front() &&
           (left.back() == right.back() || std::abs(std::ssize(left) - std::ssize(right)) == 1);
}

/// The words of each group's first name that not all the others have.
std::vector<std::string> distinguishingWords(const std::vector<NameGroup>& groups) {
    std::vector<std::string> stems;
    std::map<std::string, std::size_t> uses;
    for (const NameGroup& group : groups) {
        const auto words = splitText(stems.emplace_back(group.front().path.stem().string()), "_-. ");
        for (const std::string_view word : std::set(words.begin(), words.end())) {
            ++uses[std::string(word)];
        }
    }
    for (std::string& stem : stems) {
        std::string name;
        for (const std::string_view word : splitText(stem, "_-. ")) {
            name +=
                uses[std::string(word)] < groups.size() ? (name.empty() ? "" : " ") + std::string(word) : "";
        }
        stem = name;
    }
    return stems;
}

std::vector<std::int64_t> positionOf(const std::vector<NameField>& fields,
                                     const std::vector<std::int64_t>& row) {
    std::vector<std::int64_t> position;
    for (const NameField& field : fields) {
        if (field.letter == NameField::position) {
            position.push_back(row[field.index]);
        }
    }
    return position;
}

struct Member {
    const NumberedName* name;
    /// A file's varying numbers, followed by the index of its group.
    std::vector<std::int64_t> row;
};

std::vector<Member> membersOf(const NamedSeries& series) {
    std::vector<Member> members;
    for (std::size_t channel = 0; channel < series.family->channels.size(); ++channel) {
        const NameGroup& group = series.family->channels[channel];
        NumberTable rows = numberTable(group);
        for (std::size_t i = 0; i < group.size(); ++i) {
            if (positionOf(series.family->fields, rows[i]) == series.position) {
                rows[i].push_back(static_cast<std::int64_t>(channel));
                members.push_back({&group[i], std::move(rows[i])});
            }
        }
    }
    return members;
}

/// Gives a field the values that the series has and, unless they are channels, those that lie between.
void completeValues(NameField& field, const std::vector<Member>& members, std::vector<std::string>& notes) {
    constexpr std::size_t fewestForStep = 4;
    std::map<std::int64_t, const NumberedName*> present;
    for (const Member& member : members) {
        present.emplace(member.row[field.index], member.name);
    }
    const std::int64_t first = present.begin()->first;
    std::int64_t step = 0;
    field.values.clear();
    for (const auto& [value, name] : present) {
        field.values.push_back(value);
        step = std::gcd(step, value - first);
    }
    if (field.letter == 'C' && field.labelled) {
        return;
    }
    step = present.size() < fewestForStep ? 1 : step;
    const std::int64_t length = (field.values.back() - first) / step + 1;
    if (length > 2 * std::ssize(present) + 1000) {
        const auto jump =
            std::ranges::adjacent_find(field.values, [&](auto low, auto high) { return high - low > step; });
        fail("there is a gap in the numbering between {} and {}", present[jump[0]]->path.filename().string(),
             present[jump[1]]->path.filename().string());
    }
    if (step > 1 || first > 1) {
        notes.push_back(
            fmt::format("The numbers along {} start at {} and rise by {}.", field.letter, first, step));
    }
    field.values.resize(length);
    std::ranges::generate(field.values, [next = first - step, step]() mutable { return next += step; });
}

std::string expectedName(const NamedSeries& series, const std::vector<NameField>& fields, Member like,
                         const Index& place) {
    for (std::size_t axis = 0; axis < fields.size(); ++axis) {
        like.row[fields[axis].index] = fields[axis].values[place[axis]];
    }
    const NameGroup& group = series.family->channels[like.row.back()];
    std::vector<std::int64_t> numbers = group.front().numbers;
    auto value = like.row.begin();
    for (const std::size_t number : varyingNumbers(group)) {
        numbers[number] = *value++;
    }
    return group.front().with(numbers);
}

} // namespace

bool NameFamily::isLabelled() const {
    return std::ranges::any_of(fields, &NameField::labelled);
}

std::vector<NameFamily> findFamilies(std::vector<NameGroup> groups, const std::string& taken,
                                     std::string (*kindOf)(const std::filesystem::path&)) {
    std::vector<NameFamily> families;
    std::vector<NumberTable> tables;
    for (NameGroup& group : groups) {
        if (group.size() > 1) {
            NumberTable table = numberTable(group);
            const auto alike = std::ranges::find_if(tables, [&](const NumberTable& other) {
                return areNumberedAlike(other, table) &&
                       kindOf(families[&other - tables.data()].channels.front().front().path) ==
                           kindOf(group.front().path);
            });
            if (alike != tables.end()) {
                families[alike - tables.begin()].channels.push_back(std::move(group));
            } else {
                tables.push_back(std::move(table));
                families.emplace_back().channels.push_back(std::move(group));
            }
        }
    }
    for (NameFamily& family : families) {
        family.fields =
            interpretNumbers(family.channels.front(), taken + (family.channels.size() > 1 ? "C" : ""));
        std::ranges::sort(family.channels, {},
                          [](const NameGroup& group) { return lowerCase(group.front().path.string()); });
    }
    return families;
}

std::vector<NamedSeries> listSeries(const std::vector<NameFamily>& families) {
    std::vector<NamedSeries> series;
    for (const NameFamily& family : families) {
        std::set<std::vector<std::int64_t>> seen;
        const NameGroup& group = family.channels.front();
        const NumberTable rows = numberTable(group);
        for (std::size_t i = 0; i < group.size(); ++i) {
            if (const auto position = positionOf(family.fields, rows[i]); seen.insert(position).second) {
                series.push_back({&family, position, group[i].path.filename().string()});
            }
        }
    }
    return series;
}

FileGrid::FileGrid(const NamedSeries& series) {
    const std::vector<Member> members = membersOf(series);
    std::vector<NameField> fields = series.family->fields;
    std::erase_if(fields, [](const NameField& field) { return field.letter == NameField::position; });
    if (series.family->channels.size() > 1) {
        fields.insert(fields.begin(), {members.front().row.size() - 1, 'C', true, {}});
        channelNames = distinguishingWords(series.family->channels);
        notes.push_back(fmt::format("The files named {} are taken as channels.", listSome(channelNames)));
    }
    for (NameField& field : fields) {
        completeValues(field, members, notes);
        axes.push_back({field.letter, std::ssize(field.values)});
    }
    const Index shape = lengthsOf(axes);
    if (product(shape) > std::min(limits::planes, 16 * std::ssize(members) + 1000)) {
        fail("the numbers in the names of {} and the files like it do not form a grid of planes",
             series.name);
    }
    files.resize(product(shape));
    for (const Member& member : members) {
        Index place;
        for (const NameField& field : fields) {
            place.push_back(std::ranges::lower_bound(field.values, member.row[field.index]) -
                            field.values.begin());
        }
        std::filesystem::path& file = files[ravel(place, shape)];
        if (!file.empty()) {
            fail("{} and {} have the same number", file.filename().string(),
                 member.name->path.filename().string());
        }
        file = member.name->path;
    }
    constexpr std::size_t mostNamed = 3;
    for (std::int64_t i = 0; i < std::ssize(files) && missing.size() < mostNamed; ++i) {
        if (files[i].empty()) {
            missing.push_back(expectedName(series, fields, members.front(), unravel(i, shape)));
        }
    }
}

} // namespace apr::readers
