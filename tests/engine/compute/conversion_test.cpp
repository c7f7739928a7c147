#include "engine/base/errors.h"
#include "tests/engine/compute/conversion_cases.h"
#include "tests/engine/compute/tested_backend.h"
#include "tests/support/forwarding_backend.h"
#include "tests/support/test_volumes.h"
#include "tests/support/watched_volume.h"

#include <QTemporaryDir>

#include <atomic>

using namespace apr;
using namespace apr::test;

namespace {

std::shared_ptr<WatchedVolume> watch(Conversion& conversion, Shape chunk = {}) {
    auto watched = std::make_shared<WatchedVolume>(conversion.channels[0].volume, chunk);
    conversion.channels[0].volume = watched;
    return watched;
}

/// Presents any backend as a card with the given memory, and notes the most that was in use.
class SmallCard final : public ForwardingBackend {
public:
    SmallCard(Backend& real, std::size_t bytes) : ForwardingBackend(real), m_bytes(bytes) {}

    [[nodiscard]] bool isGpu() const override { return true; }
    [[nodiscard]] BackendLimits limits() const override {
        return {m_bytes, 0, ForwardingBackend::limits().slabVoxels};
    }

    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override {
        peakBytes = std::max(peakBytes, m_usedBytes += bytes);
        const std::shared_ptr<std::byte> memory = ForwardingBackend::allocate(bytes);
        return {memory.get(), [this, bytes, memory](std::byte*) { m_usedBytes -= bytes; }};
    }

    std::size_t peakBytes = 0;

private:
    std::size_t m_bytes;
    std::size_t m_usedBytes = 0;
};

} // namespace

class ConversionTest : public OnEachBackend {
    Q_OBJECT

private slots:
    void readsEachChunkOnce() {
        Conversion conversion = blobConversion({300, 70, 50}, VoxelType::UInt16, 1);
        const ParticleSet expected = convert(backend(), conversion).particles;
        const auto volume = watch(conversion, {24, 16, 16});
        PassPlan plan = planPass(backend(), conversion);
        plan.levelPlan.slabPlanes = segmentLength;
        const ConversionResult result = convert(backend(), conversion, plan, {});
        QCOMPARE(volume->voxelsRead, volume->shape().count());
        QCOMPARE(volume->chunksCut, 0);
        QCOMPARE(result.readFactor, 1.0);
        QVERIFY(sameBits(result.particles, expected));
    }

    void reportsWhatBandsReadAgain() {
        Conversion conversion = blobConversion({20, 300, 50}, VoxelType::UInt8, 2);
        const auto volume = watch(conversion);
        const double factor = convert(backend(), conversion, smallestPlan(conversion, 3), {}).readFactor;
        QCOMPARE_GT(factor, 2);
        QCOMPARE(std::llround(factor * static_cast<double>(volume->shape().count())), volume->voxelsRead);
    }

    void aSmallCardGetsSmallerBlocks() {
        const Conversion conversion = blobConversion({70, 700, 300}, VoxelType::UInt16, 3);
        SmallCard roomy(backend(), std::size_t{1} << 40);
        const ParticleSet expected = convert(roomy, conversion).particles;
        SmallCard small(backend(), roomy.peakBytes / 2);
        const ConversionResult result = convert(small, conversion);
        QCOMPARE_LE(small.peakBytes, roomy.peakBytes / 2);
        QVERIFY(sameBits(result.particles, expected));
        SmallCard tiny(backend(), 1000);
        QVERIFY_THROWS_EXCEPTION(DeviceError, static_cast<void>(convert(tiny, conversion)));
    }

    void memoryDoesNotGrowWithDepth() {
        const auto bytesFor = [&](int depth) {
            Conversion conversion;
            conversion.channels.push_back(
                {std::make_shared<MemoryVolume>(Shape{depth, 2048, 2048}, VoxelType::UInt16, nullptr), {}});
            conversion.memoryBytes = std::size_t{2} << 30;
            const PassPlan plan = planPass(backend(), conversion);
            return conversion.memoryBytes - plan.spoolBytes;
        };
        QCOMPARE_LT(bytesFor(maxAxisLength), bytesFor(256) + (std::size_t{128} << 20));
    }

