#pragma once

#include "gui/models/painting/colour_maps.h"

#include <QTimer>
#include <QVTKOpenGLNativeWidget.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkObjectFactory.h>
#include <vtkRenderer.h>

namespace apr::gui {

[[nodiscard]] inline std::array<double, 3> componentsOf(Colour colour) {
    return {(colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0, (colour & 0xff) / 255.0};
}

/// Under EGL, as on Wayland, Qt's context has no framebuffer of its own, so VTK would ask in vain and warn.
class EightBitRenderWindow final : public vtkGenericOpenGLRenderWindow {
public:
    // NOLINTNEXTLINE(readability-identifier-naming)
    static EightBitRenderWindow* New() { VTK_STANDARD_NEW_BODY(EightBitRenderWindow); }

    int GetColorBufferSizes(int* rgba) override {
        std::fill_n(rgba, 4, 8);
        return 32;
    }
};

/// A VTK window that renders once for any number of changes.
class VtkWidget : public QVTKOpenGLNativeWidget {
public:
    VtkWidget() : QVTKOpenGLNativeWidget(vtkNew<EightBitRenderWindow>().Get()) {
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
