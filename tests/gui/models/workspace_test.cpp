#include "engine/formats/apr/apr_file.h"
#include "engine/jobs/command_text.h"
#include "engine/jobs/verify/verify.h"
#include "tests/gui/support/gui_support.h"
#include "tests/support/fake_cards.h"
#include "tests/support/test_volumes.h"

#include <QSignalSpy>
#include <QTest>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

namespace {

void open(Workspace& workspace, const std::filesystem::path& file) {
    workspace.stack.open(file);
    settle(workspace);
}

/// The voxels of the panes' planes at which the previewed layer differs from `expected`.
int differences(const Workspace& workspace, Layer layer, const Volume& expected) {
    const std::vector<float> voxels = voxelsAsFloats(expected);
    const Box region = workspace.settings.region();
    const Shape shape = expected.shape();
    const auto slice = findSlice(workspace.preview.slices(), layer, workspace.view.orientation(0));
    const PlaneAxes axes = axesOf(slice->frame.orientation);
    int count = 0;
    Voxel at = workspace.view.position();
    for (at[axes.row] = along(region, axes.row).begin; at[axes.row] < along(region, axes.row).end;
         ++at[axes.row]) {
        const Range columns = along(region, axes.column);
        for (at[axes.column] = columns.begin; at[axes.column] < columns.end; ++at[axes.column]) {
            const int index = ((at[0] - region.z.begin) * shape.y + at[1] - region.y.begin) * shape.x +
                              at[2] - region.x.begin;
            count += slice->valueAt(at) != voxels[index];
        }
    }
    return count;
}

} // namespace

class WorkspaceTest : public QObject {
    Q_OBJECT

    JobFolder m_folder;
    std::filesystem::path m_blobs = writeBlobs(m_folder / "blobs.tif", {21, 67, 90}, 2, 2);

private Q_SLOTS:
    void initTestCase() { useTemporaryHome(); }

    void thePreviewEqualsTheFile_data() {
        QTest::addColumn<bool>("cropped");
        QTest::addColumn<bool>("quantized");
        QTest::newRow("whole") << false << false;
        QTest::newRow("cropped") << true << false;
        QTest::newRow("quantized") << false << true;
    }

    void thePreviewEqualsTheFile() {
        QFETCH(bool, cropped);
        QFETCH(bool, quantized);
        Workspace workspace;
        open(workspace, m_blobs);
        workspace.view.setLayout(Layout::Two);
        workspace.view.setChannel(1);
        workspace.view.setTime(1);
        workspace.settings.set(ParameterId::Smoothing, 1.5F);
        workspace.settings.set(ParameterId::GradientThreshold, 4.0F, 1);
        workspace.settings.set(ParameterId::Quantize, quantized ? ParameterValue(2.0F) : ParameterValue());
        workspace.settings.setRegion(cropped ? std::optional(Box{{3, 20}, {5, 60}, {11, 83}}) : std::nullopt);
        const JobStatus done =
            runAlone(workspace.settings.job(m_folder / (std::string(QTest::currentDataTag()) + ".apr")));
        QCOMPARE(done.state, JobState::Done);
        const AprFile file(done.outcome.outputs.back());

        for (const auto orientation : {Orientation::XY, Orientation::XZ, Orientation::YZ}) {
            workspace.view.setOrientation(orientation);
            const Box region = workspace.settings.region();
            const Range slices = along(region, workspace.view.sliceAxis());
            for (int slice = slices.begin; slice < slices.end;
                 slice += orientation == Orientation::XY ? 1 : 13) {
                workspace.view.setSlice(slice);
                settle(workspace);
                QCOMPARE(
                    differences(workspace, Layer::Levels, *file.volume(1, 0, ReconstructionMode::Levels)), 0);
                QCOMPARE(differences(workspace, Layer::Reconstruction, *file.volume(1, 0)), 0);
            }
        }
        QVERIFY(workspace.preview.counts()->exact);
        QCOMPARE(workspace.preview.counts()->perLevel, file.particlesPerLevel(0, 0));
    }

