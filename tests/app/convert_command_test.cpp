#include "engine/formats/apr/apr_file.h"
#include "engine/jobs/command_text.h"
#include "tests/app/apr_process.h"

#include <QRegularExpression>
#include <QTest>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

class ConvertCommandTest : public QObject {
    Q_OBJECT

private slots:
    void convertsTheSampleBesideItself() {
        const JobFolder folder;
        QCOMPARE(runApr(folder, {"sample", "-o", "é 细胞.tif", "--shape", "16,128,128"}).status, 0);
        QCOMPARE(runApr(folder, {"sample", "-o", "é 细胞.tif"}).status, 1);
        const Finished run = runApr(folder, {"convert", "é 细胞.tif", "--verify"});
        QCOMPARE(run.errors, "");
        QVERIFY2(run.out.startsWith("é 细胞.apr: ") && run.out.contains("on CPU, verified"),
                 qPrintable(run.out));
        QCOMPARE(AprFile(folder / "é 细胞.apr").description().shape, (Shape{16, 128, 128}));
    }

    void aPatternServesABatchAndIsRemembered() {
        const JobFolder folder;
        for (int file = 0; file < 12; ++file) {
            folder.addStack("raw/brain" + std::to_string(file / 6) + (file % 2 == 0 ? "/left/" : "/right/") +
                                std::to_string(file % 6 / 2) + ".tif",
                            {1, 32, 40}, file);
        }
        const Finished doubt = runApr(folder, {"info", "raw/brain0"});
        QCOMPARE(doubt.status, 1);
        QVERIFY2(doubt.errors.contains("--pattern '{c}/{z}.tif'"), qPrintable(doubt.errors));
        QCOMPARE(runApr(folder, {"convert", "-r", "raw", "-o", "out", "--pattern", "{c}/{z}.tif"}).status, 0);
        const AprFile file(folder / "out/brain1.apr");
        QCOMPARE(file.description().shape, (Shape{3, 32, 40}));
        QCOMPARE(file.description().channels.at(1).name, "right");
        QCOMPARE(runApr(folder, {"verify", "out/brain1.apr", "--source", "raw/brain1"}).status, 0);
    }

    void refusesBadInput_data() {
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        QTest::newRow("missing.tif") << 1 << "missing.tif";
        QTest::newRow("empty.tif -o old.apr --overwrite") << 1 << "empty.tif.* empty";
        QTest::newRow("cut.tif -o old.apr --overwrite") << 1 << "cut.tif";
        QTest::newRow("text.tif") << 1 << "text.tif";
        QTest::newRow("wide.zarr") << 1 << "wide.zarr.*65,535";
        QTest::newRow("a.tif -o old.apr") << 1 << "old.apr.* already exists";
        QTest::newRow("a.tif -o nowhere/a.apr") << 1 << "nowhere/a.apr: it cannot be written";
        QTest::newRow("a.tif -o text.tif/folder") << 1 << "text.tif/folder: the folder cannot be created";
        QTest::newRow("a.tif -o ./a.tif --overwrite") << 1 << "a.tif: it is an input";
        QTest::newRow("a.tif -o link.apr --overwrite") << 1 << "link.apr: it is an input";
        QTest::newRow("a.tif --mask missing.tif") << 1 << "missing.tif";
        QTest::newRow("a.tif --backend cuda --gpus 99") << 1 << "a.tif: .*(CUDA|card)";
        QTest::newRow("a.tif --relative-error nan") << 2 << "relative.error";
        QTest::newRow("a.tif --smoothing 101") << 2 << "moothing.*100";
        QTest::newRow("a.tif --scale-floor 0") << 2 << "cale.floor";
        QTest::newRow("a.tif --threads 0") << 2 << "--threads";
        QTest::newRow("a.tif --memory lots") << 2 << "--memory";
        QTest::newRow("a.tif --backend opencl") << 2 << "--backend";
        QTest::newRow("a.tif --region 0:9,:,:") << 2 << "a.tif.*region";
        QTest::newRow("a.tif --times 1") << 2 << "a.tif: it has no time point 1";
        QTest::newRow("a.tif --channels 1") << 2 << "a.tif.*channel";
        QTest::newRow("a.tif cut.tif -o both.apr") << 2 << "need a folder";
        QTest::newRow("a.tif ./a.tif -o out") << 2 << "would both be written";
        QTest::newRow("a.tif --frobnicate") << 2 << "--frobnicate";
    }
    void refusesBadInput() {
        QFETCH(QString, message);
        const JobFolder folder;
        const QByteArray stack = bytesOf(folder.addStack("a.tif"));
        fs::create_directory(folder / "wide.zarr");
        writeBytes(folder / "wide.zarr/.zarray",
                   R"({"zarr_format": 2, "shape": [1, 65536], "chunks": [1, 65536],
            "dtype": "|u1", "order": "C", "compressor": null, "filters": null, "fill_value": 0})");
        writeBytes(folder / "wide.zarr/0.0", QByteArray(65536, 1));
        writeBytes(folder / "empty.tif", "");
        writeBytes(folder / "cut.tif", stack.left(stack.size() / 2));
        writeBytes(folder / "text.tif", "no image at all");
        writeBytes(folder / "old.apr", "older");
        fs::create_symlink("a.tif", folder / "link.apr");
        const QStringList before = folder.names();

