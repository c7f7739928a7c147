#include "engine/formats/readers/folder/name_pattern.h"

#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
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

/// The digits of Cy5 and Alexa488 count nothing.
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

} // namespace apr::readers
