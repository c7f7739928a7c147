#pragma once

#include "gui/models/view_model.h"
#include "gui/views/shown_models.h"

#include <QWidget>

namespace apr::gui {

class PaneHeader;
class PaneSurface;

/// One, two or four panes of equal size over one VTK canvas.
class PaneGrid final : public QWidget {
    Q_OBJECT

public:
    explicit PaneGrid(const PaneModels& models);

    /// With its header.
    [[nodiscard]] QRect paneArea(int pane) const;

protected:
    bool event(QEvent* event) override;

private:
    void arrange();

    ViewModel& m_view;
    QWidget* m_canvas;
    std::array<PaneHeader*, maxPanes> m_headers{};
    std::array<PaneSurface*, maxPanes> m_surfaces{};
    QWidget* m_gutter;
};

} // namespace apr::gui
