#include "gui/window/application.h"

#include "engine/base/version.h"
#include "gui/views/vtk/opengl.h"
#include "gui/widgets/controls/theme.h"

#include <QApplication>
#include <QProcess>
#include <QStyleHints>

#include <cstdio>

namespace apr::gui {
namespace {

constexpr const char* glIntegration = "QT_XCB_GL_INTEGRATION";

/// Qt aborts on an X display whose OpenGL is there but broken. The program then runs again without OpenGL,
/// and its window says what to do.
void restartIfOpenGlAborts() {
    const QtMessageHandler previous =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
            std::fprintf(stderr, "%s\n", qPrintable(message));
            if (type == QtFatalMsg && qgetenv(glIntegration) != "none") {
                qputenv(glIntegration, "none");
                std::_Exit(
                    QProcess::execute(QApplication::applicationFilePath(), QApplication::arguments().mid(1)));
            }
        });
    std::ignore = probeGraphics();
    qInstallMessageHandler(previous);
}

} // namespace

void setUpApplication() {
    restartIfOpenGlAborts();
    QApplication::setOrganizationName("apr-studio");
    QApplication::setApplicationName("apr-studio");
    QApplication::setApplicationVersion(QString::fromUtf8(version()));
    QApplication::setDesktopFileName("apr-studio");
    QApplication::setWindowIcon(QIcon(":/icons/apr-studio.svg"));
    applyTheme();
    QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, qApp, &applyTheme);
}

} // namespace apr::gui
