#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace apr::readers {

/// Says what each part of a path counts, as in "{c}/img_t{t}_z{z}.tif". docs/formats.md has the rules.
class NamePattern {
public:
    struct Token {
        enum class Kind : std::uint8_t { Literal, Ignored, Text, Number, Digits, Optional };

        Kind kind = Kind::Literal;
        /// Of a field: one of z, c, t and s.
        char letter = 0;
        /// Of a literal, in lower case.
        std::string text = {};
        /// Of an optional stretch: the first token after it.
        std::size_t end = 0;
    };

    /// What a path has for each token. Joined, they are the path.
    using Parts = std::vector<std::string>;

    /// Throws SettingsError.
    explicit NamePattern(std::string text);

    [[nodiscard]] const std::string& text() const { return m_text; }
    [[nodiscard]] const std::vector<Token>& tokens() const { return m_tokens; }

    /// `path` is relative to the folder of the image.
    [[nodiscard]] std::optional<Parts> match(std::string_view path) const;

    /// Whether it leads into this subfolder of the image's folder.
    [[nodiscard]] bool enters(const std::filesystem::path& subfolder) const;

    /// All that lies in `folder` and in the subfolders that the pattern leads into, relative to `folder` and
    /// in natural order. The folders that it does not enter end in a slash, unless they are stores such as
    /// a.zarr.
    [[nodiscard]] std::vector<std::string> entriesIn(const std::filesystem::path& folder) const;

private:
    std::string m_text;
    std::vector<Token> m_tokens;
};

} // namespace apr::readers
