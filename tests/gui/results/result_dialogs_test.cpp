#include "engine/formats/apr/apr_file.h"
#include "engine/formats/export/image_writers.h"
#include "engine/jobs/verify/verify.h"
#include "gui/widgets/results/export_dialog.h"
#include "gui/widgets/results/verify_dialog.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSignalSpy>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTest>
#include <QTimer>
#include <QTreeWidget>

using namespace apr;
using namespace apr::gui;
namespace fs = std::filesystem;

namespace {

template <class Widget>
Widget* find(const QWidget& dialog, const QString& name) {
    for (Widget* widget : dialog.findChildren<Widget*>()) {
        if (widget->accessibleName() == name) {
            return widget;
        }
    }
    qFatal("no widget is named %s", qPrintable(name));
}

void answerNextQuestion(bool accept) {
    QTimer::singleShot(0, [accept] {
        const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        for (QAbstractButton* button : box->buttons()) {
            if ((button == box->button(QMessageBox::Cancel)) != accept) {
                button->click();
            }
        }
    });
}

} // namespace

class ResultDialogsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    QString m_source = m_folder.filePath("<b>cells.ome.tif");
    QString m_file = m_folder.filePath("cells.apr");

    static void writeSource(const QString& path, unsigned seed) {
        SafeOutput output(path.toStdString(), true);
        writeOmeTiff(output, test::BlobSource({24, 70, 80}, VoxelType::UInt16, 2, 3, seed));
        output.commit();
    }

