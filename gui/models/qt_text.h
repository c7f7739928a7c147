#pragma once

#include "engine/base/errors.h"

#include <QString>

#include <cstdint>
#include <filesystem>

namespace apr::gui {

/// Each undoes the other, also for a name that is not UTF-8. Qt's own file classes cannot find such a file.
[[nodiscard]] std::filesystem::path toPath(const QString& text);
[[nodiscard]] QString toText(const std::filesystem::path& path);

/// The file and the cause, and then the remedy in terms of the window's controls.
[[nodiscard]] QString messageText(const Message& message);
[[nodiscard]] QString capitalised(std::string_view text);

/// Such as "36.0 MB", in powers of 1000.
[[nodiscard]] QString bytesText(std::int64_t bytes);
/// Such as "2,794,113".
[[nodiscard]] QString countText(std::int64_t count);
/// With about `digits` significant digits, and an exponent only for very large or small values.
[[nodiscard]] QString numberText(double value, int digits = 3);
/// A tooltip that wraps and shows `text` as it is, even if it looks like HTML.
[[nodiscard]] QString plainToolTip(const QString& text);

} // namespace apr::gui
