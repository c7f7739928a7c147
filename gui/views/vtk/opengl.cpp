#include "gui/views/vtk/opengl.h"

#include "gui/views/vtk/opengl_driver.h"

#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLFunctions>
#include <QVTKOpenGLNativeWidget.h>

namespace apr::gui {
namespace {

/// From the extension GL_NVX_gpu_memory_info, in kilobytes.
constexpr GLenum freeMemoryQuery = 0x9049;

} // namespace

void prepareOpenGl() {
    selectOpenGlDriver();
    QSurfaceFormat::setDefaultFormat(QVTKOpenGLNativeWidget::defaultFormat());
}

Graphics probeGraphics() {
    QOffscreenSurface surface;
    surface.create();
    QOpenGLContext context;
    if (!context.create() || !context.makeCurrent(&surface) || context.isOpenGLES() ||
        context.format().version() < std::pair(3, 2)) {
        return {};
    }
    QOpenGLFunctions& gl = *context.functions();
    GLint side = 0;
    gl.glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &side);
    const QByteArray renderer(reinterpret_cast<const char*>(gl.glGetString(GL_RENDERER)));
    if (renderer.contains("llvmpipe") || renderer.contains("softpipe")) {
        return {true, {std::int64_t{4} << 20, side, 150'000}, 200, 160'000, 20'000};
    }
    std::int64_t voxels = std::int64_t{32} << 20;
    if (context.hasExtension("GL_NVX_gpu_memory_info")) {
        GLint freeKilobytes = 0;
        gl.glGetIntegerv(freeMemoryQuery, &freeKilobytes);
        // A quarter of it, in floats.
        voxels = std::clamp<std::int64_t>(std::int64_t{freeKilobytes} * 1024 / 16, 1 << 20, voxels);
    }
    return {true, {voxels, side, 3'000'000}, 1500, 8'000'000, 1'000'000};
}

} // namespace apr::gui
