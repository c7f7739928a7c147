#pragma once

#include "engine/tuning/preview/slice.h"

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

/// What must be open for a content to be shown. Each includes those before it.
enum class Needs : std::uint8_t { AprFile, Original, TunableStack };

/// What a pane can show.
struct ContentInfo {
    Content content;
    const char* title;
    const char* help;
    /// Whether the image lies under the layer. For an .apr file that was opened without its original, the
    /// image is the reconstruction.
    bool showsImage;
    std::optional<Layer> layer;
    Needs needs;

    /// Whether it can be shown as a maximum projection.
    [[nodiscard]] bool isProjectable() const {
        return !layer || layer == Layer::Reconstruction || layer == Layer::Error;
    }
};

/// In the order of Content.
[[nodiscard]] std::span<const ContentInfo> contentTable();
[[nodiscard]] const ContentInfo& infoOf(Content content);

} // namespace apr::gui
