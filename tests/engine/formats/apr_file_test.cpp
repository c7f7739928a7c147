#include "engine/formats/apr/apr_file.h"
#include "engine/formats/apr/apr_summary.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/formats/hdf5/objects.h"
#include "engine/formats/specimen/specimen.h"
#include "engine/jobs/verify/verify.h"
#include "engine/tuning/presets.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

// Before Qt, which makes a macro of a name that oneTBB uses.
#include <tbb/task_arena.h>

#include <QTemporaryDir>
#include <QTest>

#include <numeric>
#include <random>

using namespace apr;
namespace fs = std::filesystem;

namespace {

std::vector<float> constantVoxels(const ParticleSet& particles, int channel) {
    return test::voxelsAsFloats(*reconstruct(particles, channel, ReconstructionMode::Constant, "memory"));
}

QByteArray bytesOf(const fs::path& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace

class AprFileTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    fs::path m_file = m_folder.filePath("細胞 a.apr").toStdString();

    [[nodiscard]] QString refusal() const {
        return QString::fromStdString(test::failureOf([this] { const AprFile file(m_file); }));
    }

    /// Writes a small file and replaces one of its attributes.
    template <class Value>
    void writeWith(const char* object, const std::string& name, const Value& value) const {
        test::writeApr(m_file, test::BlobSource({5, 20, 30}, VoxelType::UInt16));
        const hdf5::Handle file = hdf5::openFileForUpdate(m_file);
        const hdf5::Handle group = hdf5::own(H5Gopen2, file, object, H5P_DEFAULT);
        hdf5::call(H5Adelete, group, name.c_str());
        if constexpr (std::is_arithmetic_v<Value>) {
            hdf5::writeNumber(group, name, value);
        } else {
            hdf5::writeText(group, name, value);
        }
    }

    /// `sums` are of the voxels, as pyapr 1.0.7 reconstructs them.
    static void checkReleasedFile(const AprFile& file, const std::array<double, 4>& sums) {
        QCOMPARE(verifyApr(file.description().path, nullptr).fault, "");
        for (int index = 0; index < 4; ++index) {
            const std::vector<float> voxels = test::voxelsAsFloats(*file.volume(index % 2, index / 2));
            QCOMPARE(std::accumulate(voxels.begin(), voxels.end(), 0.0), sums[index]);
        }
        const SourceDescription& image = file.description();
        QCOMPARE(image.shape, (Shape{12, 40, 50}));
        QCOMPARE(image.voxelSizeUm, (LengthsUm{2.0, 0.5, 0.25}));
        QCOMPARE(image.timeIntervalSeconds, 30.0);
        QCOMPARE(image.channels.at(1).name, "GFP");
        QVERIFY(image.metadata.at(0).text.ends_with("</OME>"));
    }

private slots:
    void givesBackEveryChannelAndTimePoint() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            for (const Shape shape : {Shape{1, 1, 1}, {1, 1, 300}, {3, 2, 1}, {1, 65, 33}, {17, 40, 29}}) {
                const test::BlobSource source(shape, type, 2, 2);
                test::writeApr(m_file, source);
                const AprFile file(m_file);
                QCOMPARE(file.description().shape, shape);
                for (int time = 0; time < 2; ++time) {
                    const auto particles =
                        test::particlesOf({source.volume(0, time), source.volume(1, time)});
                    QVERIFY(test::voxelsAsFloats(*file.volume(0, time)) == constantVoxels(particles, 0));
                    QVERIFY(test::voxelsAsFloats(*file.volume(1, time)) == constantVoxels(particles, 1));
                    const auto counts = file.particlesPerLevel(1, time);
                    QCOMPARE(std::reduce(counts.begin(), counts.end()), particles.particles->size());
                }
            }
        }
    }

    void aSharedSkeletonGivesTheSameFiles() {
        const test::BlobSource source({1, 65, 33}, VoxelType::UInt16, 1, 3);
        const auto written = [&](int time, const std::shared_ptr<AprSkeleton>& skeleton) {
            SafeOutput output(m_file, true);
            AprWriter writer(output, test::recordOf(source), skeleton);
            writer.addTimePoint(test::particlesOf({source.volume(0, time)}), time);
            writer.finish();
            output.commit();
            return bytesOf(m_file);
        };
        const auto shared = std::make_shared<AprSkeleton>();
        for (int time = 0; time < 3; ++time) {
            QCOMPARE(written(time, shared), written(time, std::make_shared<AprSkeleton>()));
            QVERIFY(!shared->image.empty());
            QCOMPARE(verifyApr(m_file, &source).fault, "");
        }
    }

    void manyChunksAreTheSameOnAnyNumberOfThreads() {
        test::BlobSource source({24, 200, 250}, VoxelType::UInt16);
        source.volumes = {test::makeVolume(source.facts.shape, VoxelType::UInt16, [](int z, int y, int x) {
            return (z * 131 + y * y * 7 + x * x * y) % 4001;
        })};
        const ParticleSet particles = test::particlesOf(source.volumes);
        QVERIFY(particles.particles->size() > 500'000);
        tbb::task_arena(1).execute([&] { test::writeApr(m_file, source); });
        const QByteArray serial = bytesOf(m_file);
        test::writeApr(m_file, source);
        QVERIFY(bytesOf(m_file) == serial);
        QVERIFY(std::abs(static_cast<double>(estimateAprBytes(particles, {})) / serial.size() - 1) < 0.02);
        const AprFile withTinyCache(m_file, 1);
        withTinyCache.checkChecksums();
        QVERIFY(test::voxelsAsFloats(*withTinyCache.volume(0, 0)) == constantVoxels(particles, 0));
    }

    void anyBoxOfManyChunksEqualsItsParticles() {
        std::mt19937 random(3);
        const auto range = [&](int length) {
            const int begin = static_cast<int>(random() % length);
            return Range{begin, begin + 1 + static_cast<int>(random() % (length - begin))};
        };
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            test::BlobSource source({21, 250, 301}, type);
            source.volumes = {test::makeVolume(source.facts.shape, type, [&](int z, int y, int x) {
                return (x / 29 + y / 31 + z / 9) % 3 == 0 ? 0 : random() % 250;
            })};
            const ParticleSet particles = test::particlesOf(source.volumes);
            QVERIFY(particles.particles->size() > 500'000);
            test::writeApr(m_file, source);
            ParticleSet treeless = particles;
            treeless.tree = nullptr;
            for (int round = 0; round < 30; ++round) {
                const int downsampling = 1 << round % 3;
                const auto mode = ReconstructionMode::Constant;
                const auto wanted =
                    reconstruct(downsampling == 1 ? treeless : particles, 0, mode, "memory", downsampling);
                const Box box{range(wanted->shape().z), range(wanted->shape().y), range(wanted->shape().x)};
                QVERIFY(readAsFloats(*AprFile(m_file).volume(0, 0, mode, downsampling), box) ==
                        readAsFloats(*wanted, box));
            }
            QByteArray bytes = bytesOf(m_file);
            bytes[bytes.size() / 2] ^= 4;
            QFile file(m_file);
            QVERIFY(file.open(QIODevice::WriteOnly) && file.write(bytes) == bytes.size() && file.flush());
            const std::string failure =
                test::failureOf([&] { test::voxelsAsFloats(*AprFile(m_file).volume(0, 0)); });
            QVERIFY2(failure.find("it is damaged") != std::string::npos, failure.c_str());
        }
    }

    void keepsWhatWasKnownOfTheSource() {
        const test::BlobSource source({9, 30, 40}, VoxelType::UInt16, 3, 5);
        AprRecord record = test::recordOf(source);
        record.source.channels[2].displayRange = {{-2.5, 900}};
        record.channels = {record.channels[2], record.channels[0]};
        record.channels[1].thresholds.intensity = 110.5F;
        record.region = Box{{1, 8}, {2, 30}, {5, 33}};
        record.sourceOptions.axes = "TZCYX";
        record.settingsJson = R"({"smoothing":4.5})";
        record.fingerprint = "abc";
        test::writeApr(m_file, source, record, {0, 2, 4});
        const AprFile file(m_file);
        const SourceDescription& stored = file.description();
        QCOMPARE(stored.shape, record.region->shape());
        QCOMPARE(stored.timePoints, 3);
        QCOMPARE(stored.timeIntervalSeconds, 3.0);
        QCOMPARE(stored.voxelSizeUm, source.facts.voxelSizeUm);
        QCOMPARE(stored.stagePositionUm, source.facts.stagePositionUm);
        QCOMPARE(stored.channels.at(0).name, source.facts.channels[2].name);
        QCOMPARE(stored.channels.at(0).colour, source.facts.channels[2].colour);
        QCOMPARE(stored.channels.at(0).displayRange, (DisplayRange{-2.5, 900}));
        QCOMPARE(stored.channels.at(1).displayRange, std::nullopt);
        QCOMPARE(stored.metadata.at(0).text, source.facts.metadata[0].text);
        const AprFacts& facts = file.facts();
        QCOMPARE(facts.channels.at(0).thresholds, record.channels[0].thresholds);
        QCOMPARE(facts.channels.at(1).thresholds, record.channels[1].thresholds);
        QCOMPARE(facts.origin->region, record.region);
        QCOMPARE(facts.origin->times, (std::vector{0, 2, 4}));
        QCOMPARE(facts.origin->options.axes, "TZCYX");
        QCOMPARE(facts.settingsJson, record.settingsJson);
        QCOMPARE(facts.fingerprint, "abc");
    }

    void holdsMoreChecksumsThanFitAPlainAttribute() {
        const test::BlobSource source({2, 3, 4}, VoxelType::UInt8, 12, 60);
        test::writeApr(m_file, source);
        const AprFile file(m_file);
        QCOMPARE(file.facts().checksums.size(), 60 * 2 * 14 + 1);
        QVERIFY(test::voxelsAsFloats(*file.volume(10, 11)) == test::voxelsAsFloats(*source.volume(10, 11)));
    }

    /// Never write this file anew either: release 1.0 made it with --quantize 1.5 from the specimen below.
    void opensAQuantizedFileOfRelease1() {
        const fs::path path = QFINDTESTDATA("release_1_0_quantized.apr").toStdString();
        const AprFile file(path);
        QCOMPARE(file.facts().quantization, 1.5F);
        const std::vector<float> voxels = test::voxelsAsFloats(*file.volume(0, 0));
        // As pyapr 1.0.7 reconstructs it.
        QCOMPARE(std::accumulate(voxels.begin(), voxels.end(), 0.0), 4102092.0);
        const fs::path source = m_file.parent_path() / "specimen.tif";
        writeSpecimen(source, {{12, 40, 50}});
        QCOMPARE(verifyApr(path, source).fault, "");
    }

    void masksLibAprsGarbage() {
        writeWith("/ParticleRepr/t", "x_num", std::uint64_t{0xDEAD} << 32 | 20);
        QCOMPARE(AprFile(m_file).description().shape, (Shape{5, 20, 30}));
    }

    void refusesWhatItCannotTrust() {
        writeWith("/", "apr_studio", std::string(R"({"format_version": 2})"));
        QVERIFY(refusal().contains("a.apr: it has format version 2, which is newer"));
        writeWith("/", "apr_studio", std::string(100'000, '['));
        QVERIFY(refusal().contains("is damaged"));
        writeWith("/ParticleRepr/t", "x_num", std::uint64_t{21});
        QVERIFY(refusal().contains("do not fit the size of the image"));
        writeWith("/ParticleRepr/t", "z_num", std::uint64_t{70'000});
        QVERIFY(refusal().contains("an axis of 70000 voxels"));
        writeWith("/ParticleRepr/t", "total_number_particles", std::uint64_t{7});
        QVERIFY(refusal().contains("wrong number of particles"));
        writeWith("/ParticleRepr/t", "compress_type", 2);
        QVERIFY(refusal().contains("unknown order or coding"));
        hdf5::call(H5Lmove, hdf5::openFileForUpdate(m_file), "/ParticleRepr/t/y_vec", H5L_SAME_LOC,
                   "/ParticleRepr/t/map_level", H5P_DEFAULT, H5P_DEFAULT);
        QVERIFY(refusal().contains("old map layout"));
        fs::resize_file(m_file, fs::file_size(m_file) / 2);
        QVERIFY(refusal().contains("truncated"));
        hdf5::createFile(m_file).close();
        QVERIFY(refusal().contains("not an .apr file"));
        fs::resize_file(m_file, 0);
        QVERIFY(refusal().contains("empty"));
        fs::remove(m_file);
        QVERIFY(refusal().contains("No such file"));
    }

    /// Never write this file anew: it stands for the files that users of release 1.0 have.
    void opensAFileOfRelease1() {
        const fs::path path = QFINDTESTDATA("release_1_0.apr").toStdString();
        const AprFile file(path);
        checkReleasedFile(file, {2723307.0, 3923449.0, 2723776.0, 3923526.0});
        QCOMPARE(file.facts().measuredErrors.at(1).largest, 37.0);
        const std::vector<SummaryLine> summary = aprSummary(file);
        QCOMPARE(std::ranges::count(summary, SummaryLine{"Written by", "APR Studio 1.0.0"}), 1);
        const MethodParameters method = readPreset(path).settings.method;
        QCOMPARE(method.fields.smoothing, 2.0F);
        QCOMPARE(method.relativeError, 0.2F);
    }

    /// Never write this file anew: it stands for the files that users of release 1.1 have. It was made with
    /// --single-file --verify --guard 5 --steering-channels 0.
    void opensAFileOfRelease11() {
        const fs::path path = QFINDTESTDATA("release_1_1.apr").toStdString();
        const AprFile file(path);
        checkReleasedFile(file, {3008862.0, 4209427.0, 3968630.0, 5166861.0});
        const AprFacts& facts = file.facts();
        QCOMPARE(facts.channels.at(0).thresholds.guard, 5.0F);
        QVERIFY(facts.channels.at(0).thresholds.gradientFollowsNoise);
        QCOMPARE(facts.channels.at(0).noiseCurves.at(1).dark, 13.229641F);
        QVERIFY(!facts.channels.at(1).steers);
        QCOMPARE(facts.measuredErrors.at(0).lostPlaces, 0U);
        QCOMPARE(facts.measuredErrors.at(1).lostPlaces, 33U);
        QCOMPARE(facts.measuredErrors.at(1).worstLoss, -24.964111328125);
        const Settings settings = readPreset(path).settings;
        QCOMPARE(settings.guard, 5.0F);
        QCOMPARE(settings.steeringChannels, std::vector{0});
    }

    /// Never write this file anew either: release 1.1 made it with --preset compact from the specimen below.
    void opensACompactFileOfRelease11() {
        const fs::path path = QFINDTESTDATA("release_1_1_compact.apr").toStdString();
        const AprFile file(path);
        QCOMPARE(file.facts().channels.at(0).quantize, 1.0F);
        QCOMPARE(readPreset(path).settings.preset, Preset::Compact);
        const std::vector<float> voxels = test::voxelsAsFloats(*file.volume(0, 0));
        // As pyapr 1.0.7 reconstructs it.
        QCOMPARE(std::accumulate(voxels.begin(), voxels.end(), 0.0), 4123616.0);
        const fs::path source = m_file.parent_path() / "compact_specimen.tif";
        writeSpecimen(source, {{12, 40, 50}});
        QCOMPARE(verifyApr(path, source).fault, "");
    }

    /// Nor this one: release 1.1 made it with --preset lossless from random voxels of 20 and 21, with a saved
    /// contrast. It is long enough for chunks that are stored in parts.
    void opensALongFileOfRelease11() {
        const fs::path path = QFINDTESTDATA("release_1_1_parts.apr").toStdString();
        const AprFile file(path);
        QCOMPARE(file.description().channels.at(0).displayRange, (DisplayRange{5, 40}));
        const std::vector<float> voxels = test::voxelsAsFloats(*file.volume(0, 0));
        double weightedSum = 0;
        for (std::size_t index = 0; index < voxels.size(); ++index) {
            weightedSum += voxels[index] * static_cast<double>(index % 251);
        }
        // That of the source.
        QCOMPARE(weightedSum, 1023339121.0);
        QCOMPARE(verifyApr(path, nullptr).fault, "");
    }
};

QTEST_GUILESS_MAIN(AprFileTest)
#include "apr_file_test.moc"
