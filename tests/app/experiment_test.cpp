#include "engine/api/apr_studio.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/formats/hdf5/objects.h"
#include "engine/jobs/command_text.h"
#include "engine/jobs/job_json.h"
#include "engine/jobs/job_run.h"
#include "engine/jobs/verify_set.h"
#include "tests/app/apr_process.h"
#include "tests/support/plate.h"

#include <QTest>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

Finished run(const JobFolder& folder, const QString& arguments) {
    return runShell(folder, "\"$apr\" " + arguments);
}

/// What it printed, if it ended with `status`.
QString expect(int status, const JobFolder& folder, const QString& arguments) {
    const Finished finished = run(folder, arguments);
    if (finished.status != status) {
        throw std::runtime_error((arguments + ": " + finished.out + finished.errors).toStdString());
    }
    return finished.out + finished.errors;
}

/// Frames e_t003.tif and so on, each with voxels of its own.
void addFrames(const JobFolder& folder, const std::string& stem, int first, int last) {
    for (int time = first; time <= last; ++time) {
        folder.addStack(fmt::format("{}_t{:03}.tif", stem, time), {1, 48, 64}, time + 1);
    }
}

std::vector<float> voxelsOf(const ImageSource& image, int channel, int time) {
    return readAsFloats(*image.volume(channel, time), Box::whole(image.description().shape));
}

/// Release 1.0.0 did not record them.
void forgetOwnNumbers(const fs::path& path) {
    const hdf5::Handle file = hdf5::openFileForUpdate(path);
    QString text = QString::fromStdString(hdf5::readText(file, "apr_studio").value());
    hdf5::call(H5Adelete, file, "apr_studio");
    hdf5::writeText(file, "apr_studio",
                    text.replace("series_number", "a").replace("time_numbers", "b").toStdString());
}

std::string xmlOf(const fs::path& file) {
    return AprFile(file).description().metadata.at(0).text;
}

} // namespace

#define VERIFY_SAYS(output, words)                                                                           \
    do {                                                                                                     \
        const QString& said = (output);                                                                      \
        QVERIFY2(said.contains(words), qPrintable(said));                                                    \
    } while (false)

class ExperimentTest : public QObject {
    Q_OBJECT

private slots:
    void everySeriesGetsNamesOfItsOwn_data() {
        QTest::addColumn<QString>("names");
        QTest::newRow("-o out") << "p_s0.apr p_s1.apr p_s2.apr";
        QTest::newRow("-o out --series all") << "p_s0.apr p_s1.apr p_s2.apr";
        QTest::newRow("-o out --series 1") << "p_s1.apr";
        QTest::newRow("-o out --series 2,0,2") << "p_s0.apr p_s2.apr";
        QTest::newRow("-o out --series 1 --times 0") << "p_s1_t0000.apr";
        QTest::newRow("-o out --series 1-2 --name 'w{series:02}'") << "w01.apr w02.apr";
        QTest::newRow("-o out --series 1-2 --name '{series_name}'") << "well_A1.apr well_A2.apr";
        QTest::newRow("-o out/x.apr --series 1-2") << "x_s1.apr x_s2.apr";
        QTest::newRow("-o out/x.apr --series 1") << "x.apr";
    }
    void everySeriesGetsNamesOfItsOwn() {
        const JobFolder folder;
        writePlate(folder / "p.ome.tif", {3});
        fs::create_directory(folder / "out");
        expect(0, folder, QString("convert p.ome.tif ") + QTest::currentDataTag());
        QTEST(folder.names("out").join(' '), "names");
        expect(2, folder, "convert p.ome.tif --series 3");
    }

    void aSetWithAFileForEachPositionIsConvertedOnce() {
        const JobFolder folder;
        fs::create_directory(folder / "raw");
        for (const int position : {0, 1, 2}) {
            writePlate(folder / fmt::format("raw/m{}.ome.tif", position),
                       {.positions = 3, .ownPosition = position, .setName = "m"});
        }
        expect(0, folder, "convert -r raw -o all");
        QCOMPARE(folder.names("all").join(' '), "m0_s0.apr m1_s1.apr m2_s2.apr");
        expect(0, folder, "verify all --source raw/m0.ome.tif");
        expect(0, folder, "verify all");
        expect(0, folder, "convert raw/m1.ome.tif -o one");
        QCOMPARE(folder.names("one").join(' '), "m1_s0.apr m1_s1.apr m1_s2.apr");
    }

