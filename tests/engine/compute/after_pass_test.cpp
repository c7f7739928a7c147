#include "engine/base/interleaved_volume.h"
#include "engine/compute/pipeline/card_encoding.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/jobs/verify/comparison.h"
#include "tests/engine/compute/tested_backend.h"
#include "tests/support/forwarding_backend.h"
#include "tests/support/plain_cells.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>

using namespace apr;
namespace fs = std::filesystem;

namespace {

/// Lets the CPU run the steps that are meant for a card.
class AsCard final : public test::ForwardingBackend {
public:
    AsCard(Backend& real, std::size_t bytes) : ForwardingBackend(real), m_bytes(bytes) {}

    [[nodiscard]] bool isGpu() const override { return true; }
    [[nodiscard]] BackendLimits limits() const override {
        return {m_bytes, 0, ForwardingBackend::limits().slabVoxels};
    }

private:
    std::size_t m_bytes;
};

class CountingEncoder final : public CardEncoder {
public:
    explicit CountingEncoder(Backend& card) : m_real(makeCardEncoder(card)) {}

    bool add(const ChunksToEncode& chunks) override { return m_real->add(chunks) && ++datasets > 0; }
    bool next(EncodedChunks& out) override { return m_real->next(out); }

    int datasets = 0;

private:
    std::unique_ptr<CardEncoder> m_real;
};

/// One of the channels of a file that counts the pixels which are read from it.
class CountedChannel final : public InterleavedVolume {
public:
    CountedChannel(std::shared_ptr<const Volume> voxels, std::atomic<std::int64_t>& pixelsRead)
        : m_voxels(std::move(voxels)), m_pixelsRead(pixelsRead) {}

    [[nodiscard]] Shape shape() const override { return m_voxels->shape(); }
    [[nodiscard]] VoxelType type() const override { return m_voxels->type(); }
    [[nodiscard]] bool sharesPixelsWith(const Volume& /*other*/) const override { return true; }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        readTogether(box, std::array{ChannelOutput{this, out, planeStrideBytes}});
    }
    void readTogether(const Box& box, std::span<const ChannelOutput> channels) const override {
        m_pixelsRead += box.shape().count();
        for (const auto& [volume, out, planeStrideBytes] : channels) {
            dynamic_cast<const CountedChannel&>(*volume).m_voxels->read(box, out, planeStrideBytes);
        }
    }

private:
    std::shared_ptr<const Volume> m_voxels;
    std::atomic<std::int64_t>& m_pixelsRead;
};

ChannelReport compare(Backend& backend, const StoredImage& image, const std::shared_ptr<const Volume>& source,
                      std::size_t memoryBytes = SIZE_MAX) {
    ChannelReport report;
    compareWithSource(backend, std::array{ComparedChannel{image, {source}}}, memoryBytes, {})
        .front()
        .describe(report);
    return report;
}

auto placesOf(const ChannelReport& report) {
    std::vector<std::tuple<int, int, int, double>> places;
    for (const ErrorPlace& place : report.places) {
        places.emplace_back(place.z, place.y, place.x, place.inNoise);
    }
    const ErrorPlace largest = report.largest.value_or(ErrorPlace());
    places.emplace_back(largest.z, largest.y, largest.x, largest.inNoise);
    return places;
}

} // namespace

/// What a backend does with the particles: compressing and verifying them.
class AfterPassTest : public test::OnEachBackend {
    Q_OBJECT

private slots:
    void aCardStoresWhatTheCpuStores_data() {
        QTest::addColumn<VoxelType>("type");
        QTest::addColumn<int>("cardMebibytes");
        QTest::addColumn<bool>("encodes");
        QTest::newRow("uint8") << VoxelType::UInt8 << 2000 << true;
        QTest::newRow("uint16 in two groups") << VoxelType::UInt16 << 330 << true;
        QTest::newRow("float32") << VoxelType::Float32 << 2000 << true;
        QTest::newRow("partly on the card") << VoxelType::UInt16 << 60 << false;
    }
    void aCardStoresWhatTheCpuStores() {
        QFETCH(VoxelType, type);
        QFETCH(int, cardMebibytes);
        const test::BlobSource source({45, 300, 410}, type);
        AsCard card(backend(), static_cast<std::size_t>(cardMebibytes) << 20);
        Conversion conversion;
        conversion.channels = {{source.volumes[0], {}}};
        conversion.channels[0].thresholds.guard = 0;
        const QTemporaryDir folder;
        CountingEncoder encoder(card);
        const auto write = [&](const char* name, CardEncoder* on) {
            const fs::path path = folder.filePath(name).toStdString();
            conversion.staysOnCard = on != nullptr;
            SafeOutput output(path, true);
            AprWriter writer(output, test::recordOf(source));
            writer.addTimePoint(convert(card, conversion).particles, 0, {}, on);
            writer.finish();
            output.commit();
            const AprFile file(path);
            file.checkChecksums();
            return file.facts();
        };
        const AprFacts plain = write("plain.apr", nullptr);
        const AprFacts onCard = write("card.apr", &encoder);
        QTEST(encoder.datasets > 0, "encodes");
        QCOMPARE(onCard.checksums, plain.checksums);
        QVERIFY(onCard.fileBytes < plain.fileBytes + plain.fileBytes / 100);
    }

