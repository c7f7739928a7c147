#include "engine/formats/readers/folder/split_name.h"

#include "engine/formats/readers/folder/known_names.h"
#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>

namespace apr::readers {
constexpr std::string_view digits = "0123456789";

std::string_view lastWord(std::string_view text) {
    const std::size_t small = text.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1;
    const std::size_t capital = text.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1;
    return text.substr(small == text.size() ? capital : std::max<std::size_t>(small, 1) - 1);
}

bool isAmong(std::string_view word, std::string_view words) {
    const std::string wanted = ' ' + lowerCase(word.substr(0, word.find_first_of(digits))) + ' ';
    return wanted.size() > 2 && (' ' + std::string(words) + ' ').find(wanted) != std::string::npos;
}

SplitName::SplitName(std::string_view path) {
    const std::string_view stem = path.substr(0, path.rfind('.'));
    const auto isLetter = [](unsigned char byte) { return byte > 127 || ((byte | 32U) - 'a') < 26; };
    const auto numberEnd = [&](auto at) { return std::min(stem.size(), stem.find_first_not_of(digits, at)); };
    const auto leads = [&](auto at, char mark) { return numberEnd(at + 1) > at + 1 && stem[at] == mark; };
    for (std::size_t at = 0, end = 1; at < stem.size(); at = end++) {
        if (isLetter(stem[at])) {
            end = std::find_if_not(stem.begin() + at, stem.end(), isLetter) - stem.begin();
            end = isAmong(lastWord(stem.substr(at, end - at)), known::numberedDyes) ? numberEnd(end) : end;
            kinds += 'a';
        } else if (numberEnd(at) > at || (!kinds.ends_with('#') && (leads(at, '-') || leads(at, '+')))) {
            end = numberEnd(at + 1);
            // 12.30.45 is a time of day, and no decimal number.
            const bool decimal = leads(end, '.') && !leads(numberEnd(end + 1), '.') && !kinds.ends_with("#.");
            end = decimal ? numberEnd(end + 1) : end;
            kinds += '#';
        } else {
            kinds += stem[at] == '#' ? '?' : stem[at];
        }
        pieces.emplace_back(stem.substr(at, end - at));
    }
    pieces.emplace_back(path.substr(stem.size()));
}

std::size_t SplitName::labelAt(std::size_t piece) const {
    const std::size_t word = std::string_view(kinds).substr(0, piece).find_last_not_of("_-= ");
    return kinds[piece] == '#' && word < piece && word + 2 >= piece && kinds[word] == 'a' ? word : piece;
}

char SplitName::letterAt(std::size_t piece) const {
    const std::string& word = pieces[labelAt(piece)];
    const bool isDye = isAmong(word, known::channelWords);
    const auto* const label = std::ranges::find_if(known::labels, [&](const known::Label& each) {
        return (!isDye && isAmong(word.ends_with("xy") ? "xy" : lastWord(word), each.before)) ||
               isAmong(pieces[piece + 1], each.after);
    });
    return kinds[piece] != '#' ? (isDye ? 'c' : '\0') : label != known::labels.end() ? label->letter : '\0';
}

char SplitName::hintAt(std::size_t piece) const {
    const std::string& word = pieces[kinds[piece] == '#' && piece > 0 ? piece - 1 : piece];
    const char last = word == "seq" ? 't' : word.back();
    const bool isJoined = kinds.substr(piece).starts_with("#a") && (last == 't' || last == 'c');
    return word.size() == 1 && last >= 'A' && last <= 'H' ? 's' : isJoined ? last : '\0';
}

} // namespace apr::readers
