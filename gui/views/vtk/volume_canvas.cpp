#include "gui/views/vtk/canvases.h"

#include "gui/views/vtk/opengl.h"
#include "gui/views/vtk/vtk_widget.h"

#include <QKeyEvent>
#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkFloatArray.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkOutlineSource.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPointData.h>
#include <vtkPointGaussianMapper.h>
#include <vtkPolyData.h>
#include <vtkProperty.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

namespace apr::gui {
namespace {

/// World coordinates are voxel widths along x, y and z.
class VolumeCanvas final : public VtkWidget {
public:
    explicit VolumeCanvas(const VolumeModels& models) : m_models(models), m_graphics(probeGraphics()) {
        m_volumeMapper->SetInputData(m_voxels);
        m_volumeMapper->AutoAdjustSampleDistancesOff();
        m_volume->SetMapper(m_volumeMapper);
        m_volume->GetProperty()->SetColor(m_colours);
        m_volume->GetProperty()->SetScalarOpacity(m_opacity);
        m_volume->GetProperty()->SetInterpolationTypeToLinear();
        m_pointMapper->SetInputData(m_points);
        m_pointMapper->SetScaleFactor(0);
        m_pointMapper->EmissiveOff();
        m_pointMapper->SetLookupTable(m_colours);
        m_pointActor->SetMapper(m_pointMapper);
        m_pointActor->GetProperty()->SetPointSize(2 * static_cast<float>(devicePixelRatio()));
        const vtkNew<vtkPolyDataMapper> frameMapper;
        frameMapper->SetInputConnection(m_frame->GetOutputPort());
        const vtkNew<vtkActor> frame;
        frame->SetMapper(frameMapper);
        frame->GetProperty()->SetColor(0.3, 0.33, 0.38);
        frame->GetProperty()->LightingOff();
        m_renderer->AddVolume(m_volume);
        m_renderer->AddActor(m_pointActor);

        m_volume->VisibilityOff();
        addRenderer(m_renderer);
        // In the volume's own layer, the frame would cut the rays short.
        const vtkNew<vtkRenderer> overlay;
        overlay->AddActor(frame);
        overlay->SetLayer(1);
        overlay->SetActiveCamera(m_renderer->GetActiveCamera());
        renderWindow()->SetNumberOfLayers(2);
        renderWindow()->AddRenderer(overlay);
        // VTK's own style binds letters and digits to things that make no sense here.
        interactor()->SetInteractorStyle(nullptr);

        connect(&models.volume, &VolumeModel::changed, this, &VolumeCanvas::renderSoon);
        connect(&models.display, &DisplayModel::changed, this, &VolumeCanvas::renderSoon);
        connect(&models.stack, &StackModel::descriptionChanged, this, &VolumeCanvas::renderSoon);
        models.volume.setLimits(m_graphics.limits);
    }

private:
    void prepare() override {
        const std::shared_ptr<const VolumeScene>& scene = m_models.volume.scene();
        m_volume->SetVisibility(scene && !scene->volume.values.empty());
        m_pointActor->SetVisibility(scene && !scene->pointValues.empty());
        if (!scene) {
            return;
        }
        if (scene != m_scene) {
            load(scene);
        }
        const double y = m_models.view.aspect(1);
        const double z = m_models.view.aspect(0);
        const Shape step = scene->volume.step;
        m_voxels->SetSpacing(step.x, step.y * y, step.z * z);
        m_voxels->SetOrigin((step.x - 1) / 2.0, (step.y - 1) * y / 2, (step.z - 1) * z / 2);
        m_pointActor->SetScale(1, y, z);
        m_frame->SetBounds(-0.5, scene->shape.x - 0.5, -y / 2, (scene->shape.y - 0.5) * y, -z / 2,
                           (scene->shape.z - 0.5) * z);
        setColours(*scene);
        setRayCasting(*scene);
        aimCamera();
    }

    void load(const std::shared_ptr<const VolumeScene>& scene) {
        // VTK only reads these arrays, and m_scene keeps them alive.
        const auto wrap = [](const std::vector<float>& values, int components) {
            auto array = vtkSmartPointer<vtkFloatArray>::New();
            array->SetNumberOfComponents(components);
            array->SetArray(const_cast<float*>(values.data()), std::ssize(values), 1);
            return array;
        };
        m_voxels->SetDimensions(scene->volume.shape.x, scene->volume.shape.y, scene->volume.shape.z);
        m_voxels->GetPointData()->SetScalars(wrap(scene->volume.values, 1));
        const vtkNew<vtkPoints> positions;
        positions->SetData(wrap(scene->positions, 3));
        m_points->SetPoints(positions);
        m_points->GetPointData()->SetScalars(wrap(scene->pointValues, 1));
        m_scene = scene;
    }

