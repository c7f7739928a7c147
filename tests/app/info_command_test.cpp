#include "tests/app/apr_process.h"
#include "tests/engine/formats/readers/examples.h"

#include <QJsonArray>
#include <QTest>

using namespace apr;
using namespace apr::test;

class InfoCommandTest : public QObject {
    Q_OBJECT

private slots:
    void reportsFactsAndStatisticsAsJson() {
        const JobFolder folder;
        writeOmeTiff(folder.path(), "ZCT");
        const QJsonObject info =
            runApr(folder, {"info", "cells.ome.tif", "--stats", "--json"}).jsonLines().value(0);
        QCOMPARE(info["shape_tczyx"].toArray(), (QJsonArray{2, 3, 4, exampleRows, exampleColumns}));
        QCOMPARE(info["dtype"].toString(), "uint16");
        QCOMPARE(info["voxel_size_um"].toArray(), (QJsonArray{2, 0.25, 0.5}));
        const QJsonValue channel = info["channels"][1];
        const int darkest = patternAt({0, 1});
        const int brightest = patternAt({0, 1, 3, exampleRows - 1, exampleColumns - 1});
        QCOMPARE(channel["min"].toInt(), darkest);
        QCOMPARE(channel["max"].toInt(), brightest);
        QCOMPARE(channel["mean"].toDouble(), (darkest + brightest) / 2.0);
        QVERIFY(channel["noise"].toDouble() > 0 && channel["background"].isDouble());
    }

    void findsTheAcquisitionsMetadataInTheResult() {
        const JobFolder folder;
        writeOmeTiff(folder.path(), "ZCT");
        QCOMPARE(runApr(folder, {"convert", "cells.ome.tif", "--single-file", "-o", "cells.apr"}).status, 0);
        const auto infoOf = [&](const char* file) {
            return runApr(folder, {"info", file, "--metadata", "--json"}).jsonLines().value(0);
        };
        const QJsonObject source = infoOf("cells.ome.tif");
        const QJsonObject result = infoOf("cells.apr");
        for (const char* key : {"shape_tczyx", "voxel_size_um", "channel_names", "channel_colours",
                                "time_interval_s", "stage_position_um", "metadata"}) {
            QVERIFY2(source.contains(key) && result[key] == source[key], key);
        }
    }

    void keepsAFilesTextFromCommandingTheTerminal() {
        const JobFolder folder;
        writeFile(folder.path() / "a.tif", tiffOf({{}}, {{270, textTag("one\x1B[2Jtwo")}}));
        const Finished run = runApr(folder, {"info", "a.tif", "--metadata"});
        QVERIFY(run.out.contains("[2Jtwo") && !run.out.contains('\x1B'));
    }

    void namesTheOptionThatHelps() {
        const JobFolder folder;
        const auto path = writeImageJ(folder.path(), true);
        std::filesystem::resize_file(path, std::filesystem::file_size(path) - 10 * planeBytes({}).size() + 1);
        const Finished run = runApr(folder, {"info", path.filename().c_str()});
        QVERIFY2(run.errors.contains(".tif: it is incomplete") && run.errors.contains("(--accept-partial)"),
                 qPrintable(run.errors));
    }

    void tellsBadInputFromWrongUsage() {
        const JobFolder folder;
        writeImageJ(folder.path(), false);
        const Finished missing = runApr(folder, {"info", "absent.tif"});
        QCOMPARE(missing.status, 1);
        QVERIFY(missing.out.isEmpty() && missing.errors.contains("absent.tif"));
        QCOMPARE(runApr(folder, {"info", "hyperstack.tif", "--axes", "ZYX"}).status, 2);
    }
};

QTEST_GUILESS_MAIN(InfoCommandTest)
#include "info_command_test.moc"
