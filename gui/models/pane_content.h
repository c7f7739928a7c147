#pragma once

#include "engine/preview/slice.h"

#include <optional>
#include <span>

namespace apr::gui {

enum class Content : std::uint8_t {
    Original,
    Compare,
    Reconstruction,
    Error,
    Levels,
    Outlines,
    Particles,
    Smoothed,
    Gradient,
    Scale
};

/// What a pane can show.
struct ContentInfo {
    Content content;
    const char* title;
    const char* help;
    /// Drawn over the image itself, which is the reconstruction in an .apr file.
    bool showsImage;
    std::optional<Layer> layer;
    bool inAprFile;
};

/// In the order of Content.
[[nodiscard]] std::span<const ContentInfo> contentTable();
[[nodiscard]] const ContentInfo& infoOf(Content content);

} // namespace apr::gui