        const Finished run = runApr(folder, ("convert " + QString(QTest::currentDataTag())).split(' '));
        QVERIFY2(run.errors.contains(QRegularExpression(message)), qPrintable(run.errors));
        QTEST(run.status, "status");
        QCOMPARE(run.out, "");
        QCOMPARE(folder.names(), before);
        QCOMPARE(bytesOf(folder / "old.apr"), "older");
        QCOMPARE(bytesOf(folder / "a.tif"), stack);
    }

    void convertsTinyStacks() {
        const JobFolder folder;
        QStringList arguments{"convert", "--verify"};
        for (const Shape shape :
             {Shape{1, 1, 1}, Shape{1, 1, 5}, Shape{5, 1, 1}, Shape{2, 3, 4}, Shape{5, 5, 5}}) {
            arguments << QString("s%1%2%3.tif").arg(shape.z).arg(shape.y).arg(shape.x);
            folder.addStack(arguments.back().toStdString(), shape);
        }
        const Finished run = runApr(folder, arguments);
        QVERIFY2(run.status == 0, qPrintable(run.errors));
        QCOMPARE(run.out.count("verified"), 5);
    }

    void aBatchGoesOnAfterAFailureAndResumes() {
        const JobFolder folder;
        folder.addStack("a.tif");
        folder.addStack("c.tif");
        const QStringList batch =
            QString("convert a.tif b.tif c.tif -o out --json --skip-existing --csv s.csv").split(' ');
        const auto statesOf = [](const Finished& run) {
            QMap<QString, QString> states;
            for (const QJsonObject& line : run.jsonLines()) {
                states[line["input"].toString()] = line["status"].toString();
            }
            return states.values();
        };
        const Finished first = runApr(folder, batch);
        QCOMPARE(first.status, 1);
        QCOMPARE(statesOf(first), (QStringList{"done", "failed", "done"}));
        folder.addStack("b.tif");
        const Finished second = runApr(folder, batch);
        QCOMPARE(second.status, 0);
        QCOMPARE(statesOf(second), (QStringList{"skipped", "done", "skipped"}));
        QCOMPARE(folder.names("out"), (QStringList{"a.apr", "b.apr", "c.apr"}));
        QCOMPARE(bytesOf(folder / "s.csv").count("\r\n"), 4);
    }

    void aCopiedCommandLineDoesTheSameJob() {
        const JobFolder folder;
        Job job = folder.addJob("it's \"$(touch x)\"\n`-`", {48, 48, 64});
        job.source = {0, "T3C2ZYX", {std::nullopt, 0.1, 0.3}, true, false, {}};
        job.times = {0, 2};
        job.channels = {1};
        job.region = {{1, 7}, {0, Job::toTheEnd}, {10, 43}};
        job.settings.method = {{1.5F, 3, {2, 1, 1}, false}, 0.15F, true};
        job.settings.thresholds.intensity = -3;
        job.settings.channelThresholds[1].gradient = 1.0F / 3;
        job.withTree = false;
        job.singleFile = job.createFolder = job.skipExisting = true;
        job.output = folder / "new; folder" / job.output.filename();
        const std::string command = commandLineOf(job, {{}, 2, std::size_t{1} << 30}, "\"$apr\"");
        const Finished run = runShell(folder, QString::fromStdString(command));
        QVERIFY2(run.status == 0, qPrintable(run.errors));
        QCOMPARE(runAlone(job).state, JobState::Skipped);
        QCOMPARE(folder.names().size(), 2);
    }

    void theLeastMemoryThatItNamesWorksAndIsKept() {
        if (sanitized) {
            QSKIP("sanitizers use memory of their own");
        }
        const JobFolder folder;
        folder.addStack("a.tif", {64, 1024, 1024});
        const Finished refused = runApr(folder, {"convert", "a.tif", "--memory", "1M", "--verify"});
        QCOMPARE(refused.status, 1);
        const QString least = QRegularExpression("--memory (\\d+)M").match(refused.errors).captured(1);
        const Finished capped =
            runShell(folder, QString(R"("$apr" convert a.tif -o capped.apr --verify --memory %1M >&2 &
            while grep VmHWM /proc/$!/status 2>&-; do sleep 0.01; done | tail -n 1; wait $!)")
                                 .arg(least));
        QVERIFY2(capped.status == 0, qPrintable(capped.errors));
        QCOMPARE_LE(capped.out.simplified().split(' ').at(1).toDouble() / 1024, 1.15 * least.toDouble());
        QCOMPARE(runApr(folder, {"convert", "a.tif"}).status, 0);
        QCOMPARE(particlesIn(folder / "capped.apr"), particlesIn(folder / "a.apr"));
    }

    void watchConvertsWhatArrivesAndKeepsEarlierResults() {
        const JobFolder folder;
        folder.addStack("in/a.tif");
        AprProcess watch(folder, {"watch", "in", "-o", "out", "--settle", "0.2", "--json"});
        QTRY_VERIFY_WITH_TIMEOUT(fs::exists(folder / "out/a.apr"), 60000);
        folder.addStack("in/a.tif", {12, 48, 64});
        folder.addStack("in/day 2/b.tif");
        QTRY_VERIFY_WITH_TIMEOUT(fs::exists(folder / "out/day 2/b.apr") &&
                                     fs::exists(folder / "out/a.earlier1.apr") &&
                                     fs::exists(folder / "out/a.apr"),
                                 60000);
        watch.terminate();
        const Finished run = watch.finish();
        QCOMPARE(run.status, 0);
        QCOMPARE(run.jsonLines().size(), 3);
        QCOMPARE(AprFile(folder / "out/a.apr").description().shape.z, 12);
        QCOMPARE(AprFile(folder / "out/a.earlier1.apr").description().shape.z, 8);
    }
};

QTEST_GUILESS_MAIN(ConvertCommandTest)
#include "convert_command_test.moc"
