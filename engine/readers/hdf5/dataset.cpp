#include "engine/readers/hdf5/dataset.h"

#include "engine/readers/hdf5/filters.h"
#include "engine/readers/limits.h"
#include "engine/readers/read_failure.h"

#include <algorithm>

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

/// The file's own type, unless it has bits that are not part of the value.
Handle memoryTypeOf(hid_t dataset) {
    Handle type = own(H5Dget_type, dataset);
    const bool padded = H5Tget_precision(type) != 8 * H5Tget_size(type);
    return padded ? own(H5Tget_native_type, type, H5T_DIR_ASCEND) : std::move(type);
}

/// H5Dchunk_iter gives wrong offsets for a dataset that can grow along one axis only, unless that is the
/// first.
bool canListChunks(hid_t dataset) {
    std::vector<hsize_t> largest = hdf5::extentOf(dataset);
    call(H5Sget_simple_extent_dims, own(H5Dget_space, dataset), nullptr, largest.data());
    return largest.front() == H5S_UNLIMITED || std::ranges::count(largest, H5S_UNLIMITED) != 1;
}

} // namespace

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

Dataset::Dataset(Handle dataset, std::shared_ptr<ChunkCache> cache, std::int64_t owner, bool unsignedBits)
    : m_dataset(std::move(dataset)),
      m_properties(own(H5Dget_create_plist, m_dataset)),
      m_layout(call(H5Pget_layout, m_properties)),
      m_shape(shapeOf(m_dataset)),
      m_cache(std::move(cache)),
      m_owner(owner) {
    const std::optional<ElementType> type = elementTypeOf(m_dataset);
    if (!type || m_shape.empty()) {
        fail("the dataset is not an array of plain numbers");
    }
    if (product(m_shape) == 0 || product(m_shape) > limits::volumeVoxels) {
        fail("the dataset claims a size of {}, which is empty or past the limits", lengthsText(m_shape));
    }
    m_type = *type;
    if (unsignedBits && m_type.kind == ElementType::Kind::Signed && m_type.bytes == 2) {
        m_type.kind = ElementType::Kind::Unsigned;
    }
    m_memoryType = memoryTypeOf(m_dataset);
    planChunks();
    if (!m_addresses.empty()) {
        m_file.emplace(fileOf(m_dataset));
    }
}

void Dataset::planChunks() {
    constexpr std::int64_t mostAddresses = 1 << 20;
    constexpr std::int64_t libraryChunkElements = 1 << 20;
    const bool plain = call(H5Tequal, m_memoryType, own(H5Dget_type, m_dataset)) > 0;
    m_chunk = m_shape;
    if (m_layout == H5D_CHUNKED) {
        std::vector<hsize_t> chunk(m_shape.size());
        call(H5Pget_chunk, m_properties, static_cast<int>(chunk.size()), chunk.data());
        m_chunk.assign(chunk.begin(), chunk.end());
        if (product(m_chunk) == 0) {
            fail("the dataset's chunks are empty");
        }
        requirePlausibleChunk(Block(m_chunk, m_type).bytes(), fs::file_size(fileOf(m_dataset)));
        unsigned options = 0;
        call(H5Pget_chunk_opts, m_properties, &options);
        m_decoders = filterDecoders(m_properties);
        if (!plain || options != 0) {
            m_decoders.reset();
        }
        const Index grid = chunkCounts(m_shape, m_chunk);
        if (m_decoders && m_decoders->empty() && product(grid) <= mostAddresses && canListChunks(m_dataset)) {
            m_addresses.resize(product(grid));
            forEachStoredChunk([&](const Index& position, std::uint64_t address) {
                m_addresses[ravel(position, grid)] = address;
            });
        }
    } else if (const haddr_t address = H5Dget_offset(m_dataset);
               plain && address != HADDR_UNDEF && H5Dget_storage_size(m_dataset) > 0) {
        m_addresses = {address};
    } else {
        for (std::size_t axis = 0; axis < m_chunk.size(); ++axis) {
            const std::int64_t inner = product(std::span(m_shape).subspan(axis + 1));
            m_chunk[axis] = std::clamp<std::int64_t>(libraryChunkElements / inner, 1, m_shape[axis]);
        }
    }
}

Index Dataset::chunkShape() const {
    // Any part of raw data can be read by itself, but a chunk is read fastest in one piece.
    return m_layout == H5D_CONTIGUOUS && !m_addresses.empty() ? Index(m_shape.size(), 1) : m_chunk;
}

std::vector<fs::path> Dataset::files() const {
    std::vector<fs::path> files{fileOf(m_dataset)};
    std::size_t sources = 0;
    if (m_layout == H5D_VIRTUAL) {
        call(H5Pget_virtual_count, m_properties, &sources);
    }
    for (std::size_t i = 0; i < sources; ++i) {
        const fs::path name = textFrom(H5Pget_virtual_filename, hid_t{m_properties}, i);
        const fs::path folder = files.front().parent_path();
        files.push_back(name == "." ? files.front()
                                    : folder / (fs::exists(folder / name) ? name : name.filename()));
        const std::string source = textFrom(H5Pget_virtual_dsetname, hid_t{m_properties}, i);
        if (!fs::exists(files.back()) || !hdf5::exists(hdf5::openFile(files.back()), source)) {
            fail("a part of its data is kept in {}:{}, which is missing", name.string(), source);
        }
    }
    return files;
}

