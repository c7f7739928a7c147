#include "engine/formats/readers/hdf5/dataset_facts.h"

#include "engine/base/platform/input_file.h"
#include "engine/formats/readers/read_failure.h"

#include <array>

namespace apr::readers {
namespace fs = std::filesystem;
using hdf5::call;
using hdf5::Handle;
using hdf5::own;
namespace {

/// For HDF5's functions that first give a text's length and then the text.
template <class Function, class... Arguments>
std::string textFrom(Function function, Arguments... arguments) {
    std::string text(call(function, arguments..., nullptr, 0), '\0');
    call(function, arguments..., text.data(), text.size() + 1);
    return text;
}

/// HDF5 reads zeros past the end of a raw file, which it looks for in the current folder.
void addRawFiles(hid_t dataset, hid_t properties, std::vector<fs::path>& files) {
    std::uint64_t left = product(shapeOf(dataset)) * H5Tget_size(own(H5Dget_type, dataset));
    for (int i = 0, count = call(H5Pget_external_count, properties); i < count && left > 0; ++i) {
        std::array<char, 4096> name{};
        HDoff_t offset = 0;
        hsize_t bytes = 0;
        call(H5Pget_external, properties, i, name.size() - 1, name.data(), &offset, &bytes);
        bytes = std::min<std::uint64_t>(bytes, left);
        left -= bytes;
        if (!fs::is_regular_file(name.data()) || !InputFile(name.data()).holds(offset, bytes)) {
            fail("a part of its data is kept in {}, which is missing or truncated", name.data());
        }
        files.emplace_back(name.data());
    }
}

} // namespace

Handle memoryTypeOf(hid_t dataset) {
    Handle type = own(H5Dget_type, dataset);
    const bool padded = H5Tget_precision(type) != 8 * H5Tget_size(type);
    return padded ? own(H5Tget_native_type, type, H5T_DIR_ASCEND) : std::move(type);
}

std::optional<ElementType> elementTypeOf(hid_t dataset) {
    const H5T_class_t kind = call(H5Tget_class, own(H5Dget_type, dataset));
    if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
        return std::nullopt;
    }
    const Handle stored = memoryTypeOf(dataset);
    using Kind = ElementType::Kind;
    const ElementType type{kind == H5T_FLOAT                           ? Kind::Float
                           : call(H5Tget_sign, stored) == H5T_SGN_NONE ? Kind::Unsigned
                                                                       : Kind::Signed,
                           static_cast<int>(H5Tget_size(stored)),
                           call(H5Tget_order, stored) == H5T_ORDER_BE ? std::endian::big
                                                                      : std::endian::little};
    constexpr std::size_t halfBias = 15;
    const bool otherHalf = kind == H5T_FLOAT && type.bytes == 2 && H5Tget_ebias(stored) != halfBias;
    return type.isSupported() && !otherHalf ? std::optional(type) : std::nullopt;
}

Index shapeOf(hid_t dataset) {
    const std::vector<hsize_t> extent = hdf5::extentOf(dataset);
    return {extent.begin(), extent.end()};
}

fs::path fileOf(hid_t object) {
    return fs::path(textFrom(H5Fget_name, object)).lexically_normal();
}

std::vector<fs::path> filesOf(hid_t dataset) {
    const Handle properties = own(H5Dget_create_plist, dataset);
    std::vector<fs::path> files{fileOf(dataset)};
    addRawFiles(dataset, properties, files);
    std::size_t sources = 0;
    if (call(H5Pget_layout, properties) == H5D_VIRTUAL) {
        call(H5Pget_virtual_count, properties, &sources);
    }
    for (std::size_t i = 0; i < sources; ++i) {
        const fs::path name = textFrom(H5Pget_virtual_filename, hid_t{properties}, i);
        const fs::path folder = files.front().parent_path();
        files.push_back(name == "." ? files.front()
                                    : folder / (fs::exists(folder / name) ? name : name.filename()));
        const std::string source = textFrom(H5Pget_virtual_dsetname, hid_t{properties}, i);
        if (!fs::exists(files.back()) || !hdf5::exists(hdf5::openFile(files.back()), source)) {
            fail("a part of its data is kept in {}:{}, which is missing", name.string(), source);
        }
    }
    return files;
}

std::int64_t unmappedElements(hid_t dataset) {
    const Handle properties = own(H5Dget_create_plist, dataset);
    if (call(H5Pget_layout, properties) != H5D_VIRTUAL) {
        return 0;
    }
    std::size_t sources = 0;
    call(H5Pget_virtual_count, properties, &sources);
    std::int64_t left = product(shapeOf(dataset));
    for (std::size_t i = 0; i < sources; ++i) {
        // A mapping without an end has no count; it grows with its source.
        const hssize_t mapped = H5Sget_select_npoints(own(H5Pget_virtual_vspace, properties, i));
        left = mapped < 0 ? 0 : std::max<std::int64_t>(0, left - mapped);
    }
    return left;
}

} // namespace apr::readers