    void laterNightsGoOnCountingAndComeBackAsOne() {
        const JobFolder folder;
        addFrames(folder, "e/e", 0, 2);
        expect(0, folder, "convert e -o out");
        const QByteArray first = bytesOf(folder / "out/e_t0000.apr");
        addFrames(folder, "e/e", 3, 4);
        expect(0, folder, "convert e -o out --skip-existing");
        for (const auto& [from, to] : {std::pair{5, 6}, std::pair{7, 7}}) {
            fs::remove_all(folder / "e");
            addFrames(folder, "e/e", from, to);
            expect(0, folder, "convert e -o out --overwrite");
            expect(0, folder, "verify out --source e");
        }
        QCOMPARE(bytesOf(folder / "out/e_t0000.apr"), first);
        QCOMPARE(folder.names("out").size(), 8);
        QCOMPARE(folder.names("out").last(), "e_t0007.apr");
        QCOMPARE(openImage(folder / "out")->description().timePoints, 8);

        addFrames(folder, "e/e", 5, 6);
        expect(0, folder, "verify out/e_t0007.apr --source e");
    }

    void positionsInNamesKeepTheirNumbers() {
        const JobFolder folder;
        addFrames(folder, "e/e_pos7", 1, 2);
        addFrames(folder, "e/e_pos8", 1, 2);
        expect(0, folder, "convert e -o out");
        QCOMPARE(folder.names("out").join(' '),
                 "e_s7_t0001.apr e_s7_t0002.apr e_s8_t0001.apr e_s8_t0002.apr");
        expect(0, folder, "verify out --source e");
    }

    void aResultOfOtherDataIsNeverReplaced_data() {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("second");
        QTest::newRow("another stack") << "a.tif -o out" << "b/a.tif -o out";
        QTest::newRow("a new stack under the old name") << "a.tif -o out && cp b/a.tif ." << "a.tif -o out";
        QTest::newRow("another series") << "p.ome.tif --series 0 -o out/x.apr"
                                        << "p.ome.tif --series 1 -o out/x.apr";
        QTest::newRow("another channel")
            << "p.ome.tif --channels 0 -o out" << "p.ome.tif --channels 1 -o out";
        QTest::newRow("another region") << "a.tif --region :4,:,: -o out" << "a.tif --region 4:,:,: -o out";
        QTest::newRow("other times") << "p.ome.tif --single-file --times 0 -o out"
                                     << "p.ome.tif --single-file --times 1 -o out";
    }
    void aResultOfOtherDataIsNeverReplaced() {
        QFETCH(QString, first);
        QFETCH(QString, second);
        const JobFolder folder;
        folder.addStack("a.tif");
        folder.addStack("b/a.tif", {8, 48, 64}, 2);
        writePlate(folder / "p.ome.tif", {2, 2, 2});
        fs::create_directory(folder / "out");
        expect(0, folder, "convert " + first);
        const QString before = runShell(folder, "cksum out/*").out;
        for (const char* options : {"", " --overwrite", " --skip-existing", " --skip-existing --overwrite"}) {
            const QString said = expect(1, folder, "convert " + second + options);
            QVERIFY2(said.contains("other data") && !said.contains("overwrit"), qPrintable(said));
        }
        QCOMPARE(runShell(folder, "cksum out/*").out, before);
    }

