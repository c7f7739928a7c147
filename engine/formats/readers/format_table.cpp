#include "engine/formats/readers/format_table.h"

#include "engine/base/text.h"
#include "engine/formats/readers/folder/tiff_folder.h"
#include "engine/formats/readers/hdf5/hdf5_formats.h"
#include "engine/formats/readers/meso_spim_raw.h"
#include "engine/formats/readers/n5/n5.h"
#include "engine/formats/readers/png/png_planes.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/ome_xml.h"
#include "engine/formats/readers/vendor/vendor_formats.h"
#include "engine/formats/readers/zarr/ome_zarr.h"

#include <fmt/ranges.h>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

using namespace std::string_view_literals;

StoredImage openAnyHdf5(const OpenRequest& request) {
    return openHdf5(request, {});
}

/// The files that the image is read from, and the HDF5 file of the same name, which may only link to those.
std::vector<fs::path> hdf5PartsOf(const fs::path& file) {
    SourceOptions options;
    options.acceptPartial = true;
    std::vector<fs::path> parts = openSource(file, options)->description().files;
    parts.push_back(fs::path(file).replace_extension(".h5"));
    return parts;
}

constexpr Format tiff{
    "TIFF",
    ".tif .tiff .btf .tf2 .tf8 .lsm .stk",
    {},
    isTiffSignature,
    [](const OpenRequest& request) { return assembleTiff(planTiff(OpenedTiff(request)), request); },
    linkedFiles};

/// The first row that fits a file decides. Several vendors' formats begin like a TIFF, so they precede it,
/// and MRC and LOF can begin like LIF.
/// A format whose parts are files of another format follows that one.
constexpr std::array formats{
    Format{"HDF5", ".h5 .hdf5 .hdf .he5", {}, isHdf5Signature, openAnyHdf5},
    Format{.name = "Zeiss CZI",
           .extensions = ".czi",
           .signature = "ZISRAWFILE",
           .open = openCzi,
           .isStack = [](const fs::path& file) { return !continuesCzi(file); }},
    Format{"Zeiss ZVI", ".zvi"},
    Format{"Nikon ND2", ".nd2", "\xDA\xCE\xBE\x0A", nullptr, openNd2},
    Format{"DeltaVision", ".dv .r3d", {}, nullptr, openMrc},
    Format{"MRC", ".mrc .mrcs .map", {}, nullptr, openMrc},
    Format{"Leica LOF", ".lof"},
    Format{"Leica LIF", ".lif", "\x70\0\0\0"sv, nullptr, openLif},
    Format{"Leica XLEF", ".xlef"},
    Format{"Leica LEI", ".lei"},
    Format{"Leica SCN", ".scn"},
    Format{"Olympus OIR", ".oir", "OLYMPUSRAWFORMAT"},
    Format{"Olympus OIB", ".oib"},
    Format{"Olympus OIF", ".oif"},
    Format{"Olympus VSI", ".vsi"},
    Format{"Hamamatsu DCIMG", ".dcimg", "DCIMG"},
    Format{"Hamamatsu NDPI", ".ndpi"},
    Format{"3i SlideBook", ".sld .sldy"},
    Format{"Volocity MVD2", ".mvd2"},
    Format{"Abberior MSR", ".msr"},
    Format{"Abberior OBF", ".obf"},
    Format{"Bio-Rad PIC", ".pic"},
    Format{"Gatan DM3", ".dm3"},
    Format{"Gatan DM4", ".dm4"},
    Format{"ICS", ".ics"},
    Format{"NIfTI", ".nii .nii.gz"},
    Format{"NRRD", ".nrrd", "NRRD000"},
    Format{"DICOM", ".dcm"},
    Format{"KLB", ".klb"},
    tiff,
    Format{"OME companion",
           ".companion.ome",
           {},
           looksLikeOmeXml,
           [](const OpenRequest& request) { return assembleTiff(planOmeCompanion(request), request); },
           linkedFiles},
    Format{"BigDataViewer",
           ".xml",
           {},
           isBigDataViewerXml,
           openBigDataViewer,
           hdf5PartsOf,
           {},
           [](const fs::path& file) { return isBigDataViewerXml(InputFile(file).head(signatureBytes)); }},
    Format{.name = "PNG",
           .extensions = ".png",
           .signature = "\x89PNG",
           .open = openPng,
           .isStack = [](const fs::path&) { return false; }},
    Format{.name = "mesoSPIM raw",
           .extensions = ".raw",
           .open = openMesoSpimRaw,
           .isStack = hasMesoSpimSideFile},
    Format{.name = "zipped Zarr", .extensions = ".ozx .zarr.zip", .signature = "PK\3\4", .open = openZarr},
    Format{"Imaris", ".ims", {}, isHdf5Signature, openAnyHdf5, hdf5PartsOf},
    Format{.name = "OME-Zarr",
           .extensions = ".zarr",
           .open = openZarr,
           .storeFiles = "zarr.json .zgroup .zarray .zattrs"},
    Format{.name = "N5",
           .extensions = ".n5",
           .recognises = isN5Attributes,
           .open = openN5,
           .storeFiles = "attributes.json",
           .isStack = [](const fs::path& folder) { return !belongsToBigDataViewerXml(folder); }},
};

