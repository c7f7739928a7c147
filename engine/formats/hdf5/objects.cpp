#include "engine/formats/hdf5/objects.h"

#include "engine/base/deflater.h"

#include <algorithm>
#include <array>

namespace apr::hdf5 {
namespace {

constexpr std::size_t longestPlainText = 64 << 10;
/// For a relative name, HDF5 would ask for the working folder.
constexpr const char* imageName = "/image";

Handle accessWithoutLocks() {
    Handle access = own(H5Pcreate, H5P_FILE_ACCESS);
    call(H5Pset_file_locking, access, false, true);
    // HDF5 counts cached groups by their stored size, and holds over ten times that. In a file with thousands
    // of them, its default of up to 32 MB would break the memory limit.
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    call(H5Pget_mdc_config, access, &cache);
    cache.initial_size = cache.min_size = cache.max_size = 1 << 20;
    call(H5Pset_mdc_config, access, &cache);
    // Each open dataset clears a table with this many slots, and nearly all chunks bypass its cache.
    constexpr std::size_t chunkSlots = 127;
    call(H5Pset_cache, access, 0, chunkSlots, 8 << 20, 0.75);
    return access;
}

hid_t accessForReading() {
    static const Handle access = accessWithoutLocks();
    return access;
}

hid_t accessForWriting() {
    static const Handle access = [] {
        Handle writing = accessWithoutLocks();
        call(H5Pset_libver_bounds, writing, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18);
        call(H5Pset_driver, writing, writeDriver(), nullptr);
        return writing;
    }();
    return access;
}

/// Tracking the order of attributes selects the object header of HDF5 1.8, which has a checksum and
/// takes attributes of over 64 kB. Without times, equal contents give equal files.
Handle objectProperties(hid_t kind) {
    Handle properties = own(H5Pcreate, kind);
    call(H5Pset_attr_creation_order, properties, H5P_CRT_ORDER_TRACKED);
    call(H5Pset_obj_track_times, properties, false);
    return properties;
}

/// Tracking the order of links gives the members' names a checksum.
Handle groupProperties(hid_t kind) {
    Handle properties = objectProperties(kind);
    call(H5Pset_link_creation_order, properties, H5P_CRT_ORDER_TRACKED);
    return properties;
}

struct Attribute {
    Handle handle;
    Handle type;
    H5T_class_t kind = H5T_NO_CLASS;
    std::size_t count = 0;
};

Attribute findAttribute(hid_t object, const std::string& name) {
    Attribute attribute;
    if (call(H5Aexists, object, name.c_str()) > 0) {
        attribute.handle = own(H5Aopen, object, name.c_str(), H5P_DEFAULT);
        attribute.type = own(H5Aget_type, attribute.handle);
        attribute.kind = call(H5Tget_class, attribute.type);
        attribute.count = call(H5Sget_simple_extent_npoints, own(H5Aget_space, attribute.handle));
    }
    return attribute;
}

template <class Number>
std::vector<Number> readItems(hid_t object, const std::string& name) {
    const Attribute attribute = findAttribute(object, name);
    if ((attribute.kind != H5T_INTEGER && attribute.kind != H5T_FLOAT) || attribute.count == 0) {
        return {};
    }
    std::vector<Number> items(attribute.count);
    call(H5Aread, attribute.handle, nativeType<Number>(), items.data());
    return items;
}

std::string readVariableText(const Attribute& attribute) {
    std::vector<char*> items(attribute.count);
    call(H5Aread, attribute.handle, attribute.type, items.data());
    std::string text;
    for (char* item : items) {
        text += item != nullptr ? item : "";
        H5free_memory(item);
    }
    return text;
}

Handle textType(const std::string& text) {
    Handle type = own(H5Tcopy, H5T_C_S1);
    call(H5Tset_size, type, std::max<std::size_t>(text.size(), 1));
    call(H5Tset_strpad, type, H5T_STR_NULLPAD);
    return type;
}

void writeAttribute(hid_t object, const std::string& name, hid_t type, hid_t space, const void* items) {
    call(H5Awrite, own(H5Acreate2, object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT), type, items);
}

} // namespace

Handle openFile(const std::filesystem::path& path) {
    return own(H5Fopen, path.string().c_str(), H5F_ACC_RDONLY, accessForReading());
}

Handle openFileForUpdate(const std::filesystem::path& path) {
    return own(H5Fopen, path.string().c_str(), H5F_ACC_RDWR, accessForWriting());
}

Handle createFile(const std::filesystem::path& path) {
    const Handle properties = groupProperties(H5P_FILE_CREATE);
    // Smaller nodes in the index of chunks, which would otherwise add 2 kB to the smallest dataset.
    call(H5Pset_istore_k, properties, 8);
    return own(H5Fcreate, path.string().c_str(), H5F_ACC_TRUNC, properties, accessForWriting());
}

Handle createFile(FileImage& image) {
    image.clear();
    const ImageScope scope(image);
    return createFile(imageName);
}

Handle openFileForUpdate(FileImage& image) {
    const ImageScope scope(image);
    return openFileForUpdate(imageName);
}

Handle createGroup(hid_t parent, const std::string& name) {
    // All of LibAPR's attributes then lie in the group's header, which is quicker and smaller than an index
    // of them.
    static const Handle properties = [] {
        constexpr unsigned mostPlainAttributes = 100;
        Handle plain = groupProperties(H5P_GROUP_CREATE);
        call(H5Pset_attr_phase_change, plain, mostPlainAttributes, mostPlainAttributes);
        return plain;
    }();
    return own(H5Gcreate2, parent, name.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT);
}

Handle datasetProperties() {
    return objectProperties(H5P_DATASET_CREATE);
}

Handle createDataset(hid_t parent, const std::string& name, hid_t type, std::span<const hsize_t> extent,
                     hid_t properties) {
    const Handle space = own(H5Screate_simple, static_cast<int>(extent.size()), extent.data(), nullptr);
    return own(H5Dcreate2, parent, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
}

bool exists(hid_t parent, const std::string& path) {
    for (std::size_t end = path.find('/', 1);; end = path.find('/', end + 1)) {
        if (call(H5Lexists, parent, path.substr(0, end).c_str(), H5P_DEFAULT) == 0) {
            return false;
        }
        if (end == std::string::npos) {
            return true;
        }
    }
}

std::vector<std::string> memberNames(hid_t group) {
    std::vector<std::string> names;
    const H5L_iterate2_t collect = [](hid_t, const char* name, const H5L_info2_t*, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    call(H5Literate2, group, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names);
    return names;
}

std::vector<hsize_t> extentOf(hid_t dataset) {
    const Handle space = own(H5Dget_space, dataset);
    std::vector<hsize_t> extent(call(H5Sget_simple_extent_ndims, space));
    call(H5Sget_simple_extent_dims, space, extent.data(), nullptr);
    return extent;
}

hid_t nativeType(VoxelType type) {
    return visitVoxelType(type, [](auto voxel) { return nativeType<decltype(voxel)>(); });
}

std::vector<double> readNumbers(hid_t object, const std::string& name) {
    return readItems<double>(object, name);
}

std::uint64_t readUnsigned(hid_t object, const std::string& name) {
    const auto items = readItems<std::uint64_t>(object, name);
    if (items.empty()) {
        throw Failure("the attribute " + name + " is missing");
    }
    return items.front();
}

std::optional<std::string> readText(hid_t object, const std::string& name) {
    const Attribute attribute = findAttribute(object, name);
    if (attribute.kind != H5T_STRING || attribute.count == 0) {
        return std::nullopt;
    }
    if (call(H5Tis_variable_str, attribute.type) > 0) {
        return readVariableText(attribute);
    }
    std::string text(attribute.count * H5Tget_size(attribute.type), '\0');
    call(H5Aread, attribute.handle, attribute.type, text.data());
    std::erase(text, '\0');
    return text;
}

void writeArray(hid_t object, const std::string& name, hid_t type, const void* items, hsize_t count) {
    writeAttribute(object, name, type, own(H5Screate_simple, 1, &count, nullptr), items);
}

void writeText(hid_t object, const std::string& name, const std::string& text) {
    const Handle type = textType(text);
    writeAttribute(object, name, type, own(H5Screate, H5S_SCALAR), text.c_str());
}

void writeTextDataset(hid_t parent, const std::string& name, const std::string& text) {
    const Handle type = textType(text);
    const Handle properties = datasetProperties();
    Handle dataset;
    if (text.size() <= longestPlainText) {
        dataset = createDataset(parent, name, type, {}, properties);
        call(H5Dwrite, dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data());
    } else {
        // A scalar takes no filter, so this is a list of one. It is compressed outside HDF5's lock.
        const std::array<hsize_t, 1> one{1};
        const hsize_t start = 0;
        call(H5Pset_chunk, properties, 1, one.data());
        call(H5Pset_deflate, properties, 1);
        dataset = createDataset(parent, name, type, one, properties);
        const std::vector<std::byte> stream = deflated(std::as_bytes(std::span(text)));
        call(H5Dwrite_chunk, dataset, H5P_DEFAULT, 0, &start, stream.size(), stream.data());
    }
    dataset.close();
}

std::size_t textDatasetBytes(const std::string& text) {
    return text.size() <= longestPlainText ? text.size() : deflated(std::as_bytes(std::span(text))).size();
}

std::string readTextDataset(hid_t parent, const std::string& name) {
    constexpr std::size_t deflatesLargestRatio = 1032;
    const Handle dataset = own(H5Dopen2, parent, name.c_str(), H5P_DEFAULT);
    const Handle type = own(H5Dget_type, dataset);
    if (call(H5Tget_class, type) != H5T_STRING ||
        call(H5Sget_simple_extent_npoints, own(H5Dget_space, dataset)) != 1 ||
        H5Tget_size(type) / deflatesLargestRatio > H5Dget_storage_size(dataset)) {
        throw Failure(name + " is not a text");
    }
    if (call(H5Tis_variable_str, type) > 0) {
        char* item = nullptr;
        call(H5Dread, dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(&item));
        const std::unique_ptr<char, herr_t (*)(void*)> owner(item, H5free_memory);
        return item != nullptr ? item : "";
    }
    std::string text(H5Tget_size(type), '\0');
    call(H5Dread, dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data());
    return text;
}

} // namespace apr::hdf5
