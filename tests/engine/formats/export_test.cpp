#include "engine/base/safe_output.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/formats/export/export.h"
#include "engine/formats/export/row_deflater.h"
#include "tests/support/job_support.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>
#include <QTest>
#include <libdeflate.h>

#include <climits>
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

    /// `cells` are of that `side`.
    static void verifyHolds(const fs::path& exported, const AprFile& file, const Box& cells, int side) {
        const auto image = openSource(exported);
        QCOMPARE(image->description().shape, cells.shape());
        QCOMPARE(image->description().voxelSizeUm[2], *file.description().voxelSizeUm[2] * side);
        QVERIFY(
            test::voxelsAsFloats(*image->volume(0, 0)) ==
            test::voxelsAsFloats(*cropVolume(file.volume(0, 0, ReconstructionMode::Constant, side), cells)));
    }

private slots:
    void imagesHoldTheReconstruction_data() {
        QTest::addColumn<QString>("name");
        QTest::newRow("OME-TIFF") << "b.ome.tif";
        QTest::newRow("HDF5") << "b.h5";
        QTest::newRow("OME-Zarr") << "b.ome.zarr";
    }

    void imagesHoldTheReconstruction() {
        QFETCH(QString, name);
        using enum ReconstructionMode;
        for (const auto& [shape, type, mode] : {std::tuple{Shape{1, 1, 1}, VoxelType::UInt16, Constant},
                                                {{19, 131, 140}, VoxelType::UInt8, Constant},
                                                {{2, 700, 801}, VoxelType::Float32, Smooth},
                                                {{2, 600, 4200}, VoxelType::Float32, Constant},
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

    void choosesARegionAndADownsampling_data() { imagesHoldTheReconstruction_data(); }

    void choosesARegionAndADownsampling() {
        QFETCH(QString, name);
        test::writeApr(m_file, test::BlobSource({19, 131, 140}, VoxelType::UInt16));
        const AprFile file(m_file);
        ExportRequest request = requestFor(name.toStdString());
        request.region = Box{{3, 18}, {41, INT_MAX}, {9, 101}};
        for (const auto& [side, cells] :
             {std::pair{1, Box{{3, 18}, {41, 131}, {9, 101}}}, {4, {{0, 5}, {10, 33}, {2, 26}}}}) {
            request.downsampling = side;
            QCOMPARE(exportedShape(file, request), cells.shape());
            exportApr(file, request);
            verifyHolds(request.output, file, cells, side);
        }
    }

    void aPartLiesWhereItDidInTheWhole() {
        test::BlobSource source({1, 131, 140}, VoxelType::UInt16);
        source.facts.voxelSizeUm = {2, 0.5, 0.25};
        source.facts.stagePositionUm = {100, 200, 300};
        test::writeApr(m_file, source);
        for (const char* name : {"p.ome.tif", "p.ome.zarr"}) {
            ExportRequest request = requestFor(name);
            request.region = Box{{0, 1}, {41, 131}, {9, 101}};
            request.downsampling = 4;
            exportApr(AprFile(m_file), request);
            const SourceDescription exported = openSource(request.output)->description();
            QCOMPARE(exported.voxelSizeUm, (LengthsUm{2, 2, 1}));
            QCOMPARE(exported.stagePositionUm, (LengthsUm{100, 200 + 41.5 * 0.5, 300 + 9.5 * 0.25}));
        }
    }

    void omeZarrHasAPyramid() {
        const test::BlobSource source({18, 300, 1100}, VoxelType::UInt16);
        for (const auto& [version, withTree, uncompressed] : {std::tuple{OmeZarrVersion::V04, true, false},
                                                              {OmeZarrVersion::V04, true, true},
                                                              {OmeZarrVersion::V05, false, false},
                                                              {OmeZarrVersion::V05, true, true}}) {
            test::writeApr(m_file, source, test::recordOf(source), {}, withTree);
            const AprFile file(m_file);
            ExportRequest request = requestFor("y.ome.zarr/");
            request.zarrVersion = version;
            request.uncompressed = uncompressed;
            request.region = Box{{0, 18}, {0, 300}, {3, 1100}};
            const std::uint64_t bytes = exportApr(file, request);
            QCOMPARE(fs::exists(request.output / "zarr.json"), version == OmeZarrVersion::V05);
            QCOMPARE(bytes > 2 * 18 * 300 * 1097, uncompressed);
            // Without the group's metadata, each level opens as a plain array.
            for (const auto& [level, cells] : {std::pair{0, *request.region},
                                               {1, {{0, 9}, {0, 150}, {1, 550}}},
                                               {3, {{0, 3}, {0, 38}, {0, 138}}}}) {
                const fs::path array = m_folder / "level.zarr";
                fs::rename(request.output / std::to_string(level), array);
                QVERIFY(test::voxelsAsFloats(*openSource(array, {.axes = "TCZYX"})->volume(0, 0)) ==
                        test::voxelsAsFloats(
                            *cropVolume(file.volume(0, 0, ReconstructionMode::Constant, 1 << level), cells)));
                fs::remove_all(array);
            }
            QVERIFY(!fs::exists(request.output / "4"));
        }
    }

    void replacesNoFolderButAnUntouchedExport() {
        test::writeApr(m_file, test::BlobSource({5, 20, 30}, VoxelType::UInt16));
        const AprFile file(m_file);
        ExportRequest request = requestFor("kept.zarr");
        exportApr(file, request);
        request.overwrite = false;
        QVERIFY(test::failureOf([&] { exportApr(file, request); }).ends_with("it already exists"));
        request.overwrite = true;
        fs::create_directory(request.output / "labels");
        QVERIFY_THROWS_EXCEPTION(OutputError, exportApr(file, request));
        QVERIFY(fs::remove(request.output / "labels"));
        writeFileSafely(request.output / ".zattrs", R"({"multiscales": [{"name": "raw"}]})", true);
        QVERIFY_THROWS_EXCEPTION(OutputError, exportApr(file, request));
        QCOMPARE(fs::file_size(request.output / ".zattrs"), 34U);
    }

    void neverReplacesAnExportThatWasConvertedAgain() {
        test::writeApr(m_file, test::BlobSource({5, 48, 64}, VoxelType::UInt16));
        Job job;
        job.input = m_folder / "again.ome.zarr";
        job.output = m_folder / "again.apr";
        exportApr(AprFile(m_file), requestFor("again.ome.zarr"));
        QCOMPARE(test::runAlone(job).state, JobState::Done);
        QVERIFY_THROWS_EXCEPTION(OutputError, exportApr(AprFile(job.output), requestFor("again.ome.zarr/")));
    }

    void estimatesTheSize() {
        // With more strips and chunks than the estimate reads.
        test::writeApr(m_file, test::BlobSource({33, 300, 280}, VoxelType::UInt16, 3, 9));
        const AprFile file(m_file);
        for (const char* name : {"s.tif", "s.zarr", "s.h5", "s.vtkhdf"}) {
            for (const bool uncompressed : {false, true}) {
                ExportRequest request = requestFor(name);
                request.uncompressed = uncompressed;
                request.region =
                    uncompressed ? std::optional(Box{{0, 16}, {40, 240}, {0, 280}}) : std::nullopt;
                const auto estimate = static_cast<double>(estimateExportBytes(file, request));
                const double share = estimate / static_cast<double>(exportApr(file, request));
                QVERIFY2(share > 0.85 && share < 1.15, qPrintable(QString("%1: %2").arg(name).arg(share)));
            }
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
                const std::uint64_t bytes = exportApr(file, request);
                QCOMPARE(bytes, fs::file_size(request.output));
                QCOMPARE(std::cmp_greater(bytes, 2 * shape.count()), uncompressed);
                QVERIFY(test::voxelsAsFloats(*openSource(request.output)->volume(0, 0)) ==
                        test::voxelsAsFloats(*file.volume(0, 0)));
            }
        }
    }

    void deflatedRowsComeBack() {
        std::mt19937 random(1);
        RowDeflater deflater;
        const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
            libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
        for (int round = 0; round < 300; ++round) {
            const auto type = static_cast<VoxelType>(round % 3);
            const std::size_t voxelBytes = bytesPerVoxel(type);
            // Also rows that are as long as a match can reach, and longer.
            const std::array<std::size_t, 4> widths{1 + random() % 9, 1 + random() % 3000,
                                                    32'768 / voxelBytes, 32'768 / voxelBytes + 1};
            const std::size_t rowBytes = widths[random() % widths.size()] * voxelBytes;
            std::vector<std::byte> rows(roundUp<std::size_t>(65'536 + random() % 9000, rowBytes));
            const std::size_t longestRun = std::size_t{1} << random() % 16;
            const std::size_t values = std::size_t{1} << random() % 9;
            for (std::size_t at = 0; at < rows.size();) {
                const std::size_t back = std::array<std::size_t, 3>{0, voxelBytes, rowBytes}[random() % 3];
                for (const std::size_t end =
                         std::min(rows.size(), at + (1 + random() % longestRun) * voxelBytes);
                     at < end; ++at) {
                    // A rare byte has a long code.
                    const std::size_t limit = at / 64 % 97 == 50 ? 256 : values;
                    rows[at] =
                        back != 0 && at >= back ? rows[at - back] : static_cast<std::byte>(random() % limit);
                }
            }
            std::vector<std::byte> room(RowDeflater::roomFor(rows.size()));
            const std::span stream =
                deflater.deflate(rows, type, static_cast<int>(rowBytes / voxelBytes), room.data());
            QCOMPARE_LE(stream.size(), Deflater::bound(rows.size()));
            std::vector<std::byte> back(rows.size());
            QCOMPARE(libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), back.data(),
                                                back.size(), nullptr),
                     LIBDEFLATE_SUCCESS);
            QVERIFY(back == rows);
        }
    }

    void deflatesNoiseWithinItsBound() {
        std::mt19937 random(1);
        RowDeflater deflater;
        for (const std::size_t size : {1, 100, 65'535, 65'536, 1 << 20}) {
            std::vector<std::byte> strip(size);
            std::ranges::generate(strip, [&] { return static_cast<std::byte>(random()); });
            std::vector<std::byte> stream(RowDeflater::roomFor(size));
            const std::size_t deflated = deflater.deflate(strip, VoxelType::UInt8, 1, stream.data()).size();
            QCOMPARE_GT(deflated, size);
            QCOMPARE_LE(deflated, Deflater::bound(size));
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
        const auto exported = openSource(request.output);
        for (int index = 0; index < 6; ++index) {
            QVERIFY(
                test::voxelsAsFloats(*exported->volume(index % 2, index / 2)) ==
                test::voxelsAsFloats(*file.volume(request.channels[index % 2], request.times[index / 2])));
        }
    }

    void omeZarrCarriesTheAcquisition() {
        const test::BlobSource source({5, 20, 30}, VoxelType::UInt16, 2, 3);
        test::writeApr(m_file, source);
        for (const OmeZarrVersion version : {OmeZarrVersion::V04, OmeZarrVersion::V05}) {
            ExportRequest request = requestFor("c.zarr");
            request.times = {0, 2};
            request.zarrVersion = version;
            exportApr(AprFile(m_file), request);
            const SourceDescription exported = openSource(request.output)->description();
            QCOMPARE(exported.format, "OME-Zarr");
            QVERIFY(exported.notes.empty());
            QCOMPARE(exported.channels.at(1).name, source.facts.channels[1].name);
            QCOMPARE(exported.channels.at(1).colour, source.facts.channels[1].colour);
            QCOMPARE(exported.timeIntervalSeconds, 3.0);
        }
    }

    void omeZarrCarriesTheContrastOfValuesButNotOfLevels() {
        test::BlobSource source({5, 20, 30}, VoxelType::UInt16);
        source.facts.channels[0].displayRange = {{90, 700}};
        test::writeApr(m_file, source);
        ExportRequest request = requestFor("c.zarr");
        const auto exportedRange = [&] {
            exportApr(AprFile(m_file), request);
            return openSource(request.output)->description().channels.at(0).displayRange.value();
        };
        QCOMPARE(exportedRange(), (DisplayRange{90, 700}));
        request.mode = ReconstructionMode::Levels;
        QCOMPARE_LT(exportedRange().high, 10);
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
        request = requestFor("d.zarr");
        for (const Box& outside : {Box{{0, 41}, {0, 9}, {0, 9}}, Box{{0, 9}, {100, INT_MAX}, {0, 9}}}) {
            request.region = outside;
            QVERIFY_THROWS_EXCEPTION(SettingsError, exportApr(file, request));
        }
        for (const auto& [name, downsampling] : {std::pair{"d.tif", 3}, {"d.vtkhdf", 2}}) {
            request = requestFor(name);
            request.downsampling = downsampling;
            QVERIFY_THROWS_EXCEPTION(SettingsError, exportApr(file, request));
        }
        for (const char* name : {"d.tif", "d.zarr", "d.h5", "d.vtkhdf"}) {
            const std::stop_source stop;
            const RunControl control{stop.get_token(), [&](double) { stop.request_stop(); }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, exportApr(file, requestFor(name), control));
        }
        QCOMPARE(std::distance(fs::directory_iterator(m_folder), {}), filesBefore);
    }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "export_test.moc"
