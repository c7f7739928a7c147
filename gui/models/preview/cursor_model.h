#pragma once

#include "gui/models/preview/image_model.h"
#include "gui/models/preview/preview_model.h"

namespace apr::gui {

/// What is known of the voxel under the cursor.
struct Readout {
    Voxel voxel{};
    std::map<Layer, float> values;
    /// The side of the particle's cell in voxels; set only if `values` holds Layer::Levels.
    int cellSide = 0;
    /// The values are maxima over several planes.
    bool isProjected = false;
};

/// Answers at once from the slices in view, and asks the engine for the rest.
class CursorModel final : public QObject {
    Q_OBJECT

public:
    CursorModel(const ViewModel& view, const ImageModel& image, PreviewModel& preview);

    [[nodiscard]] const std::optional<Readout>& readout() const { return m_readout; }

Q_SIGNALS:
    void changed();

private:
    void refresh();
    void requestProbe();
    void add(Layer layer, float value, const Box& region);

    const ViewModel& m_view;
    const ImageModel& m_image;
    PreviewModel& m_preview;
    std::optional<Readout> m_readout;
};

} // namespace apr::gui
