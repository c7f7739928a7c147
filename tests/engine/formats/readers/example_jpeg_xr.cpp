#include "tests/engine/formats/readers/vendor_examples.h"

// Last, since it defines macros with common names.
#include <JXRGlue.h>

namespace apr::test {

std::string jpegXrOf(const Pixels& pixels) {
    const bool isWideColour = pixels.colours == 3 && pixels.bytes == 2;
    Pixels stored = pixels;
    stored.blueFirst = pixels.blueFirst && !isWideColour;
    std::string packed = stored.packed();
    std::string encoded(2 * packed.size() + 4096, '\0');
    PKFactory* factory = nullptr;
    WMPStream* stream = nullptr;
    PKImageEncode* encoder = nullptr;
    PKCreateFactory(&factory, PK_SDK_VERSION);
    factory->CreateStreamFromMemory(&stream, encoded.data(), encoded.size());
    PKImageEncode_Create_WMP(&encoder);
    CWMIStrCodecParam settings{};
    settings.cfColorFormat = pixels.colours == 1 ? Y_ONLY : YUV_444;
    settings.bdBitDepth = BD_LONG;
    settings.uiDefaultQPIndex = 1;
    encoder->Initialize(encoder, stream, &settings, sizeof settings);
    encoder->SetPixelFormat(encoder, isWideColour          ? GUID_PKPixelFormat48bppRGB
                                     : pixels.colours == 3 ? GUID_PKPixelFormat24bppBGR
                                     : pixels.bytes == 2   ? GUID_PKPixelFormat16bppGray
                                                           : GUID_PKPixelFormat8bppGray);
    encoder->SetSize(encoder, pixels.columns, pixels.rows);
    encoder->WritePixels(encoder, pixels.rows, reinterpret_cast<U8*>(packed.data()),
                         packed.size() / pixels.rows);
    encoded.resize(encoder->WMP.nOffImage + encoder->WMP.nCbImage);
    // This closes the stream too.
    encoder->Release(&encoder);
    factory->Release(&factory);
    return encoded;
}

} // namespace apr::test
