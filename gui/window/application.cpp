#include "gui/window/application.h"

#include "engine/base/version.h"
#include "gui/views/vtk/opengl.h"
#include "gui/views/vtk/opengl_driver.h"
#include "gui/widgets/controls/theme.h"

#include <QApplication>
#include <QStyleHints>

namespace apr::gui {

void setUpApplication() {
    requireOpenGlDriver([] { return probeGraphics().usable; });
    QApplication::setOrganizationName("apr-studio");
    QApplication::setApplicationName("apr-studio");
    QApplication::setApplicationVersion(QString::fromUtf8(version()));
    QApplication::setDesktopFileName("apr-studio");
    QApplication::setWindowIcon(QIcon(":/icons/apr-studio.svg"));
    applyTheme();
    QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, qApp, &applyTheme);
}

} // namespace apr::gui
