#pragma once

#include <QIcon>

#include <cstdint>

namespace apr::gui {

enum class Theme : std::uint8_t { System, Light, Dark };

/// Kept between runs.
[[nodiscard]] Theme chosenTheme();
void chooseTheme(Theme theme);
/// Styles the whole application in the chosen theme. The palette's BrightText is the colour of warnings.
void applyTheme();

/// resources/icons/`name`.svg, drawn in the text colour of whichever theme is current.
[[nodiscard]] QIcon themedIcon(const QString& name);

} // namespace apr::gui