    void theGuardStaysAsItIsWhenThresholdsMove() {
        Workspace workspace;
        SettingsModel& settings = workspace.settings;
        open(workspace, m_blobs);
        settings.set(ParameterId::GradientThreshold, 4.0F, 1);
        QVERIFY(!settings.settings().guard);
        settings.set(ParameterId::ScaleFloor, 90.0F, 1);
        QCOMPARE(settings.guard(1), defaultGuard);
        QVERIFY(commandLineOf(settings.job("a.apr"), {}, "apr").find("--guard 5.5") != std::string::npos);
        QCOMPARE(settings.settingsToSave().guardFor(1), defaultGuard);
        settings.undo();
        QVERIFY(!settings.settings().guard);
        settings.redo();
        QCOMPARE(settings.guard(1), defaultGuard);

        settings.set(ParameterId::ScaleFloor, {}, 1);
        settings.set(ParameterId::GradientThreshold, {}, 1);
        settings.setGuarded(false);
        QVERIFY(!settings.guard() && settings.isModified());
        settings.setGuarded(true);
        QVERIFY(!settings.isModified());
        settle(workspace);
        QCOMPARE(workspace.heldSettings()->guardFor(0), defaultGuard);

        settings.set(ParameterId::TargetRatio, 500.0F);
        settle(workspace);
        QVERIFY(workspace.preview.thresholds(0)->thresholds.guard > defaultGuard);
        QCOMPARE(workspace.heldSettings()->guard, workspace.preview.thresholds(0)->thresholds.guard);

        // LibAPR's parameters have no guard, and do not get one behind the user's back.
        Settings libapr;
        libapr.thresholds.gradient = 3;
        libapr.thresholds.scaleFloor = 100;
        settings.applyPreset({"libapr", {}, libapr});
        settings.set(ParameterId::ScaleFloor, {}, 0);
        QVERIFY(!settings.guard(0) && !settings.guard(1));
    }

    void lostPlacesAreThoseThatVerificationFinds() {
        Workspace workspace;
        open(workspace, m_blobs);
        QCOMPARE(workspace.lostPlaces.channels().size(), 2);
        QVERIFY(!workspace.lostPlaces.canStep());

        const Box region{{2, 20}, {5, 60}, {11, 83}};
        workspace.settings.setRegion(region);
        workspace.settings.set(ParameterId::TargetRatio, 200.0F);
        QVERIFY(workspace.lostPlaces.isSearching());
        settle(workspace);
        const JobStatus done = runAlone(workspace.settings.job(m_folder / "lossy.apr"));
        const VerifyReport report = verifyApr(done.outcome.outputs.at(0), m_blobs);
        for (const int channel : {0, 1}) {
            const LostPlaces& lost = *workspace.lostPlaces.of(channel);
            const ChannelReport& verified = report.channels.at(channel);
            QVERIFY(lost.exact && lost.count > 0);
            QCOMPARE(lost.count, verified.error.lostPlaces.value_or(0));
            const ErrorPlace& worst = verified.places.at(0);
            QCOMPARE((Voxel{lost.worst[0].z, lost.worst[0].y, lost.worst[0].x}),
                     (Voxel{worst.z + region.z.begin, worst.y + region.y.begin, worst.x + region.x.begin}));
        }
        QCOMPARE_LT(std::abs(workspace.preview.cost()->rmsInNoise / report.channels[0].error.rmseInNoise - 1),
                    0.05);

        workspace.settings.undo();
        QVERIFY(workspace.lostPlaces.of(0) == nullptr);
    }

    void aBurstOfChangesEndsOnTheLastOne() {
        Workspace burst;
        open(burst, m_blobs);
        for (int step = 1; step <= 40; ++step) {
            burst.settings.set(step % 3 == 0 ? ParameterId::Smoothing : ParameterId::RelativeError,
                               0.01F * step);
            burst.view.setSlice(step % 21);
            QCoreApplication::processEvents();
        }
        settle(burst);
        Workspace calm;
        open(calm, m_blobs);
        calm.settings.setSettings(burst.settings.settings());
        calm.view.setSlice(burst.view.slice());
        settle(calm);
        QVERIFY(burst.preview.countsAreCurrent() && burst.preview.costIsCurrent());
        QCOMPARE(burst.preview.counts()->perLevel, calm.preview.counts()->perLevel);
        for (int pane = 0; pane < maxPanes; ++pane) {
            QVERIFY(burst.pictures.picture(pane)->rgb == calm.pictures.picture(pane)->rgb);
        }
    }

