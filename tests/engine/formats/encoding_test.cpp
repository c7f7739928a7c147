#include "engine/base/coding/match_finders.h"
#include "engine/base/platform/input_file.h"
#include "engine/formats/apr/blosc_encoder.h"
#include "engine/formats/apr/own_frame.h"
#include "engine/formats/hdf5/blosc_filter.h"

#include <QTest>

#include <random>

using namespace apr;

namespace {

constexpr std::size_t chunkItems = coding::streamBytes;

/// Part by part if it has parts. Empty if it is left to Blosc.
std::vector<std::byte> decodedWithoutBlosc(std::span<const std::byte> frame, std::size_t itemBytes) {
    const std::optional<OwnFrame> own = OwnFrame::in(frame, chunkItems, itemBytes);
    std::vector<std::byte> decoded(own ? chunkItems * itemBytes : 0);
    const std::size_t bytes = coding::partBytes * itemBytes;
    if (own && !own->hasParts()) {
        own->decode(decoded);
    }
    for (std::size_t part = 0; own && own->hasParts() && part * bytes < decoded.size(); ++part) {
        own->decodePart(part, std::span(decoded).subspan(part * bytes, bytes));
    }
    return decoded;
}

/// The frame's size, or 0 unless both Blosc and OwnFrame decode it to `items`.
template <class Item>
std::size_t roundTrip(BloscEncoder& encoder, const std::vector<Item>& items, DatasetKind kind) {
    const std::span bytes = std::as_bytes(std::span(items));
    const auto frame = encoder.encode(bytes, sizeof(Item), kind, Effort::Tailored);
    std::vector<std::byte> decoded(bytes.size());
    hdf5::decodeBlosc(frame, decoded);
    return std::ranges::equal(decoded, bytes) && decodedWithoutBlosc(frame, sizeof(Item)) == decoded
               ? frame.size()
               : 0;
}

} // namespace

class EncodingTest : public QObject {
    Q_OBJECT

    std::mt19937 m_random{2};
    BloscEncoder m_encoder;

private slots:
    void runsOfAnyLengthComeBack() {
        for (const unsigned longestRun : {1, 4, 5, 20, 70, 3000, 1 << 18}) {
            std::vector<std::uint16_t> values(chunkItems);
            for (std::size_t first = 0, end = 0; first < chunkItems; first = end) {
                end = std::min<std::size_t>(chunkItems, first + 1 + m_random() % longestRun);
                const unsigned high = m_random() % 4 << 8;
                std::generate(&values[first], values.data() + end, [&] { return high | m_random() % 40; });
            }
            for (const DatasetKind kind : {DatasetKind::Values, DatasetKind::Columns}) {
                const std::size_t bytes = roundTrip(m_encoder, values, kind);
                QVERIFY(bytes > 0 && bytes < 2 * chunkItems * 6 / 10);
            }
        }
    }

    /// From one symbol to all of them, and from even counts to ones that need codes longer than zstd allows.
    void anySpreadOfBytesComesBack() {
        for (const int symbols : {1, 2, 3, 100, 129, 130, 255, 256}) {
            for (const double decay : {1e-9, 0.02, 0.3, 0.6, 0.9999}) {
                std::geometric_distribution<long> draw(decay);
                std::vector<std::uint8_t> bytes(chunkItems);
                std::ranges::generate(bytes, [&] { return (draw(m_random) % symbols * 37 + 200) % 256; });
                std::vector<std::uint32_t> words(chunkItems);
                std::ranges::generate(words, [&] { return draw(m_random) % symbols * 0x01000301; });
                for (const DatasetKind kind : {DatasetKind::Values, DatasetKind::Columns}) {
                    QVERIFY(roundTrip(m_encoder, bytes, kind) > 0);
                    QVERIFY(roundTrip(m_encoder, words, kind) > 0);
                }
            }
        }
    }

    void aFlippedBitNeverChangesAPart() {
        std::vector<std::uint16_t> values(chunkItems);
        std::ranges::generate(values, [&] { return 200 + m_random() % 60; });
        const std::span bytes = std::as_bytes(std::span(values));
        const auto sound = m_encoder.encode(bytes, 2, DatasetKind::Values, Effort::Tailored);
        QVERIFY(OwnFrame::in(sound, chunkItems, 2).value().hasParts());
        // All bits around the start of each zstd frame, and some others.
        constexpr std::array magic{std::byte{0x28}, std::byte{0xB5}, std::byte{0x2F}, std::byte{0xFD}};
        std::vector<std::size_t> bits(200);
        std::ranges::generate(bits, [&] { return m_random() % (8 * sound.size()); });
        for (std::size_t at = 0; at + magic.size() < sound.size(); ++at) {
            const bool isStart = std::ranges::equal(sound.subspan(at, magic.size()), magic);
            for (std::size_t bit = 0; isStart && bit < std::size_t{8} * 20; ++bit) {
                bits.push_back(8 * (at - 8) + bit);
            }
        }
        std::size_t refused = 0;
        for (const std::size_t bit : bits) {
            std::vector frame(sound.begin(), sound.end());
            frame[bit / 8] ^= std::byte{1} << bit % 8;
            try {
                const std::vector<std::byte> decoded = decodedWithoutBlosc(frame, 2);
                QVERIFY(decoded.empty() || std::ranges::equal(decoded, bytes));
            } catch (const ReadFailure&) {
                ++refused;
            }
        }
        QVERIFY(refused > bits.size() * 8 / 10);
    }

    void rowsThatRepeatCostLittle() {
        for (const unsigned rowLength : {3, 40, 700, 30000}) {
            std::vector<std::uint16_t> columns;
            while (columns.size() < chunkItems) {
                std::vector<std::uint16_t> row(1 + m_random() % rowLength);
                std::uint16_t column = 0;
                std::ranges::generate(row, [&] { return column += 1 + m_random() % 2; });
                for (int copy = 0; copy < 4; ++copy) {
                    columns.insert(columns.end(), row.begin(), row.end());
                }
            }
            columns.resize(chunkItems);
            const std::size_t bytes = roundTrip(m_encoder, columns, DatasetKind::Columns);
            QVERIFY(bytes > 0 && bytes < chunkItems / 2);
        }
    }
};

QTEST_GUILESS_MAIN(EncodingTest)
#include "encoding_test.moc"
