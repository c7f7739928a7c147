#include "engine/formats/apr/apr_file.h"
#include "gui/models/qt_text.h"
#include "tests/gui/support/window_driver.h"
#include "tests/support/fake_cards.h"

#include <QDockWidget>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

class ConvertingTest : public QObject {
    Q_OBJECT

    static constexpr Shape shape{24, 96, 128};

    /// Starts a job that stands still on its card.
    static void startHeldJob(WindowDriver& user, FakeCards& cards) {
        user.window().queue().setPreferences({true, BackendChoice::Cuda, {}});
        cards.hold = true;
        user.click("Convert");
        // The window hears of the start a moment after the card.
        waitUntil([&] { return cards.heldJobs > 0 && user.window().queue().summary().contains("running"); });
    }

private Q_SLOTS:
    void theFileHoldsWhatWasPreviewed() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        const QImage levelsBefore = user.picture(user.pane(3));
        const QString countBefore = user.text("Particles");

        user.dragSlider("Weakest edge", 0.5, 0.8);
        QVERIFY(user.picture(user.pane(3)) != levelsBefore);
        QCOMPARE_NE(user.text("Particles"), countBefore);
        QCOMPARE(user.text("Particles caption"), "particles, exact");
        QVERIFY(user.text("File size").startsWith("≈"));
        const QString previewed = user.text("Particles");

        const JobStatus done = user.convert();
        QCOMPARE(done.state, JobState::Done);
        QVERIFY(user.window().queueDock().isVisible());
        const AprFile file(folder / "cells.apr");
        QCOMPARE(countText(static_cast<std::int64_t>(file.particles(0, 0).particles->size())), previewed);
        QCOMPARE(user.text("File size"), bytesText(static_cast<std::int64_t>(file.facts().fileBytes)));
        QCOMPARE(user.text("Reconstruction error"), numberText(file.facts().measuredErrors[0].rmse));

        user.type("Allowed error", "0.3");
        QVERIFY(user.text("File size").startsWith("≈"));
    }

    void itAsksBeforeReplacingAFile() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        writeBytes(folder / "cells.apr", "older");
        user.answerNext("Cancel");
        user.press("Ctrl+Return");
        QTRY_VERIFY(user.asked().contains("cells.apr"));
        QVERIFY(user.window().queue().jobs().empty());
        QCOMPARE(bytesOf(folder / "cells.apr"), "older");

        user.answerNext("Replace");
        QCOMPARE(user.convert().state, JobState::Done);
        QVERIFY(!particlesIn(folder / "cells.apr").empty());
    }

    void itAsksAboutTheFileThatOneTimePointWouldReplace() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({writeBlobs(folder / "series.tif", {4, 32, 32}, 1, 3)});
        user.type("First t", "2");
        writeBytes(folder / "series.apr", "another");
        writeBytes(folder / "series_t0002.apr", "older");
        user.answerNext("Cancel");
        user.press("Ctrl+Return");
        QTRY_VERIFY(user.asked().contains("series_t0002.apr exists"));
    }

    void onlyTheJobOpensTheStackAgain() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        std::filesystem::rename(folder / "cells.tif", folder / "away.tif");
        user.window().queue().setPaused(true);
        user.click("Convert");
        QTRY_COMPARE(user.window().queue().rowCount(), 1);
        QCOMPARE(user.notice("Error"), "");
    }

    void theOutputNeverTakesTheStacksName() {
        const JobFolder folder;
        WindowDriver user;
        const auto stack = folder.addStack("cells.tif", shape);
        const QByteArray original = bytesOf(stack);
        user.drop({stack});
        user.click("Choose where to save");
        user.pickFile(stack);
        QCOMPARE(user.convert().job->output, folder / "cells.tif.apr");
        QCOMPARE(bytesOf(stack), original);
    }

    void tuningGoesOnWhileAJobWaitsAndItsOutputIsTaken() {
        const JobFolder folder;
        WindowDriver user;
        user.drop({folder.addStack("cells.tif", shape)});
        const std::uint64_t queued = user.workspace().preview.counts()->total;
        user.window().queue().setPaused(true);
        user.click("Convert");
        QTRY_COMPARE(user.window().queue().rowCount(), 1);
        user.type("Allowed error", "0.5");
        QCOMPARE_NE(user.workspace().preview.counts()->total, queued);
        user.click("Convert");
        QTRY_VERIFY(user.notice("Error").contains("already on the queue"));

        user.window().queue().setPaused(false);
        waitUntil([&] { return !user.window().queue().hasUnfinishedJobs(); });
        QCOMPARE(user.window().queue().rowCount(), 1);
        QCOMPARE(user.window().queue().jobs()[0].outcome.particles, queued);
    }

    void quittingInTheMiddleOfAJobAsksAndLosesNothing() {
        const JobFolder folder;
        const JobFolder state;
        FakeCards cards;
        {
            WindowDriver user(cards.gpus(), false, state / "queue.json");
            user.drop({folder.addStack("cells.tif", shape)});
            startHeldJob(user, cards);
            user.answerNext("Cancel");
            QVERIFY(!user.window().close());
            QVERIFY(user.asked().contains("1 running"));
            user.answerNext("Quit");
            QVERIFY(user.window().close());
        }
        QCOMPARE(folder.names(), QStringList{"cells.tif"});

        cards.hold = false;
        WindowDriver later(cards.gpus(), true, state / "queue.json");
        QVERIFY(later.window().queueDock().isVisible());
        later.window().queue().setPaused(false);
        waitUntil([&] { return !later.window().queue().hasUnfinishedJobs(); });
        QVERIFY(!particlesIn(folder / "cells.apr").empty());
    }
};

int main(int argc, char** argv) {
    return runWindowTest<ConvertingTest>(argc, argv);
}

#include "converting_test.moc"
