#pragma once

#include "gui/models/painting/colour_maps.h"

#include <QTimer>
#include <QVTKOpenGLNativeWidget.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkRenderer.h>

namespace apr::gui {

[[nodiscard]] inline std::array<double, 3> componentsOf(Colour colour) {
    return {(colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0, (colour & 0xff) / 255.0};
}

/// A VTK window that renders once for any number of changes.
class VtkWidget : public QVTKOpenGLNativeWidget {
public:
    VtkWidget() {
        // Multisampling makes software rendering five times slower.
        renderWindow()->SetMultiSamples(0);
        m_renderTimer.setSingleShot(true);
        connect(&m_renderTimer, &QTimer::timeout, this, [this] {
            if (isVisible()) {
                prepare();
                renderWindow()->Render();
            }
        });
    }

protected:
    /// Brings the scene up to date.
    virtual void prepare() = 0;

    void renderSoon() { m_renderTimer.start(0); }

    void addRenderer(vtkRenderer* renderer) {
        renderer->SetBackground(componentsOf(backdropColour).data());
        renderer->SetBackgroundAlpha(1);
        renderWindow()->AddRenderer(renderer);
    }

    void showEvent(QShowEvent* event) override {
        QVTKOpenGLNativeWidget::showEvent(event);
        renderSoon();
    }

private:
    QTimer m_renderTimer;
};

} // namespace apr::gui
