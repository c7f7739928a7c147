#include "engine/formats/apr/apr_file.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/line_plot.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/panels/parameter_row.h"
#include "tests/gui/support/window_driver.h"
#include "tests/support/test_volumes.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSlider>
#include <QTableWidget>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

class TuningTest : public QObject {
    Q_OBJECT

    static constexpr Shape shape{40, 128, 128};
    JobFolder m_folder;
    std::filesystem::path m_cells = m_folder.addStack("cells.tif", shape);

    static std::uint64_t particles(WindowDriver& user) { return user.workspace().preview.counts()->total; }

    /// The pixels in the colour of lost places.
    static int markedPixels(const QImage& picture) {
        int count = 0;
        for (int y = 0; y < picture.height(); ++y) {
            for (int x = 0; x < picture.width(); ++x) {
                count += picture.pixelColor(x, y) == QColor(255, 96, 48);
            }
        }
        return count;
    }

private Q_SLOTS:
    void everyToolTipNamesItsOption() {
        for (const Parameter& entry : parameterTable()) {
            QVERIFY(parameterToolTip(entry.id).contains(QString::fromUtf8(entry.option)));
        }
    }

    void everySliderChangesThePreviewAndResets_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"Allowed error", "Smoothing", "Weakest edge", "Contrast floor",
                                 "Background level", "Contrast cut-off", "Contrast window"}) {
            QTest::newRow(name) << name;
        }
    }

    void everySliderChangesThePreviewAndResets() {
        QFETCH(QString, name);
        WindowDriver user;
        user.drop({m_cells});
        user.unfold("Expert settings");
        user.type("Allowed error", "0.02");
        const Settings before = user.workspace().settings.settings();
        const std::uint64_t count = particles(user);
        user.dragSlider(name, 0.4, 0.9);
        QCOMPARE_NE(particles(user), count);
        QVERIFY(user.find<NumberBox>(name)->value());

        user.press("Ctrl+Z");
        QVERIFY(user.workspace().settings.settings() == before);
        QCOMPARE(particles(user), count);
        user.press("Ctrl+Shift+Z");
        QCOMPARE_NE(particles(user), count);
        user.click("Reset " + name);
        user.type("Allowed error", "0.02");
        QVERIFY(user.workspace().settings.settings() == before);
    }

    void theGuardIsSwitchedOnlyByItsOwnControl() {
        WindowDriver user;
        user.drop({m_cells});
        const auto* on = user.find<QCheckBox>("Guard");
        const auto* k = user.find<NumberBox>("Guard");
        QCOMPARE(user.text("Unit of Weakest edge"), "follows noise");
        user.type("Weakest edge", "60");
        user.type("Contrast floor", "5000");
        QCOMPARE(user.text("Unit of Weakest edge"), "counts/voxel");
        QVERIFY(on->isChecked() && !k->value() && k->placeholderText() == "auto 5.5");
        const std::uint64_t guarded = particles(user);

        user.type("Guard", "12");
        QCOMPARE_LT(particles(user), guarded);
        user.click("Guard");
        QVERIFY(!on->isChecked() && !k->isEnabled());
        user.click("Reset Contrast floor");
        QVERIFY(!on->isChecked());
        user.press("Ctrl+Z");
        user.press("Ctrl+Z");
        QVERIFY(on->isChecked() && k->value() == 12);
        user.click("Reset Guard");
        QCOMPARE(particles(user), guarded);
    }

    void presetsOfTheGuardAloneDisableWhatDoesNothing() {
        WindowDriver user;
        user.drop({writeBlobs(m_folder / "floats.tif", {16, 64, 64}, 1, 1, VoxelType::Float32)});
        const auto isEnabled = [&user](const char* name) { return user.find<NumberBox>(name)->isEnabled(); };
        QVERIFY(isEnabled("Quantize values"));
        for (const char* preset : {"Compact", "Lossless"}) {
            user.choose("Preset", preset);
            QCOMPARE(user.find<QComboBox>("Preset")->currentText(), preset);
            QVERIFY(user.find<QCheckBox>("Guard")->isChecked() &&
                    !user.find<QCheckBox>("Guard")->isEnabled());
            QVERIFY(!isEnabled("Allowed error") && !isEnabled("Weakest edge") &&
                    !isEnabled("Contrast window"));
            QVERIFY(isEnabled("Guard") && isEnabled("Background level") && isEnabled("Quantize values"));
            QCOMPARE(user.text("Lost places"), "Nothing above the noise is lost");
        }
        QVERIFY(!isEnabled("Target voxels per particle"));
        QCOMPARE(user.workspace().preview.cost()->rmsError, 0);
        user.choose("Preset", "Faint");
        QVERIFY(isEnabled("Weakest edge") && isEnabled("Target voxels per particle"));
    }

    void lostPlacesAreCountedMarkedAndVisited() {
        WindowDriver user;
        user.drop({writeSpots(m_folder / "spots.tif")});
        ViewModel& view = user.workspace().view;
        QCOMPARE(user.text("Lost places"), "Nothing above the noise is lost");
        QVERIFY(!user.find<QAction>("Next lost place")->isEnabled());

        user.click("Guard");
        QVERIFY2(user.text("Lost places").startsWith("3 lost places, at worst"),
                 qPrintable(user.text("Lost places")));
        QVERIFY(user.text("Lost places").endsWith("too dark"));
        view.setPosition(spots[1]);
        for (const char* key : {"X", "Y", "Z"}) {
            user.press(key);
            QCOMPARE_GT(markedPixels(user.picture(user.pane(0))), 20);
        }
        user.press("M");
        QCOMPARE(markedPixels(user.picture(user.pane(0))), 0);
        user.press("M");

        for (const Voxel& spot : spots) {
            user.press("N");
            QCOMPARE(view.position(), spot);
        }
        QVERIFY(user.text("Lost place in view").startsWith("In view: 3 of 3"));
        user.press("B");
        QCOMPARE(view.position(), spots[1]);
        QCOMPARE(view.content(1), Content::Reconstruction);
        for (const char* layout : {"Ctrl+1", "Ctrl+Shift+H"}) {
            user.press(layout);
            user.press("N");
            QVERIFY(user.showsClearly(0, view.position()));
        }

        user.click("Guard");
        user.press("F");
        view.setPosition(spots[1]);
        user.settle();
        QCOMPARE(markedPixels(user.picture(user.pane(0))), 0);
    }

    void aChannelThatDoesNotSteerIsNotOverlooked() {
        WindowDriver user;
        user.drop({writeSpots(m_folder / "two.tif", 2)});
        QCOMPARE(user.text("Lost places of other channels"), "");
        user.find<QTableWidget>("Channels")->item(1, 1)->setCheckState(Qt::Unchecked);
        user.settle();
        QCOMPARE(user.text("Lost places"), "dye <0> & µ: Nothing above the noise is lost");
        QCOMPARE(user.text("Lost places of other channels"),
                 "dye <1> & µ, with Keep detail off: 3 lost places");
        user.click("Show the next lost place");
        QCOMPARE(user.workspace().view.channel(), 1);
        QCOMPARE(user.workspace().view.position(), spots[0]);
    }

    void eachChannelKeepsItsSettingsInAPreset() {
        WindowDriver user;
        const SettingsModel& settings = user.workspace().settings;
        const auto another = writeBlobs(m_folder / "another.tif", {8, 40, 40}, 2);
        user.drop({writeSpots(m_folder / "pair.tif", 2)});
        user.press("C");
        user.type("Weakest edge", "25");
        user.type("Contrast floor", "300");
        user.find<QTableWidget>("Channels")->item(0, 1)->setCheckState(Qt::Unchecked);
        const Settings tuned = settings.settings();
        user.press("Ctrl+S");
        user.pickFile(m_folder / "pair.json");
        QTRY_COMPARE(user.find<QComboBox>("Preset")->currentText(), "pair.json");
        QVERIFY(loadPreset((m_folder / "pair.json").string()) == tuned);
        QVERIFY(tuned.guardFor(1) && !tuned.steers(0));

        user.drop({m_cells});
        QVERIFY(user.text("Preset warning").contains("made for 2 or more channels, and the stack has 1"));
        QVERIFY(user.find<QLabel>("Preset warning")->isVisible());
        QCOMPARE(user.notice("Error"), "");
        QCOMPARE(user.find<QComboBox>("Preset")->currentText(), "pair.json");

        user.drop({another});
        QVERIFY(settings.settings() == tuned);
        QVERIFY(!user.find<QLabel>("Preset warning")->isVisible());
    }

    void thePreviewFollowsWhileTheSliderIsHeld() {
        WindowDriver user;
        user.drop({m_cells});
        auto* slider = user.find<QSlider>("Weakest edge");
        const QString before = user.text("Particles");
        QTest::mousePress(slider, Qt::LeftButton, {}, {slider->width() - 30, 5});
        user.settle();
        QCOMPARE_NE(user.text("Particles"), before);
        QTest::mouseRelease(slider, Qt::LeftButton);
    }

    void automaticValuesAreShownAndBadTextIsIgnored() {
        WindowDriver user;
        user.drop({m_cells});
        const float automatic = user.workspace().preview.thresholds(0)->automatic.gradient;
        auto* box = user.find<NumberBox>("Weakest edge");
        QCOMPARE(box->placeholderText(), "auto " + numberText(automatic));
        user.type("Weakest edge", "7.5");
        user.type("Weakest edge", "nan");
        QCOMPARE(box->text(), "7.5");
        QCOMPARE(user.workspace().preview.thresholds(0)->thresholds.gradient, 7.5F);
        user.type("Weakest edge", "");
        QCOMPARE(user.workspace().preview.thresholds(0)->thresholds.gradient, automatic);
        user.type("Smoothing", "1e9");
        QCOMPARE(user.find<NumberBox>("Smoothing")->text(), "100");
    }

    void aSmallAutomaticValueIsNotCutShort() {
        writeVolume(m_folder / "faint.tif", makeVolume(shape, VoxelType::Float32, [](int z, int y, int x) {
                        return 1e-6 * ((z * 7 + y * y * 13 + x * x * 29) % 31);
                    }));
        WindowDriver user;
        user.drop({m_folder / "faint.tif"});
        const auto* box = user.find<NumberBox>("Weakest edge");
        QCOMPARE(box->placeholderText(),
                 numberText(user.workspace().preview.thresholds(0)->automatic.gradient));
        QVERIFY(box->hasRoomFor(box->placeholderText()));
    }

    void aRatioNearOneIsPointedOut() {
        WindowDriver user;
        user.drop({m_cells});
        QVERIFY(!user.find<QLabel>("Payoff warning")->isVisible());
        user.type("Smoothing", "0");
        user.type("Allowed error", "0.01");
        user.type("Contrast floor", "1");
        QVERIFY(user.find<QLabel>("Payoff warning")->isVisible());
    }

    void theChannelThatCostsTheParticlesIsNamed() {
        WindowDriver user;
        user.drop({writeSpots(m_folder / "noisy.tif", 2)});
        user.press("C");
        user.type("Weakest edge", "0.01");
        user.type("Contrast floor", "1");
        user.press("C");
        const QString advice = user.text("Payoff warning");
        QVERIFY2(advice.contains("The cause is dye <1> & µ") && !advice.contains("Weakest edge"),
                 qPrintable(advice));
        user.find<QTableWidget>("Channels")->item(1, 1)->setCheckState(Qt::Unchecked);
        user.settle();
        QVERIFY(!user.text("Payoff warning").contains("Little is saved"));
    }

    void aSizeCanBeTypedOrPicked() {
        WindowDriver user;
        user.drop({m_cells});
        user.unfold("Aim for a size");
        user.type("Target voxels per particle", "60");
        QCOMPARE_LT(std::abs(user.workspace().preview.counts()->voxelsPerParticle / 60 - 1), 0.05);

        auto* plot = user.find<LinePlot>("Error against file size");
        QVERIFY(plot->curve().marker);
        const TradeOff picked = user.workspace().curves.tradeOffs().at(2);
        const QPointF point = plot->toScreen(plot->curve().points[2]);
        user.drag(plot, point, point);
        QVERIFY(!user.workspace().settings.settings().targetRatio);
        QCOMPARE_LT(
            std::abs(user.workspace().preview.counts()->voxelsPerParticle / picked.voxelsPerParticle - 1),
            0.05);
    }

    void quantizingShowsInThePreview() {
        WindowDriver user;
        user.drop({m_cells});
        user.press("1");
        const QImage exact = user.picture(user.pane(0));
        const std::uint64_t bytes = user.workspace().preview.cost()->fileBytes;
        user.unfold("Expert settings");
        user.type("Quantize values", "4");
        QVERIFY(user.picture(user.pane(0)) != exact);
        QCOMPARE_LT(user.workspace().preview.cost()->fileBytes, bytes);
    }

    void theNoiseIsShownPlaneByPlane() {
        WindowDriver user;
        user.drop({m_cells});
        user.unfold("Noise and background");
        QVERIFY(user.text("Noise estimate")
                    .contains(numberText(user.workspace().preview.thresholds(0)->estimate.noise)));
        const NoiseCurve noise = user.workspace().preview.thresholds(0)->estimate.curve;
        const QList<QPointF> curve = user.find<LinePlot>("Noise against brightness")->curve().points;
        QCOMPARE(curve.front(), QPointF(noise.background, noise.dark));
        QCOMPARE(curve.back().y(), noise.at(noise.top));

        auto* plot = user.find<LinePlot>("Noise per plane");
        QCOMPARE(plot->curve().points.size(), shape.z);
        const QPointF point = plot->toScreen(plot->curve().points[7]);
        user.drag(plot, point, point);
        QCOMPARE(user.workspace().view.slice(), 7);
    }

    void presetsAreChosenSavedAndLoaded() {
        WindowDriver user;
        user.drop({m_cells});
        const std::uint64_t faint = particles(user);
        user.choose("Preset", "Bright");
        QCOMPARE_LT(particles(user), faint);
        user.type("Smoothing", "8");
        const auto* presets = user.find<QComboBox>("Preset");
        QCOMPARE(presets->currentText(), "Bright, modified");
        const Settings mine = user.workspace().settings.settings();

        user.press("Ctrl+S");
        user.pickFile(m_folder / "mine.json");
        QTRY_COMPARE(presets->currentText(), "mine.json");
        QVERIFY(loadPreset((m_folder / "mine.json").string()) == mine);
        user.choose("Preset", "Faint");
        QCOMPARE(particles(user), faint);
        user.choose("Preset", "mine.json");
        QTRY_VERIFY(user.workspace().settings.settings() == mine);

        writeBytes(m_folder / "bad.json", R"({"smoothnig": 3})");
        user.answerNext("OK");
        user.press("Ctrl+L");
        user.pickFile(m_folder / "bad.json");
        QTRY_VERIFY(user.asked().contains("smoothnig"));
    }

    void aMaskDropsDetailAndAWrongOneIsNamed() {
        WindowDriver user;
        user.drop({m_cells});
        const std::uint64_t all = particles(user);
        writeVolume(m_folder / "mask.tif",
                    makeVolume(shape, VoxelType::UInt8, [](int, int, int x) { return x < 40; }));
        user.click("Mask…");
        user.pickFile(m_folder / "mask.tif");
        QCOMPARE_LT(particles(user), all * 3 / 4);
        user.click("Mask…");
        user.pickFile(m_folder.addStack("other shape.tif"));
        QVERIFY(user.notice("Error").contains("other shape.tif"));
        user.click("Remove the mask");
        QCOMPARE(user.notice("Error"), "");
        QCOMPARE(particles(user), all);
    }

    void theCropBoxIsDraggedAndConverted() {
        WindowDriver user;
        user.drop({m_folder.addStack("crop.tif", shape)});
        user.click("Crop");
        const Box first = user.workspace().settings.region();
        const QPointF toCorner = (user.pointOf(0, 0, 0) - user.pointOf(0, 1, 1)) * 0.3;
        user.drag(user.pane(0), user.pointOf(0, first.x.begin, first.y.begin),
                  user.pointOf(0, 40, 10) + toCorner);
        user.type("Last z", "29");
        const Box region{{0, 30}, {10, first.y.end}, {40, first.x.end}};
        QVERIFY(user.workspace().settings.region() == region);
        const JobStatus done = user.convert();
        QCOMPARE(done.outcome.particles, particles(user));
        QVERIFY(AprFile(m_folder / "crop.apr").description().shape == region.shape());
    }

    void channelsHaveTheirOwnThresholdsAndCanBeLeftOut() {
        WindowDriver user;
        user.drop({writeBlobs(m_folder / "series.tif", {12, 48, 48}, 3, 4)});
        user.choose("Channel", "dye <1>");
        user.type("Weakest edge", "25");
        user.press("C");
        QVERIFY(!user.find<NumberBox>("Weakest edge")->value());
        QCOMPARE(user.workspace().preview.thresholds(1)->thresholds.gradient, 25);

        auto* table = user.find<QTableWidget>("Channels");
        const std::uint64_t all = particles(user);
        table->item(0, 0)->setCheckState(Qt::Unchecked);
        table->item(2, 1)->setCheckState(Qt::Unchecked);
        user.type("First t", "2");
        user.dragSlider("Time", 0, 1);
        QCOMPARE(user.text("Time number"), "4 / 4");
        QCOMPARE_LT(particles(user), all);

        const JobStatus done = user.convert();
        QCOMPARE(done.outcome.outputs.size(), 2);
        const AprFile last(m_folder / "series_t0003.apr");
        QCOMPARE(last.description().channelCount(), 2);
        QVERIFY(!last.facts().channels[1].steers);
        QCOMPARE(last.particles(0, 0).particles->size(), particles(user));
    }
};

int main(int argc, char** argv) {
    return runWindowTest<TuningTest>(argc, argv);
}

#include "tuning_test.moc"