std::vector<bool> Dataset::writtenPlanes(std::size_t rank) const {
    const Index grid = chunkCounts(m_shape, m_chunk);
    const Index planes(m_shape.begin(), m_shape.begin() + static_cast<std::ptrdiff_t>(rank));
    H5D_fill_value_t fill{};
    call(H5Pfill_value_defined, m_properties, &fill);
    if (m_layout != H5D_CHUNKED || fill == H5D_FILL_VALUE_USER_DEFINED || product(planes) > limits::planes ||
        !canListChunks(m_dataset) || storedBytes(unravel(product(grid) - 1, grid)) > 0) {
        return {};
    }
    const Index layers = chunkCounts(planes, m_chunk);
    std::vector<bool> layerWritten(product(layers));
    forEachStoredChunk(
        [&](const Index& position, std::uint64_t) { layerWritten[ravel(position, layers)] = true; });
    std::vector<bool> written(product(planes));
    for (std::int64_t plane = 0; plane < std::ssize(written); ++plane) {
        Index position = unravel(plane, planes);
        std::ranges::transform(position, m_chunk, position.begin(), std::divides());
        written[plane] = layerWritten[ravel(position, layers)];
    }
    return written;
}

void Dataset::forEachStoredChunk(const ChunkVisitor& visit) const {
    std::function<void(const hsize_t*, haddr_t)> located = [&](const hsize_t* origin, haddr_t address) {
        Index position(m_shape.size());
        for (std::size_t axis = 0; axis < position.size(); ++axis) {
            if (origin[axis] >= static_cast<hsize_t>(m_shape[axis])) {
                return;
            }
            position[axis] = static_cast<std::int64_t>(origin[axis]) / m_chunk[axis];
        }
        visit(position, address);
    };
    const H5D_chunk_iter_op_t forward = [](const hsize_t* origin, unsigned, haddr_t address, hsize_t,
                                           void* target) {
        (*static_cast<decltype(located)*>(target))(origin, address);
        return 0;
    };
    call(H5Dchunk_iter, m_dataset, H5P_DEFAULT, forward, &located);
}

std::vector<hsize_t> Dataset::originOf(const Index& position) const {
    std::vector<hsize_t> origin(position.size());
    std::ranges::transform(position, m_chunk, origin.begin(), std::multiplies());
    return origin;
}

std::uint64_t Dataset::storedBytes(const Index& position) const {
    // A chunk that was never written gives an error, as a damaged index does. H5Dread tells them apart.
    hdf5::prepareThread();
    hsize_t bytes = 0;
    return H5Dget_chunk_storage_size(m_dataset, originOf(position).data(), &bytes) < 0 ? 0 : bytes;
}

void Dataset::read(const Region& region) const {
    const Block block(m_chunk, m_type);
    forEachChunk(m_shape, m_chunk, region, [&](const ChunkPart& part) {
        if (!m_addresses.empty() && m_addresses[part.number] != 0) {
            block.read(*m_file, m_addresses[part.number], part.region);
        } else {
            m_cache->read(m_owner, block, part,
                          [&](std::span<std::byte> out) { decode(part.position, out); });
        }
    });
}

void Dataset::decode(const Index& position, std::span<std::byte> out) const {
    std::size_t bytes = m_decoders ? storedBytes(position) : 0;
    if (bytes == 0) {
        readThroughLibrary(position, out);
        return;
    }
    if (bytes > 2 * out.size() + 4096) {
        failOnDamagedChunk();
    }
    const Bytes stored(bytes);
    std::uint32_t skipped = 0;
    call(H5Dread_chunk2, m_dataset, H5P_DEFAULT, originOf(position).data(), &skipped, stored.data(), &bytes);
    std::vector<Codec> steps;
    for (std::size_t i = m_decoders->size(); i-- > 0;) {
        if ((skipped >> i & 1) == 0) {
            steps.push_back((*m_decoders)[i]);
        }
    }
    decodeChunk(steps, stored.span(), out);
}

void Dataset::readThroughLibrary(const Index& position, std::span<std::byte> out) const {
    const std::vector<hsize_t> origin = originOf(position);
    const std::vector<hsize_t> chunk(m_chunk.begin(), m_chunk.end());
    const std::vector<hsize_t> zeros(chunk.size());
    std::vector<hsize_t> count(chunk.size());
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
        count[axis] = std::min<hsize_t>(chunk[axis], m_shape[axis] - origin[axis]);
    }
    const Handle inFile = own(H5Dget_space, m_dataset);
    const Handle inMemory = own(H5Screate_simple, static_cast<int>(chunk.size()), chunk.data(), nullptr);
    call(H5Sselect_hyperslab, inFile, H5S_SELECT_SET, origin.data(), nullptr, count.data(), nullptr);
    call(H5Sselect_hyperslab, inMemory, H5S_SELECT_SET, zeros.data(), nullptr, count.data(), nullptr);
    // HDF5 leaves the buffer as it is for unwritten parts of a dataset that is never filled.
    std::ranges::fill(out, std::byte{0});
    call(H5Dread, m_dataset, m_memoryType, inMemory, inFile, H5P_DEFAULT, out.data());
}

} // namespace apr::readers