    void theSameDataIsConvertedAgainWhereverItHasMoved() {
        const JobFolder folder;
        folder.addStack("a.tif");
        expect(0, folder, "convert a.tif -o out --region :4,:,: && mkdir moved && cp a.tif moved");
        VERIFY_SAYS(expect(1, folder, "convert a.tif -o out"), "--overwrite");
        expect(0, folder, "convert moved/a.tif -o out --overwrite --relative-error 0.25");
        QCOMPARE(AprFile(folder / "out/a.apr").facts().method.relativeError, 0.25F);

        writeBytes(folder / "out/a.apr", "damaged");
        expect(0, folder, "convert a.tif -o out --overwrite");
        QCOMPARE(bytesOf(folder / "out/a.earlier1.apr"), "damaged");
    }

    void resultsOfRelease1AreSkippedUnderTheirOldNames() {
        const JobFolder folder;
        addFrames(folder, "e/e_pos0", 1, 3);
        addFrames(folder, "e/e_pos1", 1, 3);
        expect(0, folder, "convert e -o out --series 0");
        for (const int time : {0, 1, 2}) {
            const fs::path file = folder / fmt::format("out/e_t{:04}.apr", time);
            fs::rename(folder / fmt::format("out/e_s0_t{:04}.apr", time + 1), file);
            forgetOwnNumbers(file);
        }
        VERIFY_SAYS(expect(0, folder, "convert e -o out --skip-existing"), "e_t0000.apr and 2 more: skipped");
        QCOMPARE(folder.names("out").size(), 6);
        expect(0, folder, "verify out --source e");
    }

    void watchTakesEverySeriesAndNeverRenumbers() {
        const JobFolder folder;
        addFrames(folder, "in/e/e", 0, 2);
        writePlate(folder / "in/p.ome.tif", {2});
        AprProcess watch(folder, {"watch", "in", "-o", "out", "--settle", "0.2"});
        QTRY_COMPARE_WITH_TIMEOUT(folder.names("out").filter(QRegularExpression("^[^.]")).size(), 5, 60000);
        const QByteArray first = bytesOf(folder / "out/e_t0000.apr");
        addFrames(folder, "next/e", 2, 4);
        QCOMPARE(runShell(folder, "mv in/e gone && mv next in/e").status, 0);
        QTRY_VERIFY_WITH_TIMEOUT(
            fs::exists(folder / "out/e_t0003.apr") && fs::exists(folder / "out/e_t0004.apr"), 60000);
        watch.terminate();
        QCOMPARE(watch.finish().status, 0);
        QCOMPARE(folder.names("out").join(' '),
                 "e_t0000.apr e_t0001.apr e_t0002.apr e_t0003.apr e_t0004.apr p_s0.apr p_s1.apr");
        QCOMPARE(bytesOf(folder / "out/e_t0000.apr"), first);
    }

    void watchTriesAgainOnceThereIsRoom() {
        const JobFolder folder;
        folder.addStack("in/a.tif");
        AprProcess watch(
            folder, {"-c", R"(ulimit -S -f 4; exec "$0" watch in -o out --settle 0.2)", APR_PROGRAM}, "bash");
        QByteArray errors;
        QTRY_VERIFY_WITH_TIMEOUT((errors += watch.readAllStandardError()).contains("cannot be written"),
                                 60000);
        QCOMPARE(
            runShell(folder, QString("prlimit --pid %1 --fsize=unlimited").arg(watch.processId())).status, 0);
        QByteArray results;
        QTRY_VERIFY_WITH_TIMEOUT((results += watch.readAllStandardOutput()).contains("out/a.apr"), 60000);
        watch.terminate();
        QCOMPARE(watch.finish().status, 0);
    }

