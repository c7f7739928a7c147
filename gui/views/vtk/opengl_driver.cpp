#include "gui/views/vtk/opengl_driver.h"

#include "engine/base/platform/process.h"

#include <QDir>
#include <QGuiApplication>
#include <QLibrary>
#include <QLibraryInfo>

namespace apr::gui {
namespace {

constexpr const char* driverVariable = "APR_OPENGL";

/// The Mesa that comes with the program lies first on its library path and has the same names as the
/// system's, but lacks Wayland and AMD's cards. A library that is already loaded wins over the path.
void loadSystemMesa() {
    // Debian and Ubuntu; Fedora, RHEL, SUSE and Arch.
    for (const char* path : {"/usr/lib/x86_64-linux-gnu", "/usr/lib64"}) {
        const QDir folder(path);
        // Each needs those before it.
        for (const char* pattern :
             {"libgallium-*.so", "libgbm.so.1", "libGLX_mesa.so.0", "libEGL_mesa.so.0"}) {
            for (const QString& name : folder.entryList({pattern}, QDir::Files)) {
                QLibrary(folder.filePath(name)).load();
            }
        }
    }
}

/// On a Wayland desktop, that is Xwayland.
void preferX11() {
    if (!qEnvironmentVariableIsEmpty("DISPLAY")) {
        qputenv("QT_QPA_PLATFORM", "xcb;wayland");
    }
}

/// Through EGL, which unlike GLX needs nothing of the X server, and so also works over SSH.
void useOwnMesa() {
    const QDir prefix(QLibraryInfo::path(QLibraryInfo::PrefixPath));
    qputenv("__EGL_VENDOR_LIBRARY_FILENAMES",
            QFile::encodeName(prefix.filePath("share/glvnd/egl_vendor.d/50_mesa.json")));
    qputenv("QT_XCB_GL_INTEGRATION", "xcb_egl");
    qputenv("LIBGL_ALWAYS_SOFTWARE", "1");
}

} // namespace

void selectOpenGlDriver() {
    const QByteArray driver = qgetenv(driverVariable);
    if (driver == "none") {
        qputenv("QT_XCB_GL_INTEGRATION", "none");
    } else if (driver == "software") {
        preferX11();
        useOwnMesa();
    } else if (driver == "x11") {
        preferX11();
        loadSystemMesa();
    } else {
        loadSystemMesa();
    }
}

void requireOpenGlDriver(const std::function<bool()>& works) {
    const QByteArray driver = qgetenv(driverVariable);
    const bool onWayland = QGuiApplication::platformName().startsWith("wayland");
    if (driver == "none" || (!onWayland && QGuiApplication::platformName() != "xcb")) {
        return;
    }
    const char* next = "software";
    if (driver == "software") {
        next = "none";
    } else if (onWayland && driver != "x11") {
        next = "x11";
    }
    qputenv(driverVariable, next);
    restartUnless(works);
    qputenv(driverVariable, driver);
}

} // namespace apr::gui