    void setColours(const VolumeScene& scene) {
        const ColourRamp ramp = m_models.display.ramp(scene.channel);
        if (std::exchange(m_coloured, {ramp, scene.content}) == std::pair(ramp, scene.content) &&
            m_colours->GetSize() > 0) {
            return;
        }
        const auto addColour = [this](double value, Colour colour) {
            const auto [red, green, blue] = componentsOf(colour);
            m_colours->AddRGBPoint(value, red, green, blue);
        };
        m_colours->RemoveAllPoints();
        if (scene.content == VolumeContent::ParticlesByLevel) {
            for (int exponent = 0; exponent <= largestCellExponent; ++exponent) {
                addColour(exponent, cellColour(exponent));
            }
        } else {
            const std::array<Colour, 256> colours = ramp.colours();
            for (int index = 0; index < 256; index += 15) {
                addColour(std::lerp(ramp.low, ramp.high, index / 255.0), colours[index]);
            }
        }
    }

    void setRayCasting(const VolumeScene& scene) {
        const ColourRamp ramp = m_models.display.ramp(scene.channel);
        const bool brightest = m_models.volume.showsMaximum();
        m_volumeMapper->SetBlendMode(brightest ? vtkVolumeMapper::MAXIMUM_INTENSITY_BLEND
                                               : vtkVolumeMapper::COMPOSITE_BLEND);
        m_opacity->RemoveAllPoints();
        m_opacity->AddPoint(std::lerp(ramp.low, ramp.high, brightest ? 0 : 0.05), brightest ? 1 : 0);
        m_opacity->AddPoint(ramp.high, brightest ? 1 : 0.5);
        const double finest =
            std::min({m_voxels->GetSpacing()[0], m_voxels->GetSpacing()[1], m_voxels->GetSpacing()[2]});
        const double sample = std::max(finest, m_voxels->GetLength() / m_graphics.samplesPerRay);
        m_volumeMapper->SetSampleDistance(static_cast<float>(sample));
        m_volume->GetProperty()->SetScalarOpacityUnitDistance(sample);
        const double pixels = width() * height() * devicePixelRatio() * devicePixelRatio();
        const double rays = m_dragging ? m_graphics.raysWhileTurning : m_graphics.rays;
        m_volumeMapper->SetImageSampleDistance(static_cast<float>(std::max(1.0, std::sqrt(pixels / rays))));
    }

    void aimCamera() {
        const VolumeCamera& wanted = m_models.volume.camera();
        vtkCamera* camera = m_renderer->GetActiveCamera();
        camera->SetPosition(0, 0, -1);
        camera->SetFocalPoint(0, 0, 0);
        camera->SetViewUp(0, -1, 0);
        camera->Azimuth(wanted.azimuth);
        camera->Elevation(wanted.elevation);
        camera->OrthogonalizeViewUp();
        camera->SetViewAngle(30);
        m_renderer->ResetCamera(m_frame->GetBounds());
        camera->Zoom(wanted.zoom);
        camera->SetWindowCenter(-wanted.shift.x(), wanted.shift.y());
    }

    void mousePressEvent(QMouseEvent* event) override { m_pointer = event->position(); }

    void mouseMoveEvent(QMouseEvent* event) override {
        const QPointF moved = event->position() - std::exchange(m_pointer, event->position());
        m_dragging = event->buttons() != Qt::NoButton;
        if (event->buttons() == Qt::LeftButton) {
            m_models.volume.turn(-0.4 * moved.x(), 0.4 * moved.y());
        } else if (m_dragging) {
            m_models.volume.shift({2 * moved.x() / width(), 2 * moved.y() / height()});
        }
    }

    void mouseReleaseEvent(QMouseEvent*) override {
        m_dragging = false;
        renderSoon();
    }

    void wheelEvent(QWheelEvent* event) override {
        m_models.volume.zoomBy(std::pow(1.2, event->angleDelta().y() / 120.0));
    }

    void keyPressEvent(QKeyEvent* event) override {
        const auto degrees = [event](Qt::Key more, Qt::Key less) {
            return 10 * ((event->key() == more) - (event->key() == less));
        };
        m_models.volume.turn(degrees(Qt::Key_Left, Qt::Key_Right), degrees(Qt::Key_Down, Qt::Key_Up));
    }

    void resizeEvent(QResizeEvent* event) override {
        VtkWidget::resizeEvent(event);
        renderSoon();
    }

    VolumeModels m_models;
    Graphics m_graphics;
    std::shared_ptr<const VolumeScene> m_scene;
    std::pair<ColourRamp, VolumeContent> m_coloured;
    QPointF m_pointer;
    bool m_dragging = false;
    vtkNew<vtkRenderer> m_renderer;
    vtkNew<vtkColorTransferFunction> m_colours;
    vtkNew<vtkPiecewiseFunction> m_opacity;
    vtkNew<vtkImageData> m_voxels;
    vtkNew<vtkGPUVolumeRayCastMapper> m_volumeMapper;
    vtkNew<vtkVolume> m_volume;
    vtkNew<vtkPolyData> m_points;
    vtkNew<vtkPointGaussianMapper> m_pointMapper;
    vtkNew<vtkActor> m_pointActor;
    vtkNew<vtkOutlineSource> m_frame;
};

} // namespace

QWidget* makeVolumeCanvas(const VolumeModels& models) {
    return new VolumeCanvas(models);
}

} // namespace apr::gui