    void tooSmallABudgetIsRefused() {
        Conversion conversion = blobConversion({40, 200, 60}, VoxelType::UInt16, 4);
        conversion.memoryBytes = leastMemoryBytes(backend(), conversion) - 1;
        QVERIFY_THROWS_EXCEPTION(MemoryError, static_cast<void>(convert(backend(), conversion)));
    }

    void spilledParticlesLeaveNoFile() {
        const QTemporaryDir folder;
        Conversion conversion = blobConversion({40, 50, 60}, VoxelType::UInt16, 5);
        conversion.spillFolder = folder.path().toStdString();
        const ConversionResult result = convert(backend(), conversion, smallestPlan(conversion, 3), {});
        QVERIFY(std::filesystem::is_empty(conversion.spillFolder));
        QCOMPARE(differenceFromOracle(conversion, result.particles), "");
        conversion.spillFolder /= "missing";
        QVERIFY_THROWS_EXCEPTION(
            OutputError, static_cast<void>(convert(backend(), conversion, smallestPlan(conversion, 3), {})));
    }

    void progressRisesToOne() {
        Conversion conversion = blobConversion({100, 70, 20}, VoxelType::UInt8, 6);
        conversion.method.fields.constantScale = true;
        std::vector<double> shares;
        static_cast<void>(convert(backend(), conversion, smallestPlan(conversion, 3),
                                  {{}, [&](double share) { shares.push_back(share); }}));
        QCOMPARE_GT(shares.size(), 10);
        QVERIFY(std::ranges::is_sorted(shares));
        QCOMPARE(shares.back(), 1.0);
    }

    void theBackendSurvivesCancellingAndFailing() {
        Conversion conversion = blobConversion({200, 40, 40}, VoxelType::UInt16, 7);
        const ParticleSet expected = convert(backend(), conversion).particles;
        const PassPlan plan = smallestPlan(conversion, 3);
        std::stop_source stop;
        const RunControl cancelling{stop.get_token(), [&](double) { stop.request_stop(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 static_cast<void>(convert(backend(), conversion, plan, cancelling)));
        const auto volume = watch(conversion);
        volume->unreadablePlane = 150;
        QVERIFY_THROWS_EXCEPTION(InputError, static_cast<void>(convert(backend(), conversion, plan, {})));
        volume->unreadablePlane = -1;
        QVERIFY(sameBits(convert(backend(), conversion, plan, {}).particles, expected));
    }

    void mismatchedInputsAreRefused() {
        Conversion conversion = blobConversion({4, 5, 6}, VoxelType::UInt8, 8);
        conversion.mask = makeBlobs({4, 5, 7}, VoxelType::UInt8, 8);
        QVERIFY_THROWS_EXCEPTION(InputError, checkConversion(conversion));
        conversion.mask = nullptr;
        conversion.channels[0].steers = false;
        QVERIFY_THROWS_EXCEPTION(SettingsError, checkConversion(conversion));
        QVERIFY_THROWS_EXCEPTION(InputError,
                                 checkConversion(blobConversion({1, 1, 65536}, VoxelType::UInt8, 8)));
    }

    void rowsOfLargeChunksGiveTheSameResult() {
        Conversion conversion = blobConversion({70, 140, 1000}, VoxelType::UInt16, 9);
        const ParticleSet expected = convert(backend(), conversion).particles;
        const auto watched = watch(conversion, {32, 128, 192});
        QVERIFY(sameBits(convert(backend(), conversion).particles, expected));
        QCOMPARE(watched->voxelsRead.load(), watched->shape().count());
    }

    void pinnedVoxelsGiveTheSameResult() {
        if (!backend().isGpu()) {
            QSKIP("only cards fetch pinned memory");
        }
        const Conversion conversion = blobConversion({100, 150, 37}, VoxelType::UInt16, 9);
        const ParticleSet expected = convert(backend(), conversion).particles;
        const Volume& volume = *conversion.channels[0].volume;
        const auto pinned = pinForUpload(volume.memory(), volume.shape().count() * sizeof(std::uint16_t));
        QVERIFY(
            sameBits(convert(backend(), conversion, smallestPlan(conversion, 3), {}).particles, expected));
    }
};

QTEST_GUILESS_MAIN(ConversionTest)
#include "conversion_test.moc"
