#include "engine/cuda/cuda_gpus.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/results/export_dialog.h"
#include "gui/window/convert_bar.h"
#include "tests/benchmarks/timing.h"
#include "tests/gui/support/window_driver.h"

#include <QElapsedTimer>
#include <QPushButton>
#include <QSignalSpy>
#include <QTreeWidget>
#include <fmt/format.h>

using namespace apr;
using namespace apr::test;

namespace {

/// Prints how long `work` takes, and the longest gap between the ticks of a timer meanwhile. Both include Qt,
/// VTK, the OpenGL driver and the test library's own sleep: up to 10 ms in a gap, and 40 ms in all.
void measure(const char* name, const std::function<void()>& work) {
    QElapsedTimer sinceTick;
    qint64 longest = 0;
    QTimer ticks;
    ticks.callOnTimeout([&] { longest = std::max(longest, sinceTick.restart()); });
    sinceTick.start();
    ticks.start(1);
    const double seconds = benchmark::secondsOf(work);
    fmt::print("{:<28}{:7.2f} s, longest stall {:4} ms\n", name, seconds, longest);
    std::fflush(stdout);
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

void measureDrags(WindowDriver& user) {
    user.unfold("Fine-tune");
    measure("Drag the slice", [&] { dragSlowly(user, "Slice"); });
    measure("Drag a threshold", [&] { dragSlowly(user, "Weakest edge"); });
    measure("Drag λ", [&] { dragSlowly(user, "Smoothing"); });
    measure("Drag while converting", [&] {
        user.click("Convert");
        dragSlowly(user, "Contrast floor");
        waitUntil([&] { return !user.window().queue().hasUnfinishedJobs(); });
    });
}

void measureTuning(WindowDriver& user) {
    measure("Noise per plane", [&] { user.unfold("Noise and background"); });
    user.click("Noise and background");
    measure("Error against size", [&] { user.unfold("Aim for a size"); });
    user.click("Aim for a size");
    measure("Target voxels per particle", [&] {
        user.workspace().settings.set(ParameterId::TargetRatio, 60.0F);
        user.settle();
    });
    measure("Preset: bright", [&] { user.choose("Preset", "Bright"); });
    measure("Preset: faint", [&] { user.choose("Preset", "Faint"); });
    measure("3D", [&] { user.press("Ctrl+Y"); });
}

void measureChecks(WindowDriver& user) {
    measure("Maximum projection", [&] { user.press("P"); });
    measure("Zoom into it", [&] { user.press("+"); });
    const auto draw = [&user] {
        const QRectF pane = user.pane(0)->rect();
        user.drag(user.pane(0), pane.center() - QPointF(40, 40), pane.center() + QPointF(40, 40));
    };
    user.press("P");
    user.press("L");
    measure("Draw a line", draw);
    user.press("R");
    measure("Draw a box", draw);
}

void measureResults(WindowDriver& user) {
    JobStatus done;
    measure("Convert and verify", [&] { done = user.convert(); });
    measure("Open the .apr file", [&] { user.drop({done.outcome.outputs.at(0)}); });
    measure("Its next slice", [&] { user.press("Right"); });
    measure("Its XZ plane", [&] { user.press("Y"); });
    measure("Its YZ plane", [&] { user.press("X"); });
    user.press("Z");
    measure("Verify", [&] {
        user.press("Ctrl+K");
        waitUntil([&] { return user.text("Verdict") != "Verifying…"; });
    });
    measure("Jump to a place", [&] {
        auto* places = user.find<QTreeWidget>("Places");
        places->setCurrentItem(places->topLevelItem(0));
        user.settle();
    });
    user.press("Ctrl+E");
    const QSignalSpy exported(user.window().findChild<gui::ExportDialog*>(), &gui::ExportDialog::exported);
    measure("Export", [&] {
        user.find<QPushButton>("Export")->click();
        waitUntil([&] { return !exported.empty(); });
    });
}

} // namespace

/// window_benchmark [STACK [drags|tuning|checks|results [SCREENSHOT.png]]] works the real window, and tells
/// how long each step takes and how long the window stops responding.
int main(int argc, char** argv) try {
    const auto application = startApplication(argc, argv);
    const QStringList arguments = QApplication::arguments();
    const JobFolder folder;
    const auto stack =
        arguments.size() > 1 ? gui::toPath(arguments[1]) : folder.addStack("sample.tif", {256, 512, 512});
    const std::map<QString, void (*)(WindowDriver&)> parts{{"drags", measureDrags},
                                                           {"tuning", measureTuning},
                                                           {"checks", measureChecks},
                                                           {"results", measureResults}};
    const auto part = parts.at(arguments.value(2, "drags"));

    std::optional<WindowDriver> driver;
    measure("Show the empty window", [&] { driver.emplace(cudaGpus()); });
    WindowDriver& user = *driver;
    measure("Leave it for a second", [] { QTest::qWait(1000); });
    measure("Open, to the first picture", [&] {
        user.window().opener().open(gui::toText(stack));
        waitUntil([&] { return user.workspace().pictures.picture(0) != nullptr; });
    });
    measure("Then all views and figures", [&] { user.settle(); });
    fmt::print("Previews on {}\n", user.workspace().preview.backendName().toStdString());
    user.window().convertBar().setOutput(folder / "out.apr");
    part(user);
    if (arguments.size() > 3) {
        user.picture(&user.window()).save(arguments[3]);
    }
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
