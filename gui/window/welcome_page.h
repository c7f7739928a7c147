#pragma once

class QWidget;

namespace apr::gui {

class Opener;

/// What the window shows while nothing is open: Open, the sample and the recent files.
[[nodiscard]] QWidget* makeWelcomePage(Opener& opener);

} // namespace apr::gui
