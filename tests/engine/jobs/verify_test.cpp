#include "engine/formats/apr/apr_file.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/jobs/verify/verify.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>
#include <QTest>

#include <cfloat>
#include <fstream>

using namespace apr;
namespace fs = std::filesystem;

namespace {

using Change = std::function<double(double value, int z, int y, int x)>;

std::shared_ptr<const Volume> changed(const Volume& volume, const Change& change) {
    const std::vector<float> voxels = test::voxelsAsFloats(volume);
    const Shape shape = volume.shape();
    return test::makeVolume(shape, volume.type(), [&](int z, int y, int x) {
        return change(voxels[(z * shape.y + y) * shape.x + x], z, y, x);
    });
}

MeasuredError plainError(const Volume& source, const Volume& reconstruction) {
    const std::vector<float> wanted = test::voxelsAsFloats(source);
    const std::vector<float> found = test::voxelsAsFloats(reconstruction);
    MeasuredError error;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const double difference = std::abs(double{wanted[i]} - found[i]);
        error.rmse += difference * difference / static_cast<double>(wanted.size());
        error.largest = std::max(error.largest, difference);
    }
    error.rmse = std::sqrt(error.rmse);
    error.psnrDb =
        20 * std::log10((double{std::ranges::max(wanted)} - std::ranges::min(wanted)) / error.rmse);
    return error;
}

void flipBit(const fs::path& path, std::size_t byte, int bit) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int old = file.seekg(static_cast<std::streamoff>(byte)).get();
    file.seekp(static_cast<std::streamoff>(byte)).put(static_cast<char>(old ^ 1 << bit));
}

} // namespace

class VerifyTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    fs::path m_file = m_folder.filePath("a.apr").toStdString();

    [[nodiscard]] QString faultAgainst(const ImageSource& source) const {
        return QString::fromStdString(verifyApr(m_file, &source).fault);
    }

