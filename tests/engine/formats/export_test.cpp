#include "engine/base/deflater.h"
#include "engine/base/safe_output.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/formats/export/export.h"
#include "tests/support/job_support.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>
#include <QTest>

#include <random>

using namespace apr;
namespace fs = std::filesystem;

class ExportTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_temporary;
    fs::path m_folder = m_temporary.path().toStdString();
    fs::path m_file = m_folder / "a.apr";

    [[nodiscard]] ExportRequest requestFor(const std::string& name) const {
        return {m_folder / name, ReconstructionMode::Constant, {}, {}, true};
    }

private slots:
    void imagesHoldTheReconstruction_data() {
        QTest::addColumn<QString>("name");
        QTest::newRow("OME-TIFF") << "b.ome.tif";
        QTest::newRow("HDF5") << "b.h5";
    }

    void imagesHoldTheReconstruction() {
        QFETCH(QString, name);
        using enum ReconstructionMode;
        for (const auto& [shape, type, mode] : {std::tuple{Shape{1, 1, 1}, VoxelType::UInt16, Constant},
                                                {{19, 131, 140}, VoxelType::UInt8, Constant},
                                                {{2, 700, 801}, VoxelType::Float32, Smooth},
                                                {{1, 50, 3}, VoxelType::UInt16, Levels}}) {
            test::writeApr(m_file, test::BlobSource(shape, type));
            const AprFile file(m_file);
            ExportRequest request = requestFor(name.toStdString());
            request.mode = mode;
            exportApr(file, request);
            const auto exported = openSource(request.output);
            QCOMPARE(exported->description().shape, shape);
            QCOMPARE(exported->description().type, mode == Levels ? VoxelType::UInt8 : type);
            QCOMPARE(exported->description().voxelSizeUm, file.description().voxelSizeUm);
            QVERIFY(test::voxelsAsFloats(*exported->volume(0, 0)) ==
                    test::voxelsAsFloats(*file.volume(0, 0, mode)));
        }
    }

    void compressesOmeTiffWithLargeCells() {
        // Several planes to a piece, and several strips to a plane.
        for (const Shape shape : {Shape{70, 200, 190}, Shape{9, 1100, 1000}}) {
            test::writeApr(m_file, test::BlobSource(shape, VoxelType::UInt16));
            const AprFile file(m_file);
            for (const bool uncompressed : {false, true}) {
                ExportRequest request = requestFor("e.tif");
                request.uncompressed = uncompressed;
                exportApr(file, request);
                QCOMPARE(fs::file_size(request.output) > estimateExportBytes(file, request), uncompressed);
                QVERIFY(test::voxelsAsFloats(*openSource(request.output)->volume(0, 0)) ==
                        test::voxelsAsFloats(*file.volume(0, 0)));
            }
        }
    }

    void deflatesNoiseWithinItsBound() {
        std::mt19937 random(1);
        Deflater deflater;
        for (const std::size_t size : {1, 100, 65'535, 65'536, 1 << 20}) {
            std::vector<std::byte> strip(size);
            std::ranges::generate(strip, [&] { return static_cast<std::byte>(random()); });
            std::vector<std::byte> stream(Deflater::bound(size));
            QCOMPARE_GT(deflater.deflate(strip, stream.data()).size(), size);
        }
    }

    void choosesChannelsAndTimePoints_data() { imagesHoldTheReconstruction_data(); }

    void choosesChannelsAndTimePoints() {
        QFETCH(QString, name);
        test::writeApr(m_file, test::BlobSource({5, 20, 30}, VoxelType::UInt16, 3, 5));
        const AprFile file(m_file);
        ExportRequest request = requestFor(name.toStdString());
        request.channels = {2, 0};
        request.times = {0, 2, 4};
        exportApr(file, request);
        QCOMPARE(estimateExportBytes(file, request), 6 * 3000 * 2);
        const auto exported = openSource(request.output);
        for (int index = 0; index < 6; ++index) {
            QVERIFY(
                test::voxelsAsFloats(*exported->volume(index % 2, index / 2)) ==
                test::voxelsAsFloats(*file.volume(request.channels[index % 2], request.times[index / 2])));
        }
    }

    void omeTiffCarriesTheAcquisition() {
        const test::BlobSource source({5, 20, 30}, VoxelType::UInt16, 2, 3);
        test::writeApr(m_file, source);
        ExportRequest request = requestFor("c.tif");
        request.times = {0, 2};
        exportApr(AprFile(m_file), request);
        const SourceDescription exported = openSource(request.output)->description();
        QCOMPARE(exported.channels.at(1).name, source.facts.channels[1].name);
        QCOMPARE(exported.channels.at(1).colour, source.facts.channels[1].colour);
        QCOMPARE(exported.timeIntervalSeconds, 3.0);
        QCOMPARE(exported.stagePositionUm, source.facts.stagePositionUm);
        QVERIFY(QString::fromStdString(exported.metadata.at(0).text)
                    .contains("&lt;laser power=\"5 µW\"/&gt;\n\uFFFD end"));
    }

    void longMetadataIsStoredCompressedAndComesBack() {
        test::BlobSource source({5, 20, 30}, VoxelType::UInt16);
        std::string& text = source.facts.metadata.at(0).text;
        for (int plane = 0; plane < 50'000; ++plane) {
            text += "<Plane TheZ=\"" + std::to_string(plane) + "\" ExposureTime=\"0.1\"/>";
        }
        test::writeApr(m_file, source);
        QCOMPARE_LT(fs::file_size(m_file), text.size() / 8);
        QCOMPARE_LT(fs::file_size(m_file) - storedMetadataBytes(source.facts), 30'000U);
        QVERIFY(AprFile(m_file).description().metadata.at(0).text == text);
    }

    void neverReplacesTheRawData() {
        const test::BlobSource source({5, 20, 30}, VoxelType::UInt16);
        test::writeApr(m_file, source);
        const ExportRequest request = requestFor(source.facts.path.filename().string());
        writeFileSafely(request.output, "raw", false);
        QVERIFY_THROWS_EXCEPTION(OutputError, exportApr(AprFile(m_file), request));
        QCOMPARE(fs::file_size(request.output), 3U);
    }

    void neverReplacesOnePlaneOfAFolder() {
        const test::JobFolder folder;
        Job job;
        folder.addStack("planes/p0.tif", {1, 48, 64});
        const ExportRequest request{folder.addStack("planes/p1.tif", {1, 48, 64}), {}, {}, {}, true};
        job.input = folder / "planes";
        job.output = folder / "planes.apr";
        QCOMPARE(test::runAlone(job).state, JobState::Done);
        QVERIFY_THROWS_EXCEPTION(OutputError, exportApr(AprFile(job.output), request));
    }

    void leavesNothingAfterAFailure() {
        test::writeApr(m_file, test::BlobSource({40, 100, 100}, VoxelType::UInt16));
        const auto filesBefore = std::distance(fs::directory_iterator(m_folder), {});
        const AprFile file(m_file);
        QVERIFY_THROWS_EXCEPTION(SettingsError, exportApr(file, requestFor("d.png")));
        QVERIFY_THROWS_EXCEPTION(SettingsError, exportApr(file, requestFor("a.apr")));
        ExportRequest request = requestFor("d.tif");
        request.channels = {1};
        QVERIFY_THROWS_EXCEPTION(SettingsError, exportApr(file, request));
        for (const char* name : {"d.tif", "d.h5", "d.vtkhdf"}) {
            const std::stop_source stop;
            const RunControl control{stop.get_token(), [&](double) { stop.request_stop(); }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, exportApr(file, requestFor(name), control));
        }
        QCOMPARE(std::distance(fs::directory_iterator(m_folder), {}), filesBefore);
    }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "export_test.moc"
