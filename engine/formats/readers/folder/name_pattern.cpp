#include "engine/formats/readers/folder/name_pattern.h"

#include "engine/formats/readers/array/axes.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace apr::readers {
namespace {

constexpr std::string_view decimalDigits = "0123456789";

bool isLower(char letter) {
    return letter >= 'a' && letter <= 'z';
}

bool isUpper(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

std::string lastWord(std::string_view text) {
    std::size_t begin = text.size();
    while (begin > 0 && isLower(text[begin - 1])) {
        --begin;
    }
    const bool capitalised = begin < text.size();
    while (begin > 0 && isUpper(text[begin - 1])) {
        if (--begin; capitalised) {
            break;
        }
    }
    return lowerCase(text.substr(begin));
}

/// The digits in Cy5 and Alexa488 are part of a dye's name, and number no axis.
bool endsInDye(std::string_view text) {
    const std::string word = lastWord(text);
    return word == "cy" || word == "af" || word == "alexa" || word == "atto";
}

std::string patternOf(const NumberedName& name) {
    std::string pattern;
    for (const std::string& text : name.texts) {
        pattern.append(lowerCase(text)).append(1, '/');
    }
    return pattern.substr(0, pattern.rfind('.'));
}

constexpr std::array<std::pair<char, std::string_view>, 4> labelsByLetter{{
    {'Z', "z zs zpos zslice zindex slice plane section"},
    {'C', "c ch chn chan channel w wave wavelength ex cam camera"},
    {'T', "t tp tl tm time timepoint cycle"},
    {NameField::position, "s p pos position xy series scene tile view well field fov f m r x y row col"},
}};

char letterOf(const NumberedName& name, std::size_t number) {
    constexpr std::size_t microManagerTimeDigits = 9;
    if (number == 0 && name.texts[0] == "img_" && name.digits[0] == microManagerTimeDigits &&
        name.numbers.size() > 1) {
        return 'T';
    }
    const std::string label = name.label(number);
    // Opera and Operetta write r01c02f03p04: the row and column of a well, a field and a plane.
    if (name.texts.size() > 4 && name.texts[0] == "r" && name.texts[1] == "c" && name.texts[3] == "p" &&
        number < 4) {
        return number == 3 ? 'Z' : NameField::position;
    }
    for (const auto& [letter, labels] : labelsByLetter) {
        if (std::ranges::count(splitText(labels, " "), label) > 0) {
            return letter;
        }
    }
    return name.texts[number + 1].starts_with("nm") ? 'C' : 0;
}

bool isConsecutive(const NameField& field) {
    return field.values.back() - field.values.front() + 1 == std::ssize(field.values);
}

bool looksLikeWavelengths(const NameField& field) {
    return field.values.size() <= 6 && field.values.front() >= 340 && field.values.back() <= 850 &&
           std::ranges::adjacent_find(field.values, [](auto low, auto high) { return high - low < 15; }) ==
               field.values.end();
}

bool tellApart(const std::vector<NameField>& fields, NumberTable rows) {
    for (std::vector<std::int64_t>& row : rows) {
        std::vector<std::int64_t> kept;
        std::ranges::transform(fields, std::back_inserter(kept),
                               [&](const NameField& field) { return row[field.index]; });
        row = std::move(kept);
    }
    std::ranges::sort(rows);
    return std::ranges::adjacent_find(rows) == rows.end();
}

void dropDetermined(std::vector<NameField>& fields, const NumberTable& rows) {
    std::vector<NameField> byDispensability = fields;
    std::ranges::stable_sort(byDispensability, {}, [](const NameField& field) {
        return std::tuple(field.labelled, isConsecutive(field), field.letter == 'Z',
                          -std::ssize(field.values));
    });
    for (const NameField& candidate : byDispensability) {
        std::vector<NameField> rest = fields;
        std::erase_if(rest, [&](const NameField& field) { return field.index == candidate.index; });
        if (!rest.empty() && tellApart(rest, rows)) {
            fields = std::move(rest);
        }
    }
}

void guessUnlabelled(std::vector<NameField>& fields, std::string taken) {
    constexpr std::size_t mostChannels = 4;
    std::vector<NameField*> open;
    for (NameField& field : fields) {
        field.letter == 0 ? open.push_back(&field) : taken.push_back(field.letter);
    }
    const auto isFree = [&](char letter) { return taken.find(letter) == std::string::npos; };
    const auto couldBeChannels = [&](const NameField* field) {
        return field->values.size() <= mostChannels && isFree('C');
    };
    if (open.size() > 1 && couldBeChannels(open.back()) && !couldBeChannels(open[open.size() - 2])) {
        std::swap(open.back(), open[open.size() - 2]);
    }
    for (; !open.empty(); open.pop_back()) {
        open.back()->letter = isFree('Z') ? 'Z' : couldBeChannels(open.back()) ? 'C' : 'T';
        taken += open.back()->letter;
    }
}

} // namespace

NumberedName::NumberedName(std::filesystem::path file) : path(std::move(file)), texts(1) {
    constexpr std::size_t longestNumber = 18;
    const std::string name = path.filename().string();
    std::string_view rest = std::string_view(name).substr(0, name.rfind('.'));
    const std::string_view extension = std::string_view(name).substr(rest.size());
    while (!rest.empty()) {
        const std::string_view text = rest.substr(0, rest.find_first_of(decimalDigits));
        rest.remove_prefix(text.size());
        const std::string_view number = rest.substr(0, rest.find_first_not_of(decimalDigits));
        rest.remove_prefix(number.size());
        texts.back() += text;
        if (number.empty() || number.size() > longestNumber || endsInDye(text)) {
            texts.back() += number;
        } else {
            numbers.push_back(parseInteger(number).value_or(0));
            digits.push_back(number.size());
            texts.emplace_back();
        }
    }
    texts.back() += extension;
}

std::string NumberedName::with(const std::vector<std::int64_t>& others) const {
    std::string name;
    for (std::size_t i = 0; i < others.size(); ++i) {
        name += fmt::format("{}{:0{}}", texts[i], others[i], digits[i]);
    }
    return name + texts.back();
}

std::string NumberedName::label(std::size_t number) const {
    std::string_view text = texts[number];
    if (!text.empty() && std::string_view("_-= ").find(text.back()) != std::string_view::npos) {
        text.remove_suffix(1);
    }
    return lastWord(text);
}

std::vector<NameGroup> groupByPattern(const std::vector<std::filesystem::path>& files) {
    std::vector<NameGroup> groups;
    std::map<std::string, std::size_t> byPattern;
    for (const std::filesystem::path& file : files) {
        NumberedName name(file);
        const auto [found, isNew] = byPattern.try_emplace(patternOf(name), groups.size());
        (isNew ? groups.emplace_back() : groups[found->second]).push_back(std::move(name));
    }
    std::ranges::stable_sort(groups, std::greater(), [](const NameGroup& group) { return group.size(); });
    return groups;
}

std::vector<std::size_t> varyingNumbers(const NameGroup& group) {
    std::vector<std::size_t> varying;
    for (std::size_t i = 0; i < group.front().numbers.size(); ++i) {
        if (std::ranges::any_of(group, [&](const NumberedName& name) {
                return name.numbers[i] != group.front().numbers[i];
            })) {
            varying.push_back(i);
        }
    }
    return varying;
}

NumberTable numberTable(const NameGroup& group) {
    const std::vector<std::size_t> varying = varyingNumbers(group);
    NumberTable rows(group.size());
    for (std::size_t i = 0; i < group.size(); ++i) {
        std::ranges::transform(varying, std::back_inserter(rows[i]),
                               [&](std::size_t number) { return group[i].numbers[number]; });
    }
    return rows;
}

std::vector<NameField> interpretNumbers(const NameGroup& group, std::string taken) {
    const NumberedName& first = group.front();
    const NumberTable rows = numberTable(group);
    const std::vector<std::size_t> varying = varyingNumbers(group);
    std::vector<NameField> fields;
    for (const std::size_t number : varying) {
        NameField field{fields.size(), letterOf(first, number), false, {}};
        // s001 or p001 is a stage position beside another number, and on its own a slice or plane.
        if (field.letter == NameField::position && first.label(number).size() == 1 && varying.size() == 1) {
            field.letter = 0;
        }

        std::ranges::transform(rows, std::back_inserter(field.values),
                               [&](const auto& row) { return row[field.index]; });
        std::ranges::sort(field.values);
        field.values.erase(std::ranges::unique(field.values).begin(), field.values.end());
        if (field.letter == 0 && varying.size() > 1 && looksLikeWavelengths(field)) {
            field.letter = 'C';
        }
        field.labelled = field.letter != 0;
        fields.push_back(std::move(field));
    }
    for (std::size_t number = 0; number < first.numbers.size(); ++number) {
        taken += first.label(number) == "z" ? "Z" : "";
    }
    dropDetermined(fields, rows);
    guessUnlabelled(fields, std::move(taken));
    return fields;
}

} // namespace apr::readers
