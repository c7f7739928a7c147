#include "engine/formats/readers/folder/name_guess.h"

#include "engine/formats/readers/folder/known_names.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

namespace apr::readers {
namespace {

using Paths = std::vector<std::string>;
constexpr std::string_view digits = "0123456789";
constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view smallLetters = "abcdefghijklmnopqrstuvwxyz";

bool isAmong(std::string_view word, std::string_view words) {
    return std::ranges::count(splitText(words, " "), lowerCase(word)) > 0;
}

/// "Time" for myTime, and "Z" for imgZ.
std::string_view lastWord(std::string_view text) {
    const std::size_t begin = text.find_last_not_of(smallLetters) + 1;
    return text.substr(begin == text.size() ? text.find_last_not_of(capitals) + 1
                                            : begin - (begin > 0 ? 1 : 0));
}

/// A path as words, numbers and the characters between them. The last piece is the extension.
struct SplitPath {
    std::vector<std::string> pieces;
    /// For each piece but the last: 'a' for a word, '#' for a number, or else the character.
    std::string kinds;

    explicit SplitPath(std::string_view path) {
        const std::string_view stem = path.substr(0, path.rfind('.'));
        const auto endOfDigits = [&](std::size_t at) {
            return std::min(stem.size(), stem.find_first_not_of(digits, at));
        };
        const auto digitAfter = [&](std::size_t at, std::string_view marks) {
            return at < stem.size() && marks.find(stem[at]) != std::string_view::npos &&
                   endOfDigits(at + 1) > at + 1;
        };
        const auto isLetter = [](unsigned char byte) {
            return byte > 127 || ((byte | 32) >= 'a' && (byte | 32) <= 'z');
        };
        for (std::size_t at = 0, end = 0; at < stem.size(); at = end) {
            if (isLetter(stem[at])) {
                end = std::find_if_not(stem.begin() + at, stem.end(), isLetter) - stem.begin();
                end = isAmong(lastWord(stem.substr(at, end - at)), known::numberedDyes) ? endOfDigits(end)
                                                                                        : end;
                kinds += 'a';
            } else if (endOfDigits(at) > at || (digitAfter(at, "+-") && !kinds.ends_with('#'))) {
                end = endOfDigits(at + 1);
                // 12.30.45 is a time of day, and no decimal number.
                const bool decimal =
                    digitAfter(end, ".") && !digitAfter(endOfDigits(end + 1), ".") && !kinds.ends_with("#.");
                end = decimal ? endOfDigits(end + 1) : end;
                kinds += '#';
            } else {
                end = at + 1;
                kinds += stem[at] == '#' ? '?' : stem[at];
            }
            pieces.emplace_back(stem.substr(at, end - at));
        }
        pieces.emplace_back(path.substr(stem.size()));
    }

    /// The piece that labels a number, or the number itself if none does.
    [[nodiscard]] std::size_t labelAt(std::size_t number) const {
        const std::size_t word = std::string_view(kinds).substr(0, number).find_last_not_of("_-= ");
        return word < number && word + 2 >= number && kinds[word] == 'a' ? word : number;
    }

    /// What a number counts by its label or unit, or 0.
    [[nodiscard]] char letterAt(std::size_t number) const {
        for (const auto& [letter, words] : known::labels) {
            if (isAmong(lastWord(pieces[labelAt(number)]), words)) {
                return letter;
            }
        }
        const auto unit = std::ranges::find_if(
            known::units, [&](const auto& each) { return isAmong(pieces[number + 1], each.second); });
        return unit != known::units.end()                ? unit->first
               : pieces[labelAt(number)].ends_with("xy") ? 's'
                                                         : '\0';
    }

