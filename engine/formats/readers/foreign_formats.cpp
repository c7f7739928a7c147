#include "engine/formats/readers/foreign_formats.h"

#include "engine/formats/readers/text/file_names.h"

#include <array>

namespace apr::readers {
namespace {

using namespace std::string_view_literals;

struct VendorFormat {
    std::string_view name;
    std::string_view extension;
    std::string_view signature = {};
};

constexpr std::array vendorFormats{
    VendorFormat{"Zeiss CZI", ".czi", "ZISRAWFILE"},
    VendorFormat{"Zeiss ZVI", ".zvi"},
    VendorFormat{"Nikon ND2", ".nd2", "\xDA\xCE\xBE\x0A"},
    VendorFormat{"Leica LIF", ".lif", "\x70\0\0\0"sv},
    VendorFormat{"Leica LOF", ".lof"},
    VendorFormat{"Leica XLEF", ".xlef"},
    VendorFormat{"Leica LEI", ".lei"},
    VendorFormat{"Leica SCN", ".scn"},
    VendorFormat{"Olympus OIR", ".oir", "OLYMPUSRAWFORMAT"},
    VendorFormat{"Olympus OIB", ".oib"},
    VendorFormat{"Olympus OIF", ".oif"},
    VendorFormat{"Olympus VSI", ".vsi"},
    VendorFormat{"Hamamatsu DCIMG", ".dcimg", "DCIMG"},
    VendorFormat{"Hamamatsu NDPI", ".ndpi"},
    VendorFormat{"DeltaVision DV", ".dv"},
    VendorFormat{"DeltaVision R3D", ".r3d"},
    VendorFormat{"3i SlideBook", ".sld"},
    VendorFormat{"3i SlideBook", ".sldy"},
    VendorFormat{"Volocity MVD2", ".mvd2"},
    VendorFormat{"Abberior MSR", ".msr"},
    VendorFormat{"Abberior OBF", ".obf"},
    VendorFormat{"Bio-Rad PIC", ".pic"},
    VendorFormat{"Gatan DM3", ".dm3"},
    VendorFormat{"Gatan DM4", ".dm4"},
    VendorFormat{"MRC", ".mrc"},
    VendorFormat{"ICS", ".ics"},
    VendorFormat{"NIfTI", ".nii"},
    VendorFormat{"NIfTI", ".nii.gz"},
    VendorFormat{"NRRD", ".nrrd", "NRRD000"},
    VendorFormat{"DICOM", ".dcm"},
    VendorFormat{"KLB", ".klb"},
};

} // namespace

std::string_view vendorFormat(const std::filesystem::path& path, std::string_view head) {
    for (const VendorFormat& format : vendorFormats) {
        if (endsWithAny(path, {format.extension})) {
            return format.name;
        }
    }
    for (const VendorFormat& format : vendorFormats) {
        if (!format.signature.empty() && head.starts_with(format.signature)) {
            return format.name;
        }
    }
    return {};
}

} // namespace apr::readers
