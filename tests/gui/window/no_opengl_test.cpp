#include "tests/gui/support/window_driver.h"

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

/// Runs on a display whose OpenGL is switched off.
class NoOpenGlTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void itSaysWhatToDoAndStillConverts() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif")});
        QVERIFY(user.find<QLabel>("OpenGL advice")->isVisible());
        user.press("Ctrl+Y");
        user.press("Ctrl+1");
        QCOMPARE(user.convert().outcome.particles, user.workspace().preview.counts()->total);
    }
};

int main(int argc, char** argv) {
    return runWindowTest<NoOpenGlTest>(argc, argv);
}

#include "no_opengl_test.moc"
