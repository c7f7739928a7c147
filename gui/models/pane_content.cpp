#include "gui/models/pane_content.h"

namespace apr::gui {

std::span<const ContentInfo> contentTable() {
    static constexpr ContentInfo table[] = {
        {Content::Original, "Original", "The voxels as they are in the file.", true, {}, false},
        {Content::Compare, "Before and after", "The original on the left, what will be kept on the right.",
         true, Layer::Reconstruction, false},
        {Content::Reconstruction, "Reconstruction", "The image as the particles give it back.", false,
         Layer::Reconstruction, true},
        {Content::Error, "Error", "Reconstruction minus original. Only noise should show here.", false,
         Layer::Error, false},
        {Content::Levels, "Particle levels", "The size of each particle's cell: small where there is detail.",
         false, Layer::Levels, true},
        {Content::Outlines, "Cell outlines", "Each particle's cell, over the image. Zoom in to see them.",
         true, Layer::Levels, true},
        {Content::Particles, "Particles", "A dot for each particle, over the image. Zoom in to see them.",
         true, Layer::Levels, true},
        {Content::Smoothed, "Smoothed", "The image in which edges are looked for. It is not what is stored.",
         false, Layer::Smoothed, false},
        {Content::Gradient, "Gradient", "How steep the edges are.", false, Layer::Gradient, false},
        {Content::Scale, "Local intensity scale", "The local contrast, against which edges are judged.",
         false, Layer::Scale, false}};
    return table;
}

const ContentInfo& infoOf(Content content) {
    return contentTable()[static_cast<std::size_t>(content)];
}

} // namespace apr::gui
