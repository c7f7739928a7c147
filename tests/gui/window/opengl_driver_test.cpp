#include "gui/models/qt_text.h"
#include "tests/gui/support/window_driver.h"

#include <QFile>
#include <QRegularExpression>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

namespace {

/// "system" or "own", by where the Mesa that is loaded came from; both if the two are mixed.
QString loadedMesa() {
    QFile maps("/proc/self/maps");
    const QString text = maps.open(QFile::ReadOnly) ? maps.readAll() : "";
    QStringList origins;
    for (const auto& match : QRegularExpression("/.*/lib(GLX_mesa|EGL_mesa|gallium|gbm)").globalMatch(text)) {
        origins << (match.captured().startsWith("/usr/lib") ? "system" : "own");
    }
    origins.removeDuplicates();
    return origins.join(" and ");
}

/// Of the middle of the pane, where there are no marks and no text.
qsizetype shadesIn(const QWidget& pane) {
    QRect middle(QPoint(), pane.size() / 3);
    middle.moveCenter(pane.mapTo(pane.window(), pane.rect().center()));
    const QImage picture = pane.window()->grab(middle).toImage();
    QSet<QRgb> shades;
    for (int y = 0; y < picture.height(); ++y) {
        for (int x = 0; x < picture.width(); ++x) {
            shades << picture.pixel(x, y);
        }
    }
    return shades.size();
}

} // namespace

/// Runs on several kinds of display. The variable EXPECTED names Qt's platform and the Mesa that should draw.
class OpenGlDriverTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theRightDriverShowsTheImage() {
        const JobFolder folder;
        // Not a WindowDriver, which waits for the keyboard: Weston without a screen has none.
        MainWindow window;
        const auto* pane = window.findChild<QWidget*>("View 1");
        QVERIFY2(pane != nullptr, "The window has found no OpenGL.");
        window.show();
        window.opener().openOrBatch({toText(folder.addStack("cells.tif"))});
        waitUntil([pane] { return pane->isVisible() && shadesIn(*pane) > 20; });
        QCOMPARE(QGuiApplication::platformName() + ' ' + loadedMesa(), qEnvironmentVariable("EXPECTED"));
    }
};

int main(int argc, char** argv) {
    return runWindowTest<OpenGlDriverTest>(argc, argv);
}

#include "opengl_driver_test.moc"
