#include "engine/formats/readers/folder/name_pattern.h"

#include "engine/base/errors.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace apr::readers {
namespace {

using Token = NamePattern::Token;
using Kind = Token::Kind;

/// In lower case, and with one spelling for the extension of TIFF files.
std::string comparable(std::string_view text) {
    std::string lower = lowerCase(text);
    lower.resize(lower.size() - (lower.ends_with(".tiff") ? 1 : 0));
    return lower;
}

/// From such as "{z}" or "{s:d}".
std::optional<Token> fieldOf(std::string_view text) {
    for (const char letter : std::string_view("zcts")) {
        if (text == fmt::format("{{{}}}", letter)) {
            return Token{letter == 'z' || letter == 't' ? Kind::Number : Kind::Text, letter};
        }
        if (text == fmt::format("{{{}:d}}", letter)) {
            return Token{Kind::Digits, letter};
        }
    }
    return std::nullopt;
}

/// Tries each token at each place once, so that no pattern takes long.
class Matcher {
public:
    Matcher(const std::vector<Token>& tokens, std::string_view path)
        : m_tokens(tokens),
          m_path(path),
          m_comparable(comparable(path)),
          m_tried(tokens.size() * (path.size() + 1)),
          m_parts(tokens.size()) {}

    std::optional<NamePattern::Parts> match() && {
        if (!matchesFrom(0, 0)) {
            return std::nullopt;
        }
        m_parts.back() += m_path.substr(m_comparable.size());
        return std::move(m_parts);
    }

private:
    bool matchesFrom(std::size_t index, std::size_t at) {
        if (index == m_tokens.size()) {
            return at == m_comparable.size();
        }
        auto tried = m_tried[index * (m_path.size() + 1) + at];
        if (tried) {
            return false;
        }
        tried = true;
        const Token& token = m_tokens[index];
        const std::string_view rest = std::string_view(m_comparable).substr(at);
        if (token.kind == Kind::Literal) {
            return rest.starts_with(token.text) && takes(index, at, token.text.size());
        }
        if (token.kind == Kind::Optional) {
            return takes(index, at, 0) || matchesFrom(token.end, at);
        }
        if (token.kind == Kind::Number || token.kind == Kind::Digits) {
            return takesNumber(index, at, rest);
        }
        const std::size_t longest = std::min(rest.size(), rest.find('/'));
        for (std::size_t length = token.kind == Kind::Text ? 1 : 0; length <= longest; ++length) {
            if (takes(index, at, length)) {
                return true;
            }
        }
        return false;
    }

    bool takes(std::size_t index, std::size_t at, std::size_t length) {
        if (!matchesFrom(index + 1, at + length)) {
            return false;
        }
        m_parts[index] = m_path.substr(at, length);
        return true;
    }

    bool takesNumber(std::size_t index, std::size_t at, std::string_view rest) {
        const auto endOfDigits = [rest](std::size_t from) {
            return std::min(rest.size(), rest.find_first_not_of("0123456789", from));
        };
        const bool anyNumber = m_tokens[index].kind == Kind::Number;
        // After a wildcard, the hyphen of img-001 would turn the stack upside down.
        const bool maySign = anyNumber && (index == 0 || m_tokens[index - 1].kind == Kind::Literal);
        const std::size_t sign = maySign && (rest.starts_with('-') || rest.starts_with('+')) ? 1 : 0;
        const std::size_t whole = endOfDigits(sign);
        const bool hasFraction =
            anyNumber && rest.substr(whole).starts_with('.') && endOfDigits(whole + 1) > whole + 1;
        return whole > sign &&
               ((hasFraction && takes(index, at, endOfDigits(whole + 1))) || takes(index, at, whole));
    }

    const std::vector<Token>& m_tokens;
    std::string_view m_path;
    std::string m_comparable;
    std::vector<bool> m_tried;
    NamePattern::Parts m_parts;
};

void addEntries(const std::filesystem::path& root, const std::string& prefix, const NamePattern& pattern,
                std::vector<std::string>& entries) {
    const FolderListing listing = listFolder(root / prefix);
    for (const std::filesystem::path& file : listing.files) {
        entries.push_back(prefix + file.filename().string());
    }
    for (const std::filesystem::path& folder : listing.folders) {
        const std::string path = prefix + folder.filename().string() + '/';
        if (pattern.enters(folder)) {
            addEntries(root, path, NamePattern(pattern.text().substr(pattern.text().find('/') + 1)), entries);
        } else {
            entries.push_back(isStoreName(folder) ? prefix + folder.filename().string() : path);
        }
    }
}

} // namespace

NamePattern::NamePattern(std::string text) : m_text(std::move(text)) {
    constexpr std::size_t longest = 1000;
    const auto refuse = [this](std::string_view cause) {
        throw SettingsError(fmt::format("the pattern \"{}\" {}", plainText(m_text), cause));
    };
    if (m_text.size() > longest) {
        refuse(fmt::format("has more than {} characters", longest));
    }
    if (m_text.empty() || m_text.starts_with('/') || m_text.ends_with('/') ||
        m_text.find("//") != std::string::npos) {
        refuse("must lead from the folder to its files, with a name before and after each slash");
    }
    const std::string lower = comparable(m_text);
    std::optional<std::size_t> optional;
    for (std::string_view rest = lower; !rest.empty();) {
        std::size_t length = 1;
        if (rest.front() == '{') {
            length = std::min(rest.size() - 1, rest.find('}')) + 1;
            const std::optional<Token> field = fieldOf(rest.substr(0, length));
            field ? m_tokens.push_back(*field) : refuse("may have only the fields {z}, {c}, {t} and {s}");
        } else if (rest.front() == '*') {
            m_tokens.push_back({Kind::Ignored});
        } else if (rest.front() == '<' && !optional) {
            optional = m_tokens.size();
            m_tokens.push_back({Kind::Optional});
        } else if (rest.front() == '>' && optional) {
            m_tokens[*std::exchange(optional, {})].end = m_tokens.size();
        } else {
            length = std::min(rest.size(), rest.find_first_of("{*<>", 1));
            m_tokens.push_back({Kind::Literal, 0, std::string(rest.substr(0, length))});
        }
        if (optional && rest.substr(0, length).find('/') != std::string_view::npos) {
            break;
        }
        rest.remove_prefix(length);
    }
    if (optional) {
        refuse("needs a > after its <, within the same name");
    }
}

std::optional<NamePattern::Parts> NamePattern::match(std::string_view path) const {
    return Matcher(m_tokens, path).match();
}

bool NamePattern::enters(const std::filesystem::path& subfolder) const {
    const std::size_t slash = m_text.find('/');
    return slash != std::string::npos && !isHidden(subfolder) &&
           NamePattern(m_text.substr(0, slash)).match(subfolder.filename().string());
}

std::vector<std::string> NamePattern::entriesIn(const std::filesystem::path& folder) const {
    std::vector<std::string> entries;
    addEntries(folder, "", *this, entries);
    return entries;
}

} // namespace apr::readers
