#pragma once

#include "gui/models/painting/pane_painter.h"
#include "gui/models/preview/image_model.h"
#include "gui/models/preview/preview_model.h"

namespace apr::gui {

/// Paints each pane on a background thread whenever something that it shows has changed.
class PictureModel final : public QObject {
    Q_OBJECT

public:
    PictureModel(const StackModel& stack, const ViewModel& view, const DisplayModel& display,
                 const ImageModel& image, const PreviewModel& preview);

    /// Null until the pane has been painted.
    [[nodiscard]] const std::shared_ptr<const Picture>& picture(int pane) const { return m_pictures[pane]; }
    [[nodiscard]] bool isIdle() const { return m_worker.isIdle(); }

Q_SIGNALS:
    void pictureChanged(int pane);

private:
    void refresh();
    /// Empty while a slice that the pane needs is still being computed; the old picture then stays.
    [[nodiscard]] std::optional<PaneScene> sceneFor(int pane) const;
    /// Fills in the slices of `scene`, and returns whether it is ready to be painted.
    [[nodiscard]] bool gatherSlices(PaneScene& scene, int pane) const;
    /// The same for the other channels of the planes that `scene` has.
    [[nodiscard]] bool gatherComposite(PaneScene& scene) const;
    [[nodiscard]] const Slices& layers() const;
    [[nodiscard]] ColourRamp rampFor(const Slice& layer) const;

    const StackModel& m_stack;
    const ViewModel& m_view;
    const DisplayModel& m_display;
    const ImageModel& m_image;
    const PreviewModel& m_preview;
    std::array<std::optional<PaneScene>, maxPanes> m_scenes;
    std::array<std::shared_ptr<const Picture>, maxPanes> m_pictures;
    TaskWorker m_worker;
};

} // namespace apr::gui