    void aNameThatIsNotUtf8StaysWhatItIs() {
        const JobFolder folder;
        Job job = folder.addJob("caf\xe9");
        job.settings.mask = folder.addStack("m\xe9.tif");
        const std::string command = commandLineOf(job, {}, "\"$apr\"") + " --json --csv s.csv";
        const Finished converted = runShell(folder, QString::fromStdString(command));
        QVERIFY2(converted.status == 0, qPrintable(converted.errors));
        VERIFY_SAYS(converted.out, "/caf\\udce9.tif\"");
        QVERIFY(bytesOf(folder / "s.csv").contains("/caf\\xe9.apr\""));
        QCOMPARE(AprFile(job.output).facts().origin.value().path, job.input);
        QCOMPARE(loadPreset(job.output.string()).mask, job.settings.mask);
        VERIFY_SAYS(expect(0, folder, "info caf*.apr --json"), "/caf\\udce9.tif\"");

        const QByteArray raw = bytesOf(job.input);
        VERIFY_SAYS(expect(1, folder, "reconstruct caf*.apr -o $'caf\\xe9.tif' --overwrite"), "raw data");
        QCOMPARE(bytesOf(job.input), raw);

        const JobStatus saved{0, std::make_shared<const Job>(job), JobState::Failed, {}, {}};
        writeBytes(folder / "queue.json", QByteArray::fromStdString(queueToText({&saved, 1})));
        QCOMPARE(*readQueue(folder / "queue.json").at(0).job, job);
    }

    void anExportSparesRawDataWhoseNameWasRecordedInexactly() {
        const JobFolder folder;
        folder.addStack("caf\xef\xbf\xbd.tif");
        expect(0, folder, "convert caf*.tif -o c.apr && mv caf*.tif $'caf\\xe9.tif'");
        VERIFY_SAYS(expect(1, folder, "reconstruct c.apr -o $'caf\\xe9.tif' --overwrite"), "raw data");
    }

    void anExportSparesTheRawDataOfOtherPositions() {
        const JobFolder folder;
        addFrames(folder, "e/e_pos0", 0, 1);
        addFrames(folder, "e/e_pos1", 0, 1);
        expect(0, folder, "convert e -o out");
        VERIFY_SAYS(expect(1, folder, "reconstruct out --series 0 -o e/e_pos1_t001.tif --overwrite"),
                    "raw data");
    }

    void anInputThatGrowsDuringVerificationFails() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.verify = true;
        const auto grow = [&] { fs::resize_file(job.input, fs::file_size(job.input) + 1); };
        Machine machine({}, {});
        JobRun conversion(job);
        Lease lease = machine.tryLease(conversion.demand(), 1).value();
        machine.equip(lease);
        conversion.prepare(lease, {});
        const JobControl meddler{
            {}, [&](JobStage stage, double) { stage == JobStage::Verifying ? grow() : void(); }};
        QVERIFY_THROWS_EXCEPTION(InputError, conversion.write(0, lease, meddler));
        QVERIFY(!fs::exists(job.output));

