#include "gui/models/pane_content.h"

namespace apr::gui {

std::span<const ContentInfo> contentTable() {
    static constexpr ContentInfo table[] = {
        {Content::Original, "Original", "The voxels as they are in the file.", true, {}, Needs::Original},
        {Content::Compare, "Before and after", "The original on the left, what will be kept on the right.",
         true, Layer::Reconstruction, Needs::Original},
        {Content::Reconstruction, "Reconstruction", "The image as the particles give it back.", false,
         Layer::Reconstruction, Needs::AprFile},
        {Content::Error, "Error", "Reconstruction minus original. Only noise should show here.", false,
         Layer::Error, Needs::Original},
        {Content::Levels, "Particle levels", "The size of each particle: small where there is detail.", false,
         Layer::Levels, Needs::AprFile},
        {Content::Outlines, "Particle outlines",
         "The edges of each particle, over the image. Zoom in to see them.", true, Layer::Levels,
         Needs::AprFile},
        {Content::Particles, "Particles", "A dot for each particle, over the image. Zoom in to see them.",
         true, Layer::Levels, Needs::AprFile},
        {Content::Smoothed, "Smoothed", "The image in which edges are looked for. It is not what is stored.",
         false, Layer::Smoothed, Needs::TunableStack},
        {Content::Gradient, "Gradient", "How steep the edges are.", false, Layer::Gradient,
         Needs::TunableStack},
        {Content::Scale, "Local contrast",
         "What edges are judged against. The APR papers call it the local intensity scale.", false,
         Layer::Scale, Needs::TunableStack}};
    return table;
}

const ContentInfo& infoOf(Content content) {
    return contentTable()[static_cast<std::size_t>(content)];
}

} // namespace apr::gui
