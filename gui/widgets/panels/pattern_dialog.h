#pragma once

#include "engine/formats/readers/image_source.h"

class QWidget;

namespace apr::gui {

class StackModel;

/// Opens a dialog in which the user says what the names in `folder` count, and sees the result while typing.
/// It starts from `options.pattern` or else from the likeliest one, and opens the folder in `stack` if
/// accepted.
void editPattern(QWidget* window, StackModel& stack, const std::filesystem::path& folder,
                 const SourceOptions& options);

} // namespace apr::gui
