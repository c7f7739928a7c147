#include "engine/api/apr_studio.h"

#include "engine/base/text.h"
#include "engine/formats/apr/apr_series.h"
#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/verify/original.h"

namespace apr {
namespace {

using readers::ElementType;

constexpr const char* arrayName = "the array";

class ArrayInMemory final : public readers::StoredArray {
public:
    ArrayInMemory(const ArrayView& array, ElementType type)
        : m_first(static_cast<const std::byte*>(array.first)),
          m_rank(array.lengths.size()),
          m_layout(readers::PackedArray::withStrides(array.strideBytes, type,
                                                     readers::product(array.lengths) * type.bytes)) {}

    void read(const readers::Region& region) const override { m_layout.copy(m_first, region); }
    [[nodiscard]] readers::Index chunkShape() const override { return readers::Index(m_rank, 1); }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return 0; }

private:
    const std::byte* m_first;
    std::size_t m_rank;
    readers::PackedArray m_layout;
};

ElementType elementTypeOf(const ArrayView& array) {
    using enum ElementType::Kind;
    const std::string_view text = array.type;
    if (text.size() > 2 && std::string_view("uif").find(text[1]) != std::string_view::npos) {
        const ElementType type{text[1] == 'u'   ? Unsigned
                               : text[1] == 'i' ? Signed
                                                : Float,
                               toNumber<int>(text.substr(2)).value_or(0),
                               text[0] == '>' ? std::endian::big : std::endian::little};
        if (type.isSupported()) {
            return type;
        }
    }
    throw SettingsError(arrayName,
                        "its type " + array.type + " is not that of real numbers of up to 64 bits");
}

} // namespace

std::shared_ptr<const ImageSource> openArray(const ArrayView& array, const SourceOptions& options) {
    const ElementType type = elementTypeOf(array);
    const std::size_t rank = array.lengths.size();
    if (rank < 2 || rank > 5 || array.strideBytes.size() != rank) {
        throw SettingsError(arrayName, "an image has from 2 to 5 axes, and it has " + std::to_string(rank));
    }
    if (std::ranges::any_of(array.strideBytes, [&](auto stride) { return stride % type.bytes != 0; })) {
        throw SettingsError(arrayName, "its strides are not multiples of the size of its numbers");
    }
    readers::StoredImage image;
    image.description.format = "Array in memory";
    image.type = type;
    image.array = std::make_shared<ArrayInMemory>(array, type);
    image.nameAxes(rank == 5 ? "TCZYX" : "", array.lengths, "the array's order");
    try {
        return readers::makeSource(std::move(image),
                                   {arrayName, options, std::make_shared<readers::ChunkCache>(0)});
    } catch (const ReadFailure& failure) {
        throw SettingsError(arrayName, failure.what());
    }
}

std::shared_ptr<const ImageSource> openArrayAsConverted(const std::filesystem::path& output,
                                                        const ArrayView& array, const SourceOptions& asked) {
    std::error_code missing;
    for (const auto& file :
         std::filesystem::is_directory(output, missing) ? aprFilesIn(output) : std::vector{output}) {
        // The axes that were named for a file need not be those of an array that was read from it.
        const std::optional<AprOrigin> origin = factsOf(file).value_or(AprFacts()).origin;
        if (origin && origin->path.filename() == arrayName) {
            return openArray(array, optionsAsConverted(origin, asked));
        }
    }
    return openArray(array, asked);
}

} // namespace apr