template <class Test>
bool anyWord(std::string_view words, const Test& test) {
    return !words.empty() && std::ranges::any_of(splitAt(words, ' '), test);
}

bool fits(const Format& format, const fs::path& file, std::string_view head) {
    if (format.recognises != nullptr && format.storeFiles.empty()) {
        return format.recognises(head);
    }
    return format.storeFiles.empty() &&
           (format.hasExtension(file) || (!format.signature.empty() && head.starts_with(format.signature)));
}

bool recognisesFile(const Format& format, const fs::path& file) {
    try {
        return format.recognises(InputFile(file).head(signatureBytes));
    } catch (const ReadFailure&) {
        return false;
    }
}

} // namespace

bool Format::hasExtension(const fs::path& path) const {
    return anyWord(extensions, [&](std::string_view extension) { return endsWithAny(path, {extension}); });
}

std::span<const Format> formatTable() {
    return formats;
}

const Format& formatOfFile(const fs::path& file, std::string_view head) {
    std::vector<std::string_view> readable;
    for (const Format& format : formats) {
        if (fits(format, file, head)) {
            if (format.open == nullptr) {
                fail(
                    "its format, {}, is not supported. Export it as OME-TIFF from the microscope's software, "
                    "or with Bio-Formats' command: bfconvert -bigtiff INPUT{} OUTPUT.ome.tif",
                    format.name, splitAt(format.extensions, ' ').front());
            }
            return format;
        }
        if (format.open != nullptr) {
            readable.push_back(format.name);
        }
    }
    if (endsWithAny(file, {".nd"})) {
        fail("it only lists the files of a MetaMorph acquisition: open their folder");
    }
    fail("it is in none of the formats that can be read: {}", fmt::format("{}", fmt::join(readable, ", ")));
}

const Format* formatOfStore(const fs::path& folder) {
    const auto found = std::ranges::find_if(formats, [&](const Format& format) {
        return anyWord(format.storeFiles, [&](std::string_view name) {
            return fs::exists(folder / name) &&
                   (format.recognises == nullptr || format.hasExtension(folder) ||
                    recognisesFile(format, folder / name));
        });
    });
    return found == formats.end() ? nullptr : &*found;
}

bool isTiffName(const fs::path& path) {
    return tiff.hasExtension(path);
}

bool isStoreName(const fs::path& path) {
    return std::ranges::any_of(formats, [&](const Format& format) {
        return !format.storeFiles.empty() && format.hasExtension(path);
    });
}

bool isStoreMetadata(const fs::path& path) {
    return std::ranges::any_of(formats, [&](const Format& format) {
        return anyWord(format.storeFiles, [&](std::string_view name) { return path.filename() == name; });
    });
}

std::string imageFilePatterns() {
    std::string patterns;
    for (const Format& format : formats) {
        if (format.storeFiles.empty()) {
            patterns += fmt::format(" *{}", fmt::join(splitAt(format.extensions, ' '), " *"));
        }
    }
    return patterns.substr(1);
}

} // namespace apr::readers
