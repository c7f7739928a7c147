#include "engine/formats/readers/array/chunk_cache.h"

#include <QTest>

#include <atomic>
#include <thread>

using namespace apr;
using namespace apr::readers;

namespace {

/// One of three interleaved channels, or all, of a chunk of 100 pixels.
class Pixels {
public:
    explicit Pixels(ReadPattern pattern) { m_cache.expect(pattern, capacity); }

    void expect(ReadPattern pattern) { m_cache.expect(pattern, capacity); }

    /// Returns how often the chunk has been decoded.
    int read(std::int64_t firstChannel, std::int64_t channels = 1) {
        std::array<std::byte, 300> out{};
        const ChunkPart part{{}, 0, {{{0, 100, channels}, {firstChannel, channels, 1}}, out.data()}, 300};
        m_cache.read(0, PackedArray({100, 3}, {}), part, [this](std::span<std::byte> decoded) {
            std::ranges::fill(decoded, std::byte{0});
            ++m_decodings;
        });
        return m_decodings;
    }

private:
    static constexpr std::size_t capacity = 10'000;

    ChunkCache m_cache{0};
    int m_decodings = 0;
};

} // namespace

class ChunkCacheTest : public QObject {
    Q_OBJECT

private slots:
    void decodesAChunkOnceAndStaysBounded() {
        ChunkCache cache(25'000);
        std::atomic<int> decodings = 0;
        const auto get = [&](int chunk) {
            return cache.get({0, chunk}, 10'000, [&](std::span<std::byte>) { ++decodings; });
        };
        std::vector<std::jthread> threads(8);
        for (int i = 0; std::jthread& thread : threads) {
            thread = std::jthread(get, i++ % 2);
        }
        threads.clear();
        QCOMPARE(decodings.load(), 2);
        const std::weak_ptr oldest = get(0);
        const std::weak_ptr newer = get(1);
        const std::weak_ptr newest = get(2);
        QVERIFY(oldest.expired() && !newer.expired());
        cache.expect(ReadPattern::Browsing, 15'000);
        QVERIFY(newer.expired() && !newest.expired());
    }

    void keepsAChunkUntilAllOfItsChannelsAreRead() {
        Pixels pixels(ReadPattern::Sampling);
        for (const ReadPattern next : {ReadPattern::Once, ReadPattern::Browsing}) {
            for (const int channel : {0, 1, 2}) {
                QCOMPARE(pixels.read(channel), 1);
            }
            pixels.expect(next);
        }
        QCOMPARE(pixels.read(0), 2);
    }

    void keepsWholeChunksOnlyWhileSampling() {
        Pixels pixels(ReadPattern::Browsing);
        QCOMPARE(pixels.read(0, 3), 1);
        pixels.expect(ReadPattern::Sampling);
        QCOMPARE(pixels.read(0, 3), 2);
        pixels.expect(ReadPattern::Once);
        QCOMPARE(pixels.read(0, 3), 2);
        QCOMPARE(pixels.read(0, 3), 3);
    }
};

QTEST_APPLESS_MAIN(ChunkCacheTest)
#include "chunk_cache_test.moc"
