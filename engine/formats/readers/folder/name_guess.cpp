#include "engine/formats/readers/folder/name_guess.h"

#include "engine/formats/readers/folder/known_names.h"
#include "engine/formats/readers/folder/name_fields.h"
#include "engine/formats/readers/folder/split_name.h"
#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>
#include <ranges>

namespace apr::readers {
namespace {

using Paths = std::vector<std::string>;

std::optional<NamePattern> firstThatFits(const auto& rows, const Paths& paths) {
    for (const std::string_view row : rows) {
        const bool isBelow = std::ranges::count(paths[0], '/') > std::ranges::count(row, '/');
        NamePattern pattern((isBelow ? "{s}/" : "") + std::string(row) + SplitName(paths[0]).pieces.back());
        if (pattern.match(paths.front()) && pattern.match(paths.back())) {
            return pattern;
        }
    }
    return std::nullopt;
}

bool hasWord(const std::string& path, std::string_view words) {
    return std::ranges::any_of(SplitName(path).pieces, [&](auto& piece) { return isAmong(piece, words); });
}

} // namespace

std::vector<Paths> groupByWords(const Paths& paths) {
    std::vector<Paths> groups;
    std::map<std::string, std::size_t> byWords;
    for (const std::string& path : paths) {
        const SplitName name(path);
        std::string words = lowerCase(name.pieces.back().substr(0, 4)) + name.kinds;
        for (std::size_t i = 0; i < name.kinds.size(); ++i) {
            words += name.kinds[i] == 'a' ? lowerCase(name.pieces[i]) : "/";
        }
        const auto [found, isNew] = byWords.try_emplace(words, groups.size());
        (isNew ? groups.emplace_back() : groups[found->second]).push_back(path);
    }
    std::ranges::stable_sort(groups, std::greater(), &Paths::size);
    return groups;
}

NameGuess guessNamings(const Paths& paths, const std::function<FileKind(const std::string&)>& kindOf) {
    std::vector<Paths> groups = groupByWords(paths);
    const std::string example = groups[0][0];
    // An interruption leaves one file more in some channels.
    const std::size_t asMany = std::max<std::size_t>(3, groups[0].size()) - 1;
    const auto instrument = firstThatFits(known::instrumentPatterns, {example});
    NameGuess guess{instrument ? std::vector<Naming>{{*instrument, paths}} : std::vector<Naming>(), {}};
    for (auto group = groups.begin(); !instrument && group != groups.end() && group->size() > 1; ++group) {
        // Names that differ in a word may be the channels of one image, so they are read together.
        const auto [founder, kind] = std::pair(SplitName(group->front()), kindOf(group->front()));
        const auto kin = std::ranges::stable_partition(group + 1, groups.end(), [&](const Paths& other) {
            const bool isChannel = other.size() >= asMany || hasWord(other[0], known::channelWords);
            return !isChannel || SplitName(other[0]).kinds != founder.kinds || kindOf(other[0]) != kind;
        });
        std::ranges::copy(std::views::join(kin), std::back_inserter(*group));
        groups.erase(kin.begin(), kin.end());
        const FieldGuess fields = guessFields(*group, kind.isStack);
        const bool isWanted = guess.namings.empty() ? group == groups.begin() : fields.doubt.empty();
        if (isWanted && (fields.isLabelled || !kind.isStack)) {
            guess.namings.push_back({NamePattern(fields.pattern), *group});
            guess.doubt += fields.doubt;
        }
    }
    const SplitName model(example);
    for (const Paths& group : groups | std::views::take(guess.namings.empty() ? 0 : groups.size())) {
        const SplitName name(group[0]);
        const bool isAkin = name.pieces[0] == model.pieces[0] || group.size() >= asMany ||
                            (name.kinds[0] == '#' && model.kinds[0] == '#');
        NamePattern& main = guess.namings[0].pattern;
        if ((name.kinds == model.kinds ? group.size() == 1 : isAkin) && !main.match(group[0]) &&
            !hasWord(group[0], known::derivedWords) && kindOf(group[0]) == kindOf(example)) {
            guess.doubt = group[0] + " may belong with " + example + ", but is named otherwise";
            main = firstThatFits(known::offeredPatterns, {example, group[0]}).value_or(main);
        }
    }
    return guess;
}

} // namespace apr::readers