    /// A piece as a pattern spells it.
    [[nodiscard]] std::string literal(std::size_t piece) const {
        return pieces[piece].find_first_of("{<>") == std::string::npos ? pieces[piece] : "*";
    }
};

bool isChannelWord(std::string_view word) {
    return isAmong(word.substr(0, word.find_first_of(digits)), known::channelWords);
}

/// A piece that is not the same in all paths.
struct Field {
    std::size_t piece = 0;
    /// One of "zcts", '*' if it is ignored, or 0 while that is open.
    char letter = 0;
    /// For each path, which of the `count` values it has.
    std::vector<std::size_t> values = {};
    std::size_t count = 0;
    /// Ascending. Empty for a word.
    std::vector<double> numbers = {};
    /// What all its values begin with that is no part of the number.
    std::string prefix = {};

    [[nodiscard]] bool isEven() const {
        return !numbers.empty() && std::ranges::adjacent_find(numbers, [&](double low, double high) {
                                       return std::abs(high - low - (numbers[1] - numbers[0])) > 1e-6;
                                   }) == numbers.end();
    }
    [[nodiscard]] bool isTimeStamp() const { return letter == 't' && !isEven(); }
    [[nodiscard]] bool looksLikeWavelengths() const {
        const auto isNear = [](double low, double high) { return high - low < 15; };
        return !numbers.empty() && count <= 6 && numbers.front() >= 340 && numbers.back() <= 850 &&
               (count == 2 || !isEven()) && std::ranges::adjacent_find(numbers, isNear) == numbers.end();
    }
};

/// How many different combinations of their values occur.
std::size_t combinationsOf(const std::vector<Field*>& fields) {
    std::set<std::vector<std::size_t>> seen;
    for (std::size_t path = 0; !fields.empty() && path < fields.front()->values.size(); ++path) {
        std::vector<std::size_t> row;
        std::ranges::transform(fields, std::back_inserter(row),
                               [&](const Field* field) { return field->values[path]; });
        seen.insert(std::move(row));
    }
    return seen.size();
}

/// The reading of paths that are split alike.
class Reading {
public:
    Reading(const Paths& paths, bool stacks) : m_first(paths.front()), m_zIsTaken(stacks) {
        const std::vector<SplitPath> split(paths.begin(), paths.end());
        for (std::size_t piece = 0; piece < m_first.kinds.size(); ++piece) {
            addIfVarying(split, piece);
        }
        std::ranges::transform(m_fields, std::back_inserter(m_counting), [](Field& field) { return &field; });
        // s001 or p001 is a stage position beside another field, and on its own a slice or plane.
        if (m_fields.size() == 1 && m_fields[0].letter == 's' &&
            lastWord(m_first.pieces[m_first.labelAt(m_fields[0].piece)]).size() == 1) {
            m_fields[0].letter = 0;
        }
        isLabelled = std::ranges::any_of(m_fields, &Field::letter);
        dropDetermined();
        settle();
    }

    [[nodiscard]] std::string pattern() const {
        std::string text;
        for (std::size_t piece = 0; piece < m_first.pieces.size(); ++piece) {
            const auto field = std::ranges::find(m_fields, piece, &Field::piece);
            text += field == m_fields.end() ? m_first.literal(piece)
                    : field->letter == '*'  ? "*"
                                            : fmt::format("{}{{{}}}", field->prefix, field->letter);
        }
        return text;
    }

    bool isLabelled = false;
    std::string doubt;

private:
    void addIfVarying(const std::vector<SplitPath>& paths, std::size_t piece) {
        Field field{piece};
        std::map<std::string, std::size_t> seen;
        for (const SplitPath& path : paths) {
            field.values.push_back(seen.emplace(lowerCase(path.pieces[piece]), seen.size()).first->second);
        }
        const auto texts = std::views::keys(seen);
        const bool isNumber = m_first.kinds[piece] == '#';
        const bool labelVaries = !m_fields.empty() && m_fields.back().piece == m_first.labelAt(piece);
        field.letter = !isNumber     ? (std::ranges::all_of(texts, isChannelWord) ? 'c' : '\0')
                       : labelVaries ? '\0'
                                     : m_first.letterAt(piece);
        m_zIsTaken = m_zIsTaken || (isNumber && lowerCase(m_first.pieces[m_first.labelAt(piece)]) == "z");
        if (field.count = seen.size(); field.count == 1) {
            return;
        }
        for (const std::string& text : texts | std::views::take(isNumber ? seen.size() : 0)) {
            field.numbers.push_back(parseNumber(text.substr(text.starts_with('+') ? 1 : 0)).value_or(0));
        }
        // A hyphen that all names have is no minus sign, unless something else parts it from the label.
        if (std::ranges::all_of(texts, [](const std::string& text) { return text.starts_with('-'); }) &&
            piece > 0 && m_first.kinds[piece - 1] != '_') {
            field.prefix = "-";
            std::ranges::transform(field.numbers, field.numbers.begin(), std::negate());
        }
        std::ranges::sort(field.numbers);
        // Where both 1.1 and 1.10 occur, the point only comes before a count.
        if (isNumber && std::ranges::adjacent_find(field.numbers) != field.numbers.end() &&
            std::trunc(field.numbers.front()) == std::trunc(field.numbers.back())) {
            field.prefix = m_first.pieces[piece].substr(0, m_first.pieces[piece].find('.') + 1);
        }
        m_fields.push_back(std::move(field));
    }

