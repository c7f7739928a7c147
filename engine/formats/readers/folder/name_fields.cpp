#include "engine/formats/readers/folder/name_fields.h"

#include "engine/formats/readers/folder/split_name.h"
#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

namespace apr::readers {
namespace {

/// A piece that is not the same in all names.
struct Field {
    std::size_t piece = 0;
    /// One of "zcts*", 0 if it has no label, or '?' if its labels disagree.
    char letter = 0;
    std::set<std::string> texts = {};
    /// Without their signs. Empty for a word.
    std::set<double> numbers = {};
    /// Whether it is needed to tell the files apart.
    bool counts = true;
    std::string doubt = {};

    [[nodiscard]] bool risesBy(double least) const {
        const auto isNear = [=](double low, double high) { return high - low < least - 1e-6; };
        return numbers.size() > 1 && std::ranges::adjacent_find(numbers, isNear) == numbers.end();
    }
    [[nodiscard]] bool isEven() const {
        return numbers.size() > 1 && risesBy((*numbers.rbegin() - *numbers.begin()) / (numbers.size() - 1.0));
    }
    [[nodiscard]] bool isWavelength() const {
        return risesBy(15) && numbers.size() <= 6 && *numbers.begin() >= 340 && *numbers.rbegin() <= 850 &&
               (numbers.size() == 2 || !isEven());
    }
};

std::vector<Field> varyingFields(const std::vector<SplitName>& names) {
    std::vector<Field> fields;
    for (std::size_t piece = 0; piece < names[0].kinds.size(); ++piece) {
        Field field{piece, names[0].letterAt(piece)};
        for (const SplitName& name : names) {
            if (field.texts.insert(lowerCase(name.pieces[piece])).second && name.kinds[piece] == '#') {
                field.numbers.insert(parseNumber(splitText(name.pieces[piece], "+-")[0]).value_or(0));
            }
            field.letter =
                field.texts.size() > 1 && name.letterAt(piece) != field.letter ? '?' : field.letter;
        }
        fields.insert(fields.end(), field.texts.size() > 1 ? 1 : 0, field);
    }
    return fields;
}

/// Time stamps and running numbers count nothing, since the other fields tell the files apart.
void markDetermined(std::vector<Field>& fields, const std::vector<SplitName>& names) {
    std::ranges::stable_sort(fields, {}, [](const Field& one) {
        const bool isWord = one.numbers.empty();
        const bool isStamp = !isWord && (one.letter == 0 || (one.letter == 't' && !one.isEven()));
        return std::tuple(!isStamp, !isWord, one.isEven(), one.letter == 'z', ~one.texts.size());
    });
    const auto keyOf = [&](const SplitName& name) {
        const auto add = [&](auto key, auto& it) {
            return it.counts ? key + name.pieces[it.piece] + '/' : key;
        };
        return std::accumulate(fields.begin(), fields.end(), std::string(), add);
    };
    for (Field& field : fields) {
        field.counts = false;
        const auto keys = std::views::transform(names, keyOf);
        field.counts = std::set(keys.begin(), keys.end()).size() < names.size();
    }
}

/// Gives each field a letter, and each axis but the series one field.
void settle(std::vector<Field>& fields, const SplitName& first, bool hasZ) {
    const auto count = [&](char letter) {
        return std::ranges::count_if(fields, [=](auto& one) { return one.counts && one.letter == letter; });
    };
    std::ranges::stable_sort(fields, {}, [](auto& one) { return std::pair(!one.counts, ~one.texts.size()); });
    for (Field& field : fields) {
        const bool isWord = field.numbers.empty();
        const bool mayBeZ = !hasZ && count('z') == 0 && field.piece >= first.kinds.rfind('/') + 1;
        const bool isTooMany = field.texts.size() > 12 || (!isWord && first.pieces[field.piece].size() > 4);
        const char hint = fields.size() > 1 ? first.hintAt(field.piece) : '\0';
        if (!field.counts) {
            const bool isLost = field.isEven() && field.letter != 0 && count(field.letter) == 0;
            // A word may name the channel that a number counts, as in w1Confocal.
            const char ofWord = count('c') > 0 && hint == 0 ? 'c' : 's';
            field.letter = isWord ? ofWord : field.letter == 's' ? 's' : '*';
            field.doubt = isLost && field.letter == '*' ? "changes in step with another number" : "";
        } else if (field.letter == 'c' && isTooMany && mayBeZ && count(0) == 0) {
            field.doubt = "would make " + std::to_string(field.texts.size()) + " channels of one plane";
            field.letter = isWord ? 's' : 'z';
        } else if (field.letter == 0 && (field.isWavelength() || (!isWord && mayBeZ && hint == 0))) {
            field.letter = field.isWavelength() ? 'c' : 'z';
        } else if (field.letter == 0 || field.letter == '?') {
            field.doubt = "varies, and nothing says what it counts";
            const char likeliest = hint != 0 ? hint : field.texts.size() <= 4 ? 'c' : 't';
            field.letter = count(likeliest) == 0 ? likeliest : 's';
        }
        if (field.counts && field.letter != 's' &&
            &*std::ranges::find(fields, field.letter, &Field::letter) != &field) {
            field.doubt = "seems to count the same as another part of the name";
            field.letter = 's';
        }
    }
}

/// A hyphen that all names have is no minus sign, unless it follows _. Nor is 1.10 a decimal beside 1.1.
std::string prefixOf(const Field& field, const SplitName& first) {
    const std::string& text = *field.texts.begin();
    const bool isHyphen = text[0] == '-' && field.piece > 0 && first.kinds[field.piece - 1] != '_';
    const bool isCount = field.numbers.size() < field.texts.size();
    const std::string prefix = isCount ? text.substr(0, text.find('.') + 1) : isHyphen ? "-" : "";
    return field.texts.rbegin()->starts_with(prefix) ? prefix : "";
}

} // namespace

FieldGuess guessFields(const std::vector<std::string>& paths, bool stacks) {
    const std::vector<SplitName> names(paths.begin(), paths.end());
    const SplitName& first = names[0];
    const auto labelOf = [&](std::size_t piece) { return lastWord(first.pieces[first.labelAt(piece)]); };
    std::vector<Field> fields = varyingFields(names);
    // s001 or p001 is a stage position beside another field, and on its own a slice or plane.
    if (fields.size() == 1 && fields[0].letter == 's' && labelOf(fields[0].piece).size() == 1) {
        fields[0].letter = 0;
    }
    FieldGuess guess{{}, std::ranges::any_of(fields, &Field::letter), {}};
    const auto isZ = [&](auto piece) { return first.letterAt(piece) == 'z' && isAmong(labelOf(piece), "z"); };
    markDetermined(fields, names);
    settle(fields, first, stacks || std::ranges::any_of(std::views::iota(0U, first.kinds.size()), isZ));
    std::vector<std::string> parts = first.pieces;
    std::ranges::replace_if(parts, [](auto& part) { return part.find_first_of("{<>") != part.npos; }, "*");
    for (const Field& field : fields) {
        const std::string* const label = &first.pieces[first.labelAt(field.piece)];
        const auto part = std::accumulate(label, &first.pieces[field.piece + 1], std::string("the \""));
        guess.doubt = field.doubt.empty() ? guess.doubt : part + "\" in " + paths[0] + ' ' + field.doubt;
        parts[field.piece] = field.letter == '*' ? "*" : prefixOf(field, first) + '{' + field.letter + '}';
    }
    guess.pattern = std::accumulate(parts.begin(), parts.end(), std::string());
    return guess;
}

} // namespace apr::readers