        QCOMPARE(runAlone(job).state, JobState::Done);
        const RunControl growing{{}, [&](double) { grow(); }};
        QVERIFY_THROWS_EXCEPTION(InputError, (void)verifyApr(job.output, job.input, {}, growing));
        QVERIFY_THROWS_EXCEPTION(InputError, (void)verifySet({&job.output, 1}, job.input, {}, growing));
    }

    void resultsThatCannotBePrintedAreAFailure() {
        const JobFolder folder;
        folder.addStack("a.tif");
        for (const char* command :
             {"convert a.tif --json", "info a.apr --json", "verify a.apr --json", "verify ."}) {
            VERIFY_SAYS(expect(1, folder, command + QString(" >/dev/full")), "standard output");
        }
    }

    void aPlateIsVerifiedAndComesBackAsAFileForEachPosition() {
        const JobFolder folder;
        writePlate(folder / "p.ome.tif", {2, 2, 4});
        expect(0, folder, "convert p.ome.tif -o out --preset lossless");
        const Finished verified = run(folder, "verify out --source p.ome.tif");
        VERIFY_SAYS(verified.out,
                    "All of p.ome.tif is here and intact (2 series, 2 channels, 4 time points, in 8 files)");
        VERIFY_SAYS(verified.out, "nothing above the noise was lost");
        QCOMPARE(verified.out.count('\n'), 1);
        QCOMPARE(verified.status, 0);
        VERIFY_SAYS(expect(0, folder, "info out --series 1"), "T 4 × C 2");

        expect(0, folder, "reconstruct out -o back.ome.tif");
        for (const int series : {0, 1}) {
            SourceOptions options;
            options.series = series;
            const auto raw = openSource(folder / "p.ome.tif", options);
            const auto back = openSource(folder / fmt::format("back_s{}.ome.tif", series));
            QCOMPARE(back->description().timePoints, 4);
            QCOMPARE(back->description().timeIntervalSeconds, 60.0);
            for (int index = 0; index < 8; ++index) {
                QCOMPARE(voxelsOf(*back, index % 2, index / 2), voxelsOf(*raw, index % 2, index / 2));
            }
        }
        VERIFY_SAYS(expect(1, folder, "convert out/p_s0_t0000.apr out/p_s0_t0001.apr"),
                    "already an .apr file");
    }

    void aPartOfEachSeriesBecomesOmeZarr() {
        const JobFolder folder;
        writePlate(folder / "p.ome.tif", {2, 2, 2});
        expect(0, folder, "convert p.ome.tif -o out");
        expect(0, folder,
               "reconstruct out -o z.ome.zarr/ --region :,8:24,4: --downsample 2 --zarr-version 0.5");
        const auto halved =
            AprFile(folder / "out/p_s1_t0001.apr").volume(1, 0, ReconstructionMode::Constant, 2);
        QCOMPARE(voxelsOf(*openSource(folder / "z_s1.ome.zarr"), 1, 1),
                 readAsFloats(*halved, {{0, halved->shape().z}, {4, 12}, {2, halved->shape().x}}));
        QVERIFY(fs::exists(folder / "z_s0.ome.zarr/zarr.json"));
        VERIFY_SAYS(expect(2, folder, "reconstruct out -o a.tif --region :,:,:9999"), "0:9999 along x");
        VERIFY_SAYS(expect(2, folder, "reconstruct out -o a.tif --downsample 3"), "power of two");
        VERIFY_SAYS(expect(2, folder, "reconstruct out -o a.tif --zarr-version 0.5"), ".ome.zarr");
    }

    void whatIsMissingIsNamed() {
        const JobFolder folder;
        writePlate(folder / "p.ome.tif", {3, 2, 4});
        expect(0, folder, "convert p.ome.tif -o out --series 0,1 && rm out/p_s1_t000[13].apr");
        VERIFY_SAYS(expect(0, folder, "info out --series 1"), "time points 1, 3 are missing");
        const QString alone = expect(1, folder, "verify out");
        VERIFY_SAYS(alone, "in p_s1, time points 1, 3 are missing");
        VERIFY_SAYS(alone, "its series 2");
        VERIFY_SAYS(expect(1, folder, "reconstruct out -o back.tif"), "time points 1, 3 are missing");
        QCOMPARE(folder.names().filter("back"), QStringList{"back_s0.tif"});
        expect(0, folder, "reconstruct out -o rest.tif --series 1 --accept-partial");

        expect(0, folder, "convert p.ome.tif -o out --series 2 --channels 0");
        expect(0, folder, "convert p.ome.tif -o out --series 1 --times 3 --region :,:16,:");
        fs::copy(folder / "out/p_s0_t0001.apr", folder / "out/p_s0_t0002.apr",
                 fs::copy_options::overwrite_existing);
        fs::resize_file(folder / "out/p_s0_t0000.apr", 5000);
        const QString compared = expect(1, folder, "verify out --source p.ome.tif");
        for (const char* words :
             {"p_s0_t0000.apr", "series 0, no intact file holds time points 0,2",
              "series 1, no intact file holds time point 1", "series 1, only a crop is here of time point 3",
              "series 2, no intact file holds channel 1 of time points 0-3"}) {
            VERIFY_SAYS(compared, words);
        }
        expect(0, folder, "convert p.ome.tif -o out/rest --series 1 --times 3 --region :,16:,:");
        QVERIFY(!expect(1, folder, "verify out --source p.ome.tif").contains("only a crop"));
    }

    void aSeriesIsFloatIfOneOfItsFilesIs() {
        const JobFolder folder;
        addFrames(folder, "e/e", 0, 1);
        expect(0, folder, "convert e -o out");
        const std::vector<float> fractions(48 * 64, 0.25F);
        Job job;
        job.output = folder / "out/e_t0002.apr";
        convertBuffer({fractions.data(), VoxelType::Float32, {1, 48, 64}}, job);
        const auto series = openImage(folder / "out");
        QCOMPARE(series->description().type, VoxelType::Float32);
        QCOMPARE(voxelsOf(*series, 0, 1), voxelsOf(AprFile(folder / "out/e_t0001.apr"), 0, 0));
        QCOMPARE(voxelsOf(*series, 0, 2), fractions);
    }

    void eachFileKeepsItsOwnMetadataAndTheFirstKeepsAll() {
        const JobFolder folder;
        const Plate plate{2, 1, 100};
        writePlate(folder / "p.ome.tif", plate);
        expect(0, folder, "convert p.ome.tif -o out --times 0,7");
        QCOMPARE(xmlOf(folder / "out/p_s0_t0000.apr"), plateXml(plate));
        QCOMPARE(QString::fromStdString(xmlOf(folder / "out/p_s1_t0000.apr")).count("<Plane"), 200);
        const QString own = QString::fromStdString(xmlOf(folder / "out/p_s1_t0007.apr"));
        QCOMPARE(own.count("<Plane"), 2);
        QCOMPARE(own.count(R"(TheT="7" DeltaT="420" PositionX="1"/>)"), 2);
        QVERIFY2(own.contains("Apo 60x") && own.endsWith("/></Pixels></Image></OME>"), qPrintable(own));
    }

    void aTaskKeepsToTheMemoryThatSlurmGaveIt() {
        if (sanitized) {
            QSKIP("sanitizers use memory of their own");
        }
        const JobFolder folder;
        folder.addStack("a.tif");
        for (const char* grant : {"SLURM_MEM_PER_NODE=8", "SLURM_MEM_PER_CPU=4 SLURM_CPUS_ON_NODE=2"}) {
            for (const char* options : {"", " --memory 4G"}) {
                VERIFY_SAYS(runShell(folder, grant + QString(" \"$apr\" convert a.tif") + options).errors,
                            "too little memory");
            }
        }
        QCOMPARE(runShell(folder, R"(SLURM_MEM_PER_CPU=8 SLURM_CPUS_ON_NODE=64 "$apr" convert a.tif)").status,
                 0);
    }

    void anyArrayWritesEveryOutputOnce_data() {
        QTest::addColumn<QList<int>>("tasks");
        QTest::addColumn<int>("busyTasks");
        QTest::newRow("fewer tasks") << QList{0, 1} << 2;
        QTest::newRow("from 4") << QList{4, 5, 6} << 3;
        QTest::newRow("one") << QList{3} << 1;
        QTest::newRow("with gaps") << QList{0, 1, 4, 6} << 1;
        QTest::newRow("more tasks") << QList{0, 1, 2, 3, 4, 5, 6, 7, 8} << 7;
    }
    void anyArrayWritesEveryOutputOnce() {
        QFETCH(QList<int>, tasks);
        const JobFolder folder;
        std::vector jobs{folder.addJob("a"), folder.addJob("b", {5, 48, 64}), folder.addJob("c")};
        jobs[1].source.axes = "TYX";
        writeBytes(folder / "convert.sh",
                   QByteArray::fromStdString(slurmScript(jobs, {APR_PROGRAM, "", {}})));
        int busyTasks = 0;
        for (const int task : tasks) {
            const Finished finished = runShell(
                folder, QString("export SLURM_ARRAY_TASK_{ID=%1,MIN=%2,MAX=%3,COUNT=%4}; bash convert.sh")
                            .arg(task)
                            .arg(tasks.first())
                            .arg(tasks.last())
                            .arg(tasks.size()));
            QVERIFY2(finished.status == 0 && !finished.out.contains("skipped"), qPrintable(finished.errors));
            busyTasks += finished.out.isEmpty() ? 0 : 1;
        }
        QCOMPARE(folder.names().filter(".apr").size(), 7);
        QTEST(busyTasks, "busyTasks");
    }
};

QTEST_GUILESS_MAIN(ExperimentTest)
#include "experiment_test.moc"
