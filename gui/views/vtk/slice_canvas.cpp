#include "gui/views/vtk/canvases.h"

#include "gui/models/painting/picture_model.h"
#include "gui/views/vtk/vtk_widget.h"

#include <vtkCamera.h>
#include <vtkImageActor.h>
#include <vtkImageData.h>
#include <vtkImageMapper3D.h>
#include <vtkPointData.h>
#include <vtkUnsignedCharArray.h>

namespace apr::gui {
namespace {

constexpr std::chrono::milliseconds warmUpDelay{100};

/// A picture in its viewport. World coordinates are the pane's pixels, with y downwards.
class PaneRenderer {
public:
    PaneRenderer() {
        m_actor->SetInputData(m_image);
        m_actor->InterpolateOff();
        m_actor->ForceOpaqueOn();
        m_actor->GetMapper()->BorderOn();
        // A blank picture for warmUp(). Its sides are 3, since software OpenGL would compile other shaders
        // for powers of two.
        load(std::make_shared<const Picture>(PaneScene(), QRect(0, 0, 3, 3), std::vector<std::uint8_t>(27)));
        m_renderer->AddActor(m_actor);
        m_renderer->GetActiveCamera()->ParallelProjectionOn();
        m_renderer->GetActiveCamera()->SetViewUp(0, -1, 0);
    }

    [[nodiscard]] vtkRenderer* renderer() const { return m_renderer; }

    void present(const std::shared_ptr<const Picture>& picture, const PaneGeometry& geometry) {
        const bool shown = picture && !picture->pixels.isEmpty() &&
                           picture->scene.geometry.orientation == geometry.orientation;
        m_actor->SetVisibility(shown);
        if (!shown) {
            return;
        }
        if (picture != m_picture) {
            load(picture);
        }
        // A picture that was painted for an earlier zoom or pan moves along until the new one is in.
        const PaneGeometry& painted = picture->scene.geometry;
        const QPointF firstPixel =
            geometry.toScreen(painted.toPlane(picture->pixels.topLeft() + QPointF(0.5, 0.5)));
        m_actor->SetPosition(firstPixel.x(), firstPixel.y(), 0);
        m_actor->SetScale(geometry.pixelsPerColumn / painted.pixelsPerColumn,
                          geometry.pixelsPerRow / painted.pixelsPerRow, 1);

        const QSizeF half = QSizeF(geometry.screen) / 2;
        vtkCamera* camera = m_renderer->GetActiveCamera();
        camera->SetPosition(half.width(), half.height(), -1);
        camera->SetFocalPoint(half.width(), half.height(), 0);
        camera->SetParallelScale(half.height());
        camera->SetClippingRange(0.5, 1.5);
    }

private:
    void load(const std::shared_ptr<const Picture>& picture) {
        const vtkNew<vtkUnsignedCharArray> colours;
        colours->SetNumberOfComponents(3);
        // VTK only reads them, and m_picture keeps them alive.
        colours->SetArray(const_cast<std::uint8_t*>(picture->rgb.data()), std::ssize(picture->rgb), 1);
        m_image->SetDimensions(picture->pixels.width(), picture->pixels.height(), 1);
        m_image->GetPointData()->SetScalars(colours);
        m_picture = picture;
    }

    std::shared_ptr<const Picture> m_picture;
    vtkNew<vtkImageData> m_image;
    vtkNew<vtkImageActor> m_actor;
    vtkNew<vtkRenderer> m_renderer;
};

class SliceCanvas final : public VtkWidget {
public:
    SliceCanvas(const ViewModel& view, const PictureModel& pictures, std::function<QRect(int)> areaOf)
        : m_view(view), m_pictures(pictures), m_areaOf(std::move(areaOf)) {
        for (const PaneRenderer& pane : m_panes) {
            addRenderer(pane.renderer());
        }
        interactor()->SetInteractorStyle(nullptr);
        setFocusPolicy(Qt::NoFocus);
        connect(&view, &ViewModel::changed, this, &SliceCanvas::followGeometry);
        connect(&pictures, &PictureModel::pictureChanged, this, &SliceCanvas::renderSoon);
        QTimer::singleShot(warmUpDelay, this, &SliceCanvas::warmUp);
    }

private:
    /// Draws the panes' first, blank pictures out of sight, so that the driver compiles its shaders while the
    /// user reads the empty window and not when a stack opens.
    void warmUp() {
        if (!isValid() && window()->isVisible()) {
            grabFramebuffer();
        }
    }

    void followGeometry() {
        if (std::exchange(m_geometry, m_view.geometry(0)) != m_view.geometry(0) || !m_pictures.picture(0)) {
            renderSoon();
        }
    }

    void prepare() override {
        const QSizeF whole = size();
        for (int pane = 0; pane < maxPanes; ++pane) {
            vtkRenderer* renderer = m_panes[pane].renderer();
            renderer->SetDraw(pane < m_view.paneCount());
            const QRectF area = m_areaOf(pane);
            renderer->SetViewport(area.left() / whole.width(), 1 - area.bottom() / whole.height(),
                                  area.right() / whole.width(), 1 - area.top() / whole.height());
            m_panes[pane].present(m_pictures.picture(pane), m_view.geometry(pane));
        }
    }

    const ViewModel& m_view;
    const PictureModel& m_pictures;
    std::function<QRect(int)> m_areaOf;
    PaneGeometry m_geometry;
    std::array<PaneRenderer, maxPanes> m_panes;
};

} // namespace

QWidget* makeSliceCanvas(const ViewModel& view, const PictureModel& pictures,
                         std::function<QRect(int)> areaOf) {
    return new SliceCanvas(view, pictures, std::move(areaOf));
}

} // namespace apr::gui
