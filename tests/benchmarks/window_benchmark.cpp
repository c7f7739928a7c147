#include "engine/cuda/cuda_gpus.h"
#include "gui/models/qt_text.h"
#include "gui/window/convert_bar.h"
#include "tests/gui/support/window_driver.h"

#include <QElapsedTimer>
#include <fmt/format.h>

using namespace apr;
using namespace apr::test;

namespace {

/// Prints the longest gap between the ticks of a timer during `work`. It includes what Qt, VTK and the OpenGL
/// driver take, and up to 10 ms of the test library's own sleep.
void measure(const char* name, const std::function<void()>& work) {
    QElapsedTimer sinceTick;
    qint64 longest = 0;
    QTimer ticks;
    ticks.callOnTimeout([&] { longest = std::max(longest, sinceTick.restart()); });
    sinceTick.start();
    ticks.start(1);
    work();
    fmt::print("{:<28}{:6} ms\n", name, longest);
}

void dragSlowly(WindowDriver& user, const QString& name) {
    auto* slider = user.find<QWidget>(name);
    const QPoint middle = slider->mapTo(&user.window(), slider->rect().center());
    QWindow* window = user.window().windowHandle();
    QTest::mousePress(window, Qt::LeftButton, {}, middle);
    for (int step = 0; step < 40; ++step) {
        QTest::mouseMove(window, middle + QPoint(step, 0), 16);
    }
    QTest::mouseRelease(window, Qt::LeftButton, {}, middle);
    user.settle();
}

} // namespace

/// window_benchmark [STACK [SCREENSHOT.png]] works the real window, and tells how long it stops responding.
int main(int argc, char** argv) try {
    const auto application = startApplication(argc, argv);
    const QStringList arguments = QApplication::arguments();
    const JobFolder folder;
    const auto stack =
        arguments.size() > 1 ? gui::toPath(arguments[1]) : folder.addStack("sample.tif", {256, 512, 512});
    WindowDriver user(cudaGpus());
    measure("Open", [&] { user.drop({stack}); });
    measure("Drag the slice", [&] { dragSlowly(user, "Slice"); });
    measure("Drag a threshold", [&] { dragSlowly(user, "Weakest edge"); });
    measure("Drag λ", [&] { dragSlowly(user, "Smoothing"); });
    user.window().convertBar().setOutput(folder / "out.apr");
    measure("Drag while converting", [&] {
        user.click("Convert");
        dragSlowly(user, "Contrast floor");
        waitUntil([&] { return !user.window().queue().hasUnfinishedJobs(); });
    });
    fmt::print("Previews on {}, conversion on {}\n", user.workspace().preview.backendName().toStdString(),
               user.window().queue().jobs().at(0).outcome.backend);
    if (arguments.size() > 2) {
        user.picture(&user.window()).save(arguments[2]);
    }
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