    void aStackTooLargeToHoldIsEstimated() {
        const auto file = m_folder.addStack("large.tif", {192, 384, 384});
        Workspace workspace(
            {{}, [](std::size_t) { return std::make_shared<const std::size_t>(64 << 20); }, {}});
        open(workspace, file);
        QVERIFY2(workspace.preview.counts(), workspace.preview.error().cause.c_str());
        QVERIFY(!workspace.preview.counts()->exact);
        QVERIFY(workspace.lostPlaces.of(0)->exact);
        QVERIFY(findSlice(workspace.preview.slices(), Layer::Levels, Orientation::XY)->image.provisional);
        const auto particles =
            static_cast<double>(runAlone(workspace.settings.job(m_folder / "large.apr")).outcome.particles);
        QCOMPARE_LT(std::abs(static_cast<double>(workspace.preview.counts()->total) / particles - 1), 0.1);

        workspace.settings.set(ParameterId::Guard, Settings::guardOff);
        workspace.settings.set(ParameterId::GradientThreshold, 100.0F);
        settle(workspace);
        QVERIFY(!workspace.lostPlaces.of(0)->exact && workspace.lostPlaces.canStep());
    }

    void thePictureDoesNotWaitForTheCard() {
        FakeCards cards;
        std::atomic<bool> driverReady = false;
        const auto slowCount = [&driverReady] {
            driverReady.wait(false);
            return 1;
        };
        Workspace workspace({{slowCount, cards.gpus().open}, {}, {}});
        const auto letItStart = qScopeGuard([&driverReady] {
            driverReady = true;
            driverReady.notify_all();
        });
        open(workspace, m_blobs);
        QVERIFY(workspace.pictures.picture(0));
        QCOMPARE(workspace.preview.backendName(), "CPU");
        const std::uint64_t onCpu = workspace.preview.counts()->total;

        driverReady = true;
        driverReady.notify_all();
        waitUntil([&] { return workspace.preview.backendName() != "CPU" && workspace.isIdle(); });
        QCOMPARE(workspace.preview.counts()->total, onCpu);
    }

    void aFailingCardHandsBackToTheCpu() {
        FakeCards cards;
        Workspace workspace({cards.gpus(), {}, {}});
        const QSignalSpy failures(&workspace.preview.worker(), &PreviewWorker::cardFailed);
        open(workspace, m_blobs);
        waitUntil([&] { return workspace.preview.backendName() != "CPU" && workspace.isIdle(); });
        cards.stepsUntilFailure = 3;
        workspace.settings.set(ParameterId::Smoothing, 1.0F);
        settle(workspace);
        QCOMPARE(failures.size(), 1);
        QCOMPARE(workspace.preview.backendName(), "CPU");
        QVERIFY(workspace.preview.countsAreCurrent());
    }

    void oddStacksArePainted_data() {
        QTest::addColumn<Shape>("shape");
        QTest::addColumn<double>("value");
        QTest::newRow("one voxel") << Shape{1, 1, 1} << 7.0;
        QTest::newRow("a line") << Shape{1, 1, 3000} << 0.0;
        QTest::newRow("a column of planes") << Shape{40, 1, 1} << -1e30;
        QTest::newRow("nothing but NaN") << Shape{3, 5, 4} << std::nan("");
    }

    void oddStacksArePainted() {
        QFETCH(Shape, shape);
        QFETCH(double, value);
        writeVolume(m_folder / "odd.tif",
                    makeVolume(shape, VoxelType::Float32, [value](int, int, int) { return value; }));
        Workspace workspace;
        open(workspace, m_folder / "odd.tif");
        workspace.view.setTints(ViewModel::allTints);
        for (const ContentInfo& info : contentTable()) {
            workspace.view.setContent(0, info.content);
            settle(workspace);
            QCOMPARE(workspace.preview.error().cause, "");
            QCOMPARE(workspace.pictures.picture(0)->scene.content, info.content);
            QVERIFY(!workspace.pictures.picture(0)->rgb.empty());
        }
    }
};

QTEST_GUILESS_MAIN(WorkspaceTest)
#include "workspace_test.moc"
