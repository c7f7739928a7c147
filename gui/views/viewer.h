#pragma once

#include "gui/views/shown_models.h"

#include <QWidget>

class QStackedWidget;

namespace apr::gui {

class PaneGrid;

/// The panes or the 3D view, over the slice sliders. Without OpenGL it says what to do instead.
class Viewer final : public QWidget {
    Q_OBJECT

public:
    Viewer(const PaneModels& panes, const VolumeModels& volume);

    /// Keys that step and pan work while the focus is within this.
    [[nodiscard]] QWidget* slicePage() const;
    /// What is on screen: the active pane, or every pane.
    [[nodiscard]] QImage snapshot(bool allPanes);

protected:
    /// Flicks to the original while Shift is held.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showPage();

    ViewModel& m_view;
    VolumeModels m_volumeModels;
    QStackedWidget* m_pages;
    /// Null without OpenGL.
    PaneGrid* m_grid = nullptr;
    /// Made when it is first needed.
    QWidget* m_volumePage = nullptr;
};

} // namespace apr::gui
