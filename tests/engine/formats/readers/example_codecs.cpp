#include "tests/engine/formats/readers/codec_examples.h"

#include <openjpeg.h>
#include <png.h>
#include <zip.h>

#include <algorithm>

namespace apr::test {
namespace fs = std::filesystem;

fs::path zipped(const fs::path& store, const fs::path& base, const fs::path& path, bool deflates) {
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(store)) {
        if (entry.is_regular_file()) {
            zip_source_t* source = zip_source_file(archive, entry.path().c_str(), 0, ZIP_LENGTH_TO_END);
            const zip_int64_t index =
                zip_file_add(archive, entry.path().lexically_relative(base).c_str(), source, 0);
            zip_set_file_compression(archive, index, deflates ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
        }
    }
    zip_close(archive);
    return path;
}

fs::path writePng(const fs::path& path, Place place, int rows) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = exampleColumns;
    image.height = rows;
    image.format = PNG_FORMAT_LINEAR_Y;
    png_image_write_to_file(&image, writeFile(path, "").c_str(), 0, planeBytes(place).data(), 0, nullptr);
    return path;
}

std::string jpeg2000Of(const fs::path& scratch, bool isBoxed) {
    opj_image_cmptparm_t component{1, 1, exampleColumns, exampleRows, 0, 0, 16, 16, 0};
    opj_image_t* image = opj_image_create(1, &component, OPJ_CLRSPC_GRAY);
    image->x1 = exampleColumns;
    image->y1 = exampleRows;
    std::ranges::transform(placesInOrder("YX", {1, 1, 1, exampleRows, exampleColumns}), image->comps[0].data,
                           patternAt);
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.numresolution = 2;
    opj_codec_t* codec = opj_create_compress(isBoxed ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
    opj_stream_t* stream = opj_stream_create_default_file_stream(scratch.c_str(), OPJ_FALSE);
    opj_setup_encoder(codec, &parameters, image);
    opj_start_compress(codec, image, stream);
    opj_encode(codec, stream);
    opj_end_compress(codec, stream);
    opj_stream_destroy(stream);
    opj_destroy_codec(codec);
    opj_image_destroy(image);
    return readFile(scratch);
}

std::string tiffWith(const std::string& data, Tags tags) {
    TiffBuilder tiff;
    tags.emplace(279, longTag(data.size()));
    tiff.addDirectory(tiff.append(data), tags);
    return tiff.bytes();
}

} // namespace apr::test
