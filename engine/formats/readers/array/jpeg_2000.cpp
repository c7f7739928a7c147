#include "engine/formats/readers/array/jpeg_2000.h"

#include "engine/formats/readers/array/byte_order.h"

#include <openjpeg.h>

#include <memory>

namespace apr::readers {
namespace {

struct Cursor {
    ByteView bytes;
    std::size_t position = 0;
};

std::unique_ptr<opj_stream_t, void (*)(opj_stream_t*)> streamOver(Cursor& cursor) {
    constexpr std::size_t bufferBytes = 64 << 10;
    std::unique_ptr<opj_stream_t, void (*)(opj_stream_t*)> stream(opj_stream_create(bufferBytes, OPJ_TRUE),
                                                                  opj_stream_destroy);
    if (!stream) {
        throw std::bad_alloc();
    }
    opj_stream_set_user_data(stream.get(), &cursor, nullptr);
    opj_stream_set_user_data_length(stream.get(), cursor.bytes.size());
    opj_stream_set_read_function(stream.get(), [](void* out, OPJ_SIZE_T wanted, void* data) {
        auto& [bytes, position] = *static_cast<Cursor*>(data);
        if (position >= bytes.size()) {
            return ~OPJ_SIZE_T{0};
        }
        const std::size_t count = std::min(wanted, bytes.size() - position);
        std::memcpy(out, bytes.data() + position, count);
        position += count;
        return count;
    });
    opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) {
        static_cast<Cursor*>(data)->position += count;
        return count;
    });
    opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T position, void* data) -> OPJ_BOOL {
        static_cast<Cursor*>(data)->position = position;
        return OPJ_TRUE;
    });
    return stream;
}

} // namespace

void decodeJpeg2000(ByteView in, std::int64_t columns, std::int64_t samples, ElementType type,
                    std::span<std::byte> out) {
    constexpr std::uint16_t startOfCodeStream = 0xFF4F;
    const bool bare = numberAt<std::uint16_t>(in, 0, std::endian::big) == startOfCodeStream;
    Cursor cursor{in};
    const auto stream = streamOver(cursor);
    const std::unique_ptr<opj_codec_t, void (*)(opj_codec_t*)> codec(
        opj_create_decompress(bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_image_t* image = nullptr;
    // Without the strict mode, a stream that is cut off gives a blurred image.
    const bool hasHeader = opj_setup_decoder(codec.get(), &parameters) != 0 &&
                           opj_decoder_set_strict_mode(codec.get(), OPJ_TRUE) != 0 &&
                           opj_read_header(stream.get(), codec.get(), &image) != 0;
    const std::unique_ptr<opj_image_t, void (*)(opj_image_t*)> owner(image, opj_image_destroy);
    const std::int64_t pixels = std::ssize(out) / samples / type.bytes;
    const auto fits = [&] {
        return image->numcomps == samples &&
               std::ranges::all_of(std::span(image->comps, samples), [&](const opj_image_comp_t& each) {
                   return each.w == columns && each.h * columns == pixels && each.prec <= 8U * type.bytes;
               });
    };
    // A palette changes the components while they are decoded.
    if (!hasHeader || type.kind == ElementType::Kind::Float || !fits() ||
        opj_decode(codec.get(), stream.get(), image) == 0 || !fits()) {
        fail("its JPEG 2000 data is damaged, or is not of the size and type of its page");
    }
    for (std::int64_t sample = 0; sample < samples; ++sample) {
        const OPJ_INT32* values = image->comps[sample].data;
        for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
            storeInteger(values[pixel], type.bytes, out.data() + (pixel * samples + sample) * type.bytes);
        }
    }
}

} // namespace apr::readers