private slots:
    void init() {
        writeSource(m_source, 1);
        test::writeApr(m_file.toStdString(), *openSource(m_source.toStdString()));
    }

    void verifiesAgainstTheRecordedSourceAndOffersPlaces() {
        VerifyDialog dialog(m_file);
        dialog.show();
        QTRY_COMPARE(find<QLabel>(dialog, "Verdict")->text(), "Detail was lost in 2 of 2 channels");
        QCOMPARE(find<QTreeWidget>(dialog, "Errors")->topLevelItemCount(), 2);
        auto* places = find<QTreeWidget>(dialog, "Places");
        const QSignalSpy chosen(&dialog, &VerifyDialog::placeChosen);
        QTest::mouseClick(places->viewport(), Qt::LeftButton, {},
                          places->visualItemRect(places->topLevelItem(1)).center());
        const VerifyReport report = verifyApr(m_file.toStdString(), fs::path(m_source.toStdString()));
        std::multimap<double, QVariantList> worstFirst;
        for (const int channel : {0, 1}) {
            for (const auto& [time, z, y, x, loss] : report.channels.at(channel).places) {
                worstFirst.emplace(-std::abs(loss), QVariantList{channel, time, z, y, x, loss});
            }
        }
        QCOMPARE(chosen.value(0), std::next(worstFirst.begin())->second);
        int row = 0;
        for (const auto& [rank, place] : worstFirst) {
            places->setCurrentItem(places->topLevelItem(row++));
            QCOMPARE(chosen.back(), place);
        }
    }

    void saysWhatIsWrong() {
        QFile::remove(m_source);
        VerifyDialog dialog(m_file);
        dialog.show();
        const auto* verdict = find<QLabel>(dialog, "Verdict");
        const auto* problem = find<QLabel>(dialog, "Problem");
        QTRY_COMPARE(verdict->text(), "The file is intact");
        QVERIFY(problem->text().contains("not been compared"));

        dialog.verifyAgainst(m_source);
        QTRY_COMPARE(verdict->text(), "Could not verify");
        writeSource(m_source, 20);
        dialog.verifyAgainst(m_source);
        QTRY_COMPARE(verdict->text(), "Verification failed");
        QVERIFY(problem->isVisible() && problem->text().contains("does not belong to"));
        QCOMPARE(problem->textFormat(), Qt::PlainText);
        QVERIFY(!find<QTreeWidget>(dialog, "Places")->isVisible());
    }

    void exportsWhatIsChosenAndAsksBeforeReplacing() {
        ExportDialog dialog(m_file);
        dialog.show();
        auto* start = find<QPushButton>(dialog, "Export");
        QTRY_VERIFY(start->isEnabled());
        find<QComboBox>(dialog, "Format")->setCurrentText("HDF5");
        find<QComboBox>(dialog, "Voxels")->setCurrentIndex(1);
        find<QListWidget>(dialog, "Channels")->item(0)->setCheckState(Qt::Unchecked);
        find<QSpinBox>(dialog, "First time point")->setValue(2);
        QSignalSpy exported(&dialog, &ExportDialog::exported);
        QTest::mouseClick(start, Qt::LeftButton);
        QVERIFY(exported.wait());
        const QString output = m_folder.filePath("cells_export.h5");
        QCOMPARE(exported[0][0], output);
        QVERIFY(
            test::voxelsAsFloats(*openSource(output.toStdString())->volume(0, 0)) ==
            test::voxelsAsFloats(*AprFile(m_file.toStdString()).volume(1, 2, ReconstructionMode::Smooth)));

        answerNextQuestion(false);
        QTest::mouseClick(start, Qt::LeftButton);
        QCOMPARE(start->text(), "&Export");
        answerNextQuestion(true);
        QTest::mouseClick(start, Qt::LeftButton);
        QVERIFY(exported.wait());
    }

    void exportsADownsampledRegionAsOmeZarr() {
        ExportDialog dialog(m_file);
        dialog.setRegion(Box{{4, 24}, {0, 70}, {10, 30}});
        dialog.show();
        auto* start = find<QPushButton>(dialog, "Export");
        QTRY_VERIFY(start->isEnabled());
        find<QLineEdit>(dialog, "Save as")->setText("part.ome.zarr");
        find<QComboBox>(dialog, "OME-Zarr version")->setCurrentText("0.5");
        find<QComboBox>(dialog, "Downsampling")->setCurrentIndex(1);
        QSignalSpy exported(&dialog, &ExportDialog::exported);
        start->click();
        QVERIFY(exported.wait());
        const fs::path output = m_folder.filePath("part.ome.zarr").toStdString();
        QVERIFY(fs::exists(output / "zarr.json"));
        const auto halved = AprFile(m_file.toStdString()).volume(1, 2, ReconstructionMode::Constant, 2);
        QVERIFY(test::voxelsAsFloats(*openSource(output)->volume(1, 2)) ==
                test::voxelsAsFloats(*cropVolume(halved, {{2, 12}, {0, 35}, {5, 15}})));
    }

    void estimatesTheSizeWithAndWithoutCompression() {
        ExportDialog dialog(m_file);
        auto* start = find<QPushButton>(dialog, "Export");
        QTRY_VERIFY(start->isEnabled());
        QSignalSpy exported(&dialog, &ExportDialog::exported);
        std::vector<double> sizes;
        for (const bool uncompressed : {false, true}) {
            const QString output = m_folder.filePath(uncompressed ? "plain.tif" : "deflated.tif");
            find<QLineEdit>(dialog, "Save as")->setText(output);
            find<QCheckBox>(dialog, "Do not compress")->setChecked(uncompressed);
            const auto* size = find<QLabel>(dialog, "Size");
            QTRY_VERIFY(size->text().contains("about"));
            const QStringList words = size->text().section("about ", 1).split(QRegularExpression("[^\\w.]"));
            const double estimate = words[0].toDouble() * (words[1] == "MB" ? 1e6 : 1e3);
            start->click();
            QVERIFY(exported.wait());
            sizes.push_back(static_cast<double>(fs::file_size(output.toStdString())));
            QVERIFY2(std::abs(estimate / sizes.back() - 1) < 0.1, qPrintable(size->text()));
        }
        QCOMPARE_LT(2 * sizes[0], sizes[1]);
    }

    void aBareNameIsExportedBesideTheFile() {
        ExportDialog dialog(m_file);
        auto* start = find<QPushButton>(dialog, "Export");
        QTRY_VERIFY(start->isEnabled());
        find<QLineEdit>(dialog, "Save as")->setText("bare");
        start->click();
        QTRY_VERIFY(QFile::exists(m_folder.filePath("bare.ome.tif")));
    }

    void exportShowsFailuresAndStops() {
        ExportDialog dialog(m_file);
        dialog.show();
        auto* start = find<QPushButton>(dialog, "Export");
        QTRY_VERIFY(start->isEnabled());
        find<QLineEdit>(dialog, "Save as")->setText(m_folder.filePath("missing/a.vtkhdf"));
        QCOMPARE(find<QComboBox>(dialog, "Format")->currentText(), "Particles, for ParaView");
        QTest::mouseClick(start, Qt::LeftButton);
        QTRY_VERIFY(
            find<QLabel>(dialog, "Problem")->text().contains("a.vtkhdf: it cannot be written: No such file"));

        find<QLineEdit>(dialog, "Save as")->setText(m_folder.filePath("stopped.tif"));
        start->click();
        QCOMPARE(start->text(), "&Stop");
        start->click();
        QCOMPARE(start->text(), "&Export");
        QTRY_VERIFY(QDir(m_folder.path()).entryList({"*.partial"}, QDir::Files | QDir::Hidden).isEmpty());

        const ExportDialog damaged(m_source);
        QTRY_VERIFY(find<QLabel>(damaged, "Problem")->text().contains("cannot be opened as an .apr file"));
        QVERIFY(!find<QPushButton>(damaged, "Export")->isEnabled());
    }
};

QTEST_MAIN(ResultDialogsTest)
#include "result_dialogs_test.moc"