private slots:
    void measuresTheErrorOfAnyShapeAndType() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            for (const Shape shape :
                 {Shape{1, 1, 1}, {2, 3, 4}, {1, 1, 700}, {300, 2, 3}, {1, 333, 900}, {35, 50, 1030}}) {
                const test::BlobSource source(shape, type);
                test::writeApr(m_file, source, test::recordOf(source), {}, type != VoxelType::UInt8);
                QCOMPARE(verifyApr(m_file, nullptr).fault, "");
                const VerifyReport report = verifyApr(m_file, &source);
                QCOMPARE(report.fault, "");
                const MeasuredError found = report.channels.at(0).error;
                const MeasuredError wanted = plainError(*source.volume(0, 0), *AprFile(m_file).volume(0, 0));
                QCOMPARE(found.largest, wanted.largest);
                QCOMPARE(report.channels[0].largest.has_value(), wanted.largest > 0);
                QVERIFY(std::abs(found.rmse - wanted.rmse) < 1e-6);
                QVERIFY(wanted.rmse == 0 ? std::isinf(found.psnrDb)
                                         : std::abs(found.psnrDb - wanted.psnrDb) < 1e-6);
            }
        }
    }

    void followsTheRecordedSelection() {
        const test::BlobSource source({20, 50, 60}, VoxelType::UInt16, 3, 3);
        AprRecord record = test::recordOf(source);
        record.channels = {record.channels[2], record.channels[1]};
        record.region = Box{{3, 20}, {7, 44}, {1, 58}};
        test::writeApr(m_file, source, record, {2, 1});
        QCOMPARE(faultAgainst(source), "");
        QVERIFY(faultAgainst(test::BlobSource({20, 50, 60}, VoxelType::UInt16, 2, 3))
                    .contains("has no channel 2"));
        const std::string warning =
            "It holds only a part of the source: channels 2,1 of 3; time points 2,1 of 3; "
            "the crop z 3 to 19, y 7 to 43, x 1 to 57 of 20 × 50 × 60.";
        QCOMPARE(verifyApr(m_file, &source).partial, warning);
        QCOMPARE(verifyApr(m_file, nullptr).partial, warning);
    }

    void warnsOfOtherSeries() {
        test::BlobSource source({5, 20, 20}, VoxelType::UInt8);
        test::writeApr(m_file, source);
        QCOMPARE(verifyApr(m_file, &source).partial, "");
        source.facts.series.resize(6);
        QVERIFY(verifyApr(m_file, &source).partial.ends_with(": series 0 of 6."));
        test::writeApr(m_file, source);
        QVERIFY(verifyApr(m_file, nullptr).partial.ends_with(": series 0 of 6."));
    }

    void anExtremeFloatHidesNoOtherDifference() {
        test::BlobSource source({40, 130, 140}, VoxelType::Float32);
        const auto flat = [&](double step) {
            return test::makeVolume(source.facts.shape, VoxelType::Float32, [step](int z, int y, int x) {
                return z + y + x == 0 ? -FLT_MAX : y < 16 && x >= 128 ? 100 + step : 100;
            });
        };
        source.volumes[0] = flat(0);
        test::writeApr(m_file, source);
        QCOMPARE(faultAgainst(source), "");
        source.volumes[0] = flat(1);
        QVERIFY(faultAgainst(source).contains("does not belong"));
    }

    void acceptsTailsThatFadeIntoSubnormalNumbers() {
        test::BlobSource source({40, 80, 80}, VoxelType::Float32);
        source.volumes[0] = test::makeVolume(source.facts.shape, VoxelType::Float32, [](int z, int y, int x) {
            return 1000 * std::exp(-(z * z + y * y + x * x) / 30.0);
        });
        test::writeApr(m_file, source);
        QCOMPARE(faultAgainst(source), "");
    }

    void leavesOutVoxelsThatAreNotFinite() {
        test::BlobSource source({40, 50, 60}, VoxelType::Float32);
        source.volumes[0] = changed(*source.volumes[0], [](double value, int z, int y, int x) {
            return z < 19 || (y + x) % 37 == 0 ? NAN : (z + y + x) % 101 == 0 ? -INFINITY : value;
        });
        test::writeApr(m_file, source);
        const VerifyReport report = verifyApr(m_file, &source);
        QCOMPARE(report.fault, "");
        QVERIFY(std::isfinite(report.channels.at(0).error.psnrDb));
    }

    void noticesAnotherSource() {
        const Shape shape{40, 70, 80};
        test::BlobSource source(shape, VoxelType::UInt16);
        const auto original = source.volumes[0];
        test::writeApr(m_file, source);
        QVERIFY(faultAgainst(test::BlobSource(shape, VoxelType::UInt16, 1, 1, 9))
                    .contains("does not belong to blobs.tif"));
        QVERIFY(faultAgainst(test::BlobSource({41, 70, 80}, VoxelType::UInt16))
                    .contains("the source has 41 × 70 × 80"));
        QVERIFY(faultAgainst(test::BlobSource(shape, VoxelType::UInt8)).contains("of uint8"));

        const std::vector<float> levels =
            test::voxelsAsFloats(*AprFile(m_file).volume(0, 0, ReconstructionMode::Levels));
        const auto finest = std::ranges::max_element(levels) - levels.begin();
        source.volumes[0] = changed(*original, [&](double value, int z, int y, int x) {
            return value + ((z * shape.y + y) * shape.x + x == finest ? 1 : 0);
        });
        QVERIFY(faultAgainst(source).contains("the particle of side 1 "));
    }

    void checksTheCoarsestCellsToo() {
        test::BlobSource source({70, 130, 140}, VoxelType::UInt16);
        source.volumes[0] =
            test::makeVolume(source.facts.shape, VoxelType::UInt16, [](int, int, int) { return 100; });
        test::writeApr(m_file, source);
        QCOMPARE(faultAgainst(source), "");
        source.volumes[0] = changed(*source.volumes[0], [](double value, int, int y, int x) {
            return value + (y >= 128 && x >= 128);
        });
        QVERIFY(faultAgainst(source).contains(
            "side 64 at z 0, y 128, x 128 holds 100, but the mean of its voxels is 101"));
    }

    void findsWhereAFaintObjectWasLost() {
        test::BlobSource source({40, 90, 100}, VoxelType::UInt16, 1, 2);
        for (int time = 0; time < 2; ++time) {
            source.volumes[time] =
                test::makeVolume(source.facts.shape, VoxelType::UInt16, [time](int z, int y, int x) {
                    const bool isSpot = time == 1 && z == 21 && y == 64 && x == 31;
                    return 100 + (z * 7 + y * 13 + x * 29) % 9 + (isSpot ? 60 : 0);
                });
        }
        test::writeApr(m_file, source);
        const VerifyReport report = verifyApr(m_file, &source);
        const ChannelReport& channel = report.channels.at(0);
        QCOMPARE(channel.lostPerTimePoint, (std::vector<std::uint64_t>{0, 1}));
        const ErrorPlace worst = channel.places.at(0);
        QCOMPARE((std::array{worst.time, worst.z, worst.y, worst.x}), (std::array{1, 20, 64, 30}));
        const ErrorPlace largest = channel.largest.value();
        QCOMPARE((std::array{largest.time, largest.z, largest.y, largest.x}), (std::array{1, 21, 64, 31}));
        QVERIFY(largest.inNoise < worst.inNoise && worst.inNoise < 0);
        VerifyOptions frugal;
        frugal.memoryBytes = 1;
        QCOMPARE(verifyApr(m_file, &source, frugal).channels.at(0).error.rmse, report.channels[0].error.rmse);
    }

    /// A flip may pass only where it changes nothing: in padding, or in how the same data is compressed.
    void findsAnyFlippedBitWithoutTheSource() {
        test::writeApr(m_file, test::BlobSource({10, 24, 28}, VoxelType::UInt16));
        const auto contents = [this] {
            const AprFile file(m_file);
            return std::tuple(test::voxelsAsFloats(*file.volume(0, 0)), file.description().voxelSizeUm,
                              file.description().metadata.at(0).text, file.facts().channels.at(0).thresholds,
                              file.facts().method, file.facts().hasTree, file.facts().checksums);
        };
        const auto original = contents();
        int found = 0;
        constexpr std::size_t stride = 29;
        for (std::size_t byte = 0; byte < fs::file_size(m_file); byte += stride) {
            flipBit(m_file, byte, static_cast<int>(byte % 8));
            const bool passed = verifyApr(m_file, nullptr).passed();
            QVERIFY2(!passed || contents() == original, qPrintable(QString::number(byte)));
            // Opening and exporting check only what they read, and must not give other voxels either.
            test::failureOf([&] { QVERIFY2(contents() == original, qPrintable(QString::number(byte))); });
            found += passed ? 0 : 1;
            flipBit(m_file, byte, static_cast<int>(byte % 8));
        }
        QVERIFY(found > 200);
        QCOMPARE(verifyApr(m_file, nullptr).fault, "");
    }

    void aJobRecordsTheErrorOrKeepsTheOldFile() {
        const test::BlobSource source({20, 40, 50}, VoxelType::UInt16);
        const auto convert = [&](const ParticleSet& particles) {
            SafeOutput output(m_file, true);
            AprWriter writer(output, test::recordOf(source));
            writer.addTimePoint(particles, 0);
            writer.finish();
            const VerifyReport report = verifyAndRecord(output, source);
            output.commit();
            return report.channels.at(0).error.rmse;
        };
        const double rmse = convert(test::particlesOf(source.volumes));
        QVERIFY(rmse > 0);
        QVERIFY_THROWS_EXCEPTION(
            OutputError, convert(test::particlesOf({test::makeBlobs({20, 40, 50}, VoxelType::UInt16, 8)})));
        QCOMPARE(AprFile(m_file).facts().measuredErrors.at(0).rmse, rmse);
        QCOMPARE(faultAgainst(source), "");
    }

    void reportsProgressAndStops() {
        const test::BlobSource source({64, 64, 64}, VoxelType::UInt16, 2);
        test::writeApr(m_file, source);
        std::vector<double> shares;
        QVERIFY(
            verifyApr(m_file, &source, {}, {{}, [&](double share) { shares.push_back(share); }}).passed());
        QVERIFY(std::ranges::is_sorted(shares));
        QCOMPARE(shares.back(), 1.0);
        const std::stop_source stop;
        const RunControl control{stop.get_token(), [&](double share) { share > 0.5 && stop.request_stop(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, static_cast<void>(verifyApr(m_file, &source, {}, control)));
    }
};

QTEST_GUILESS_MAIN(VerifyTest)
#include "verify_test.moc"