    void suspect(const Field& field, std::string_view why) {
        const std::size_t label = field.numbers.empty() ? field.piece : m_first.labelAt(field.piece);
        const auto pieces = m_first.pieces | std::views::take(field.piece + 1) | std::views::drop(label);
        doubt = doubt.empty() ? fmt::format("the \"{}\" in {} {}", fmt::join(pieces, ""),
                                            fmt::join(m_first.pieces, ""), why)
                              : doubt;
    }

    /// Time stamps and running numbers count nothing, since the other fields tell the files apart.
    void dropDetermined() {
        std::vector<Field*> candidates = m_counting;
        std::ranges::stable_sort(candidates, {}, [](const Field* field) {
            return std::tuple(field->letter != 0 && !field->isTimeStamp(), field->isEven(),
                              field->letter == 'z', ~field->count);
        });
        const std::size_t all = combinationsOf(m_counting);
        std::erase_if(candidates, [&](Field* field) {
            std::vector<Field*> rest = m_counting;
            std::erase(rest, field);
            const bool needed = combinationsOf(rest) < all;
            m_counting = needed ? m_counting : rest;
            return needed;
        });
        for (Field* field : candidates) {
            const bool isWord = field->numbers.empty();
            const auto twin = std::ranges::find_if(m_counting, [&](Field* other) {
                return (isWord ? other->letter == 'c' || other->letter == 's'
                               : other->letter == field->letter) &&
                       combinationsOf({other, field}) == other->count;
            });
            if (twin != m_counting.end()) {
                field->letter = isWord ? (*twin)->letter : '*';
            } else if (isWord || field->letter == 's') {
                field->letter = 's';
            } else if (field->letter == 0 || field->isTimeStamp()) {
                field->letter = '*';
            } else {
                suspect(*field, "changes in step with another number");
            }
        }
    }

    /// Gives each field a letter, and each axis one field.
    void settle() {
        constexpr std::size_t mostChannels = 12;
        const auto isFree = [&](char letter) {
            return std::ranges::count(m_counting, letter, &Field::letter) == 0;
        };
        std::ranges::stable_sort(m_counting, std::greater(),
                                 [](const Field* field) { return std::pair(field->count, field->piece); });
        for (Field* field : m_counting) {
            const bool numbersPlanes = field->count > mostChannels ||
                                       (!field->numbers.empty() && m_first.pieces[field->piece].size() > 4);
            if (field->letter == 'c' && numbersPlanes && !m_zIsTaken && isFree('z') && isFree(0)) {
                suspect(*field, fmt::format("would make {} channels of one plane", field->count));
                field->letter = field->numbers.empty() ? 's' : 'z';
            } else if (field->letter == 0 && field->looksLikeWavelengths()) {
                field->letter = 'c';
            }
        }
        for (Field* field : m_counting) {
            if (field->letter == 0) {
                const char hint = hintFor(*field);
                const bool isZ = !field->numbers.empty() && !m_zIsTaken && isFree('z') &&
                                 m_first.kinds.find('/', field->piece) == std::string::npos;
                // Nikon joins labels to the name, as in embryot01c1, and wells are called B03.
                const bool mayBeLabel = hint != 0 && (hint == 's' ? m_counting.size() > 1
                                                                  : m_first.kinds[field->piece + 1] == 'a');
                if (!isZ || mayBeLabel) {
                    suspect(*field, "varies, and nothing says what it counts");
                }
                const char likeliest = hint != 0 ? hint : field->count <= 4 ? 'c' : 't';
                field->letter = isZ && !mayBeLabel ? 'z' : isFree(likeliest) ? likeliest : 's';
            }
        }
        for (Field* field : std::views::reverse(m_counting)) {
            if (field->letter != 's' && std::ranges::count(m_counting, field->letter, &Field::letter) > 1) {
                suspect(*field, "seems to count the same as another part of the name");
                field->letter = 's';
            }
        }
    }