    void verificationFindsTheSameOnAnyBackendAndBudget() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            for (const Shape shape :
                 {Shape{1, 1, 2}, {3, 4, 3}, {1, 301, 777}, {45, 83, 1031}, {130, 9, 5}}) {
                const auto source = test::makeBlobs(shape, type, 3);
                StoredImage image{"a.apr", test::particlesOf({source}, type != VoxelType::UInt8), {}};
                image.noise.dark = image.leastNoise = 0.25F;
                const ChannelReport wanted = compare(*makeCpuBackend(), image, source);
                QVERIFY(shape.z != 45 || wanted.error.lostPlaces > 0U);
                for (const std::size_t memoryBytes : {std::size_t{1}, SIZE_MAX}) {
                    const ChannelReport found = compare(backend(), image, source, memoryBytes);
                    QCOMPARE(found.error.lostPlaces, wanted.error.lostPlaces);
                    QCOMPARE(placesOf(found), placesOf(wanted));
                    QCOMPARE(found.error.largest, wanted.error.largest);
                    QCOMPARE(found.error.rmse, wanted.error.rmse);
                    QCOMPARE(found.error.rmseInNoise, wanted.error.rmseInNoise);
                }
            }
        }
    }

    void readsInterleavedChannelsOnceToConvertAndOnceToVerify() {
        const Box region{{2, 43}, {5, 300}, {1, 1030}};
        std::atomic<std::int64_t> pixelsRead = 0;
        Conversion conversion;
        Volumes apart;
        for (const int seed : {3, 4, 5}) {
            const auto voxels = test::makeBlobs({45, 301, 1031}, VoxelType::UInt16, seed);
            apart.push_back(cropVolume(voxels, region));
            conversion.channels.push_back(
                {cropVolume(std::make_shared<CountedChannel>(voxels, pixelsRead), region), {}});
        }
        QVERIFY(convert(backend(), conversion).particles.particles->size() > 0);
        QCOMPARE(pixelsRead.exchange(0), region.shape().count());

        std::vector<ComparedChannel> channels;
        for (const auto& voxels : apart) {
            channels.push_back({{"a.apr", test::particlesOf({voxels}, true), {}},
                                {conversion.channels[channels.size()].volume}});
        }
        for (const std::size_t memoryBytes : {SIZE_MAX, std::size_t{1}}) {
            const std::vector<ErrorTotals> errors = compareWithSource(backend(), channels, memoryBytes, {});
            QCOMPARE(pixelsRead.exchange(0) == region.shape().count(), memoryBytes == SIZE_MAX);
            for (std::size_t channel = 0; channel < apart.size(); ++channel) {
                ChannelReport found;
                errors[channel].describe(found);
                const ChannelReport wanted = compare(backend(), channels[channel].image, apart[channel]);
                QCOMPARE(placesOf(found), placesOf(wanted));
                QCOMPARE(found.error.rmse, wanted.error.rmse);
            }
        }
    }

    void verificationTellsAnInfinityFromOtherVoxels() {
        const auto withVoxel = [](double odd) {
            return test::makeVolume({8, 8, 8}, VoxelType::Float32, [odd](int z, int y, int x) {
                return z + y + x == 0 ? odd : z * y * x % 7;
            });
        };
        Conversion conversion;
        conversion.channels = {{withVoxel(HUGE_VAL), {}}};
        conversion.channels[0].thresholds.guard = 0;
        const StoredImage image{"a.apr", convert(backend(), conversion).particles, {}};
        QCOMPARE(compare(backend(), image, withVoxel(HUGE_VAL)).error.largest, 0.0);
        for (const double other : {-HUGE_VAL, std::nan("")}) {
            QVERIFY(QString::fromStdString(test::failureOf([&] {
                        compare(backend(), image, withVoxel(other));
                    })).contains("side 1 at z 0, y 0, x 0 holds inf"));
        }
    }

    void verificationRefusesAnyDamagedCell() {
        const auto source = test::makeBlobs({21, 45, 67}, VoxelType::UInt16, 5);
        const ParticleSet sound = test::particlesOf({source});
        const auto faultOf = [&](bool inTree, bool withTree,
                                 const std::function<void(test::PlainCells&)>& damage) {
            StoredImage image{"a.apr", sound, {}};
            image.particles.tree = withTree ? sound.tree : nullptr;
            auto& list = inTree ? image.particles.tree : image.particles.particles;
            const auto cells = std::make_shared<test::PlainCells>(*list);
            damage(*cells);
            list = cells;
            return QString::fromStdString(test::failureOf([&] { compare(backend(), image, source); }));
        };
        QCOMPARE(faultOf(false, true, [](test::PlainCells&) {}), "");
        for (const auto& [inTree, withTree] : {std::pair{false, false}, {false, true}, {true, true}}) {
            // Steps that grow reach every level.
            for (std::size_t cell = 0; cell < (inTree ? sound.tree : sound.particles)->size();
                 cell += 1 + cell / 3) {
                const auto fault = std::bind_front(faultOf, inTree, withTree);
                QVERIFY(fault([=](test::PlainCells& cells) {
                            ++cells.values[cell];
                        }).contains("but the mean of its voxels"));
                QVERIFY(fault([=](test::PlainCells& cells) {
                            cells.columns[cell] = 70;
                        }).contains("out of order"));
                QVERIFY(fault([=](test::PlainCells& cells) { ++cells.columns[cell]; }).contains("damaged"));
                QVERIFY(fault([=](test::PlainCells& cells) {
                            cells.erase(cell);
                        }).contains(withTree ? "damaged" : "lie in no particle"));
            }
        }
        QVERIFY(faultOf(false, true, [](test::PlainCells& cells) {
                    cells.ends[cells.ends.size() / 2] = UINT64_MAX;
                }).contains("out of order"));
    }
};

QTEST_GUILESS_MAIN(AfterPassTest)
#include "after_pass_test.moc"