    [[nodiscard]] char hintFor(const Field& field) const {
        const std::string& word =
            m_first.pieces[field.piece - (field.numbers.empty() || field.piece == 0 ? 0 : 1)];
        const bool isWellRow = word.size() == 1 && word >= "A" && word <= "H";
        return isWellRow                                                                ? 's'
               : !field.numbers.empty() && (word.ends_with('t') || word.ends_with('c')) ? word.back()
                                                                                        : '\0';
    }

    SplitPath m_first;
    bool m_zIsTaken;
    std::vector<Field> m_fields;
    /// Those that are needed to tell the files apart.
    std::vector<Field*> m_counting;
};

std::optional<Naming> instrumentNaming(const Paths& paths, const std::string& example) {
    for (const std::string_view row : known::instrumentPatterns) {
        const bool inSubfolder = std::ranges::count(example, '/') > std::ranges::count(row, '/');
        Naming naming{NamePattern(fmt::format("{}{}{}", inSubfolder ? "{s}/" : "", row,
                                              SplitPath(example).pieces.back())),
                      {}};
        if (naming.pattern.match(example)) {
            std::ranges::copy_if(paths, std::back_inserter(naming.paths), [&](const std::string& path) {
                return naming.pattern.match(path).has_value();
            });
            return naming;
        }
    }
    return std::nullopt;
}

/// A pattern that also fits `stray`, if one does: with every labelled number optional, as some programs leave
/// out a 0, or with a channel in the place of one word.
NamePattern widened(const Naming& naming, const std::string& stray) {
    const SplitPath longer(std::max(naming.paths.front(), stray,
                                    [](const auto& a, const auto& b) { return a.size() < b.size(); }));
    std::vector<std::string> pieces;
    for (std::size_t i = 0; i < longer.pieces.size(); ++i) {
        pieces.push_back(longer.literal(i));
        if (const std::size_t label = longer.labelAt(i); longer.kinds[i] == '#' && longer.letterAt(i) != 0) {
            pieces[i] = fmt::format("{{{}}}>", longer.letterAt(i));
            pieces[label - (label > 0 && longer.kinds[label - 1] == '_' ? 1 : 0)].insert(0, "<");
        }
    }
    Paths candidates{fmt::to_string(fmt::join(pieces, ""))};
    const std::string& own = naming.pattern.text();
    for (const std::string_view word : splitText(own, "_-. /")) {
        if (word.find('{') == std::string_view::npos && own.find("{c}") == std::string::npos) {
            candidates.push_back(std::string(own).replace(word.data() - own.data(), word.size(), "{c}"));
        }
    }
    const auto found = std::ranges::find_if(candidates, [&](const std::string& text) {
        return NamePattern(text).match(stray) && NamePattern(text).match(naming.paths.front());
    });
    return found != candidates.end() ? NamePattern(*found) : naming.pattern;
}

bool areAsMany(const Paths& left, const Paths& right) {
    // An interruption leaves one file more in some channels.
    return std::min(left.size(), right.size()) > 1 && std::abs(std::ssize(left) - std::ssize(right)) <= 1;
}

/// Joins the groups whose words may be channels: those that are as many, and those named after dyes.
std::vector<Paths> familiesOf(const std::vector<Paths>& groups,
                              const std::function<FileKind(const std::string&)>& kindOf) {
    std::vector<Paths> families;
    std::vector<const Paths*> founders;
    for (const Paths& group : groups) {
        const SplitPath name(group.front());
        const auto founder = std::ranges::find_if(founders, [&](const Paths* other) {
            const SplitPath model(other->front());
            const auto isSameOrDye = [](const std::string& own, const std::string& others) {
                return own == others || parseNumber(own) || (isChannelWord(own) && isChannelWord(others));
            };
            return name.kinds == model.kinds && name.pieces.back() == model.pieces.back() &&
                   (areAsMany(group, *other) || std::ranges::equal(name.pieces, model.pieces, isSameOrDye)) &&
                   kindOf(group.front()).planeFormat == kindOf(other->front()).planeFormat;
        });
        if (founder != founders.end()) {
            std::ranges::copy(group, std::back_inserter(families[founder - founders.begin()]));
        } else if (group.size() > 1) {
            founders.push_back(&group);
            families.push_back(group);
        }
    }
    return families;
}

} // namespace

std::vector<Paths> groupByWords(const Paths& paths) {
    std::vector<Paths> groups;
    std::map<std::string, std::size_t> byWords;
    for (const std::string& path : paths) {
        const SplitPath split(path);
        std::string words = lowerCase(split.pieces.back().substr(0, 4)) + split.kinds;
        for (std::size_t i = 0; i < split.kinds.size(); ++i) {
            words += split.kinds[i] == 'a' ? lowerCase(split.pieces[i]) : "/";
        }
        const auto [found, isNew] = byWords.try_emplace(words, groups.size());
        (isNew ? groups.emplace_back() : groups[found->second]).push_back(path);
    }
    std::ranges::stable_sort(groups, std::greater(), &Paths::size);
    return groups;
}

NameGuess guessNamings(const Paths& paths, const std::function<FileKind(const std::string&)>& kindOf) {
    const std::vector<Paths> groups = groupByWords(paths);
    const Paths& largest = groups.front();
    NameGuess guess;
    if (std::optional<Naming> naming = instrumentNaming(paths, largest.front())) {
        guess.namings.push_back(std::move(*naming));
    } else {
        for (Paths& family : familiesOf(groups, kindOf)) {
            const bool stacks = kindOf(family.front()).isStack;
            if (const Reading reading(family, stacks); reading.isLabelled || !stacks) {
                guess.doubt = guess.namings.empty() ? reading.doubt : guess.doubt;
                if (guess.namings.empty() || reading.doubt.empty()) {
                    guess.namings.push_back({NamePattern(reading.pattern()), std::move(family)});
                }
            } else if (guess.namings.empty()) {
                break;
            }
        }
    }
    if (guess.namings.empty()) {
        return guess;
    }
    Naming& main = guess.namings.front();
    const std::set<std::string> used(main.paths.begin(), main.paths.end());
    const SplitPath model(main.paths.front());
    const std::string format = kindOf(main.paths.front()).planeFormat;
    // From the end, since the longest names come last among groups of one size.
    for (const Paths& group : std::views::reverse(groups)) {
        const SplitPath name(group.front());
        const bool beginsAlike =
            name.kinds[0] == model.kinds[0] && (name.kinds[0] == '#' || name.pieces[0] == model.pieces[0]);
        const bool related =
            name.kinds == model.kinds ? group.size() == 1 : beginsAlike || areAsMany(group, largest);
        const bool derived = std::ranges::any_of(
            name.pieces, [](const std::string& piece) { return isAmong(piece, known::derivedWords); });
        if (related && !derived && !used.contains(group.front()) &&
            kindOf(group.front()).planeFormat == format) {
            guess.doubt = fmt::format("{} may belong with {}, but is named otherwise", group.front(),
                                      main.paths.front());
            if (const NamePattern wider = widened(main, group.front()); wider.text() != main.pattern.text()) {
                main.pattern = wider;
                break;
            }
        }
    }
    return guess;
}

} // namespace apr::readers
