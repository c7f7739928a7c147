#include "engine/formats/readers/hdf5/dataset.h"

#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/hdf5/filters.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <algorithm>
#include <utility>

namespace apr::readers {
namespace fs = std::filesystem;
using hdf5::call;
using hdf5::Handle;
using hdf5::own;
namespace {

/// H5Dchunk_iter gives wrong offsets for a dataset that can grow along one axis only, unless that is the
/// first.
bool canListChunks(hid_t dataset) {
    std::vector<hsize_t> largest = hdf5::extentOf(dataset);
    call(H5Sget_simple_extent_dims, own(H5Dget_space, dataset), nullptr, largest.data());
    return largest.front() == H5S_UNLIMITED || std::ranges::count(largest, H5S_UNLIMITED) != 1;
}

} // namespace

Dataset::Dataset(Handle dataset, std::shared_ptr<ChunkCache> cache, std::int64_t owner, bool unsignedBits,
                 const Index& extent)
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
    if (!extent.empty() && !std::ranges::equal(m_shape, extent, std::greater_equal())) {
        fail("a dataset is {}, where the image is {}", lengthsText(m_shape), lengthsText(extent));
    }
    planChunks(extent.empty() ? m_shape : std::exchange(m_shape, extent));
    if (!m_addresses.empty()) {
        m_file.emplace(fileOf(m_dataset));
    }
}

void Dataset::planChunks(const Index& storedShape) {
    constexpr std::int64_t libraryChunkElements = 1 << 20;
    const bool plain = call(H5Tequal, m_memoryType, own(H5Dget_type, m_dataset)) > 0;
    m_chunk = storedShape;
    if (m_layout == H5D_CHUNKED) {
        std::vector<hsize_t> chunk(m_shape.size());
        call(H5Pget_chunk, m_properties, static_cast<int>(chunk.size()), chunk.data());
        m_chunk.assign(chunk.begin(), chunk.end());
        if (product(m_chunk) == 0) {
            fail("the dataset's chunks are empty");
        }
        requirePlausibleChunk(PackedArray(m_chunk, m_type).bytes(), fs::file_size(fileOf(m_dataset)));
        unsigned options = 0;
        call(H5Pget_chunk_opts, m_properties, &options);
        m_decoders = filterDecoders(m_properties);
        if (!plain || options != 0) {
            m_decoders.reset();
        }
        if (m_decoders && m_decoders->empty()) {
            m_addresses = chunkAddresses();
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

std::int64_t Dataset::decodedChunkBytes() const {
    return m_addresses.empty() ? PackedArray(m_chunk, m_type).bytes() : 0;
}

bool Dataset::holdsLastChunk() const {
    if (m_layout != H5D_CHUNKED) {
        return m_layout != H5D_CONTIGUOUS || H5Dget_storage_size(m_dataset) > 0;
    }
    const Index grid = chunkCounts(m_shape, m_chunk);
    return storedBytes(unravel(product(grid) - 1, grid)) > 0;
}

bool Dataset::hasOwnFillValue() const {
    H5D_fill_value_t fill{};
    call(H5Pfill_value_defined, m_properties, &fill);
    return fill == H5D_FILL_VALUE_USER_DEFINED;
}

ChunkCensus Dataset::census() const {
    ChunkCensus census{this, m_type.voxelType(), m_shape, m_layout == H5D_CHUNKED ? m_chunk : m_shape, {},
                       {}};
    const Index grid = census.grid();
    if (m_layout != H5D_CHUNKED) {
        census.stored.resize(holdsLastChunk() ? 1 : 0);
    } else if (canListChunks(m_dataset)) {
        forEachStoredChunk(
            [&](const Index& position, std::uint64_t) { census.stored.push_back(ravel(position, grid)); });
        std::ranges::sort(census.stored);
        census.stored.erase(std::ranges::unique(census.stored).begin(), census.stored.end());
    } else {
        constexpr std::int64_t mostProbesInVain = 100'000;
        hsize_t count = 0;
        call(H5Dget_num_chunks, m_dataset, H5S_ALL, &count);
        if (std::cmp_greater(product(grid) - mostProbesInVain, count)) {
            fail("it is incomplete: it holds only {} of its {} chunks", count, product(grid));
        }
        for (std::int64_t number = 0; number < product(grid); ++number) {
            if (storedBytes(unravel(number, grid)) > 0) {
                census.stored.push_back(number);
            }
        }
    }
    return census;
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

std::vector<std::uint64_t> Dataset::chunkAddresses() const {
    constexpr std::int64_t mostAddresses = 1 << 20;
    const Index grid = chunkCounts(m_shape, m_chunk);
    std::vector<std::uint64_t> addresses;
    if (m_layout == H5D_CHUNKED && product(grid) <= mostAddresses && canListChunks(m_dataset)) {
        addresses.resize(product(grid));
        forEachStoredChunk([&](const Index& position, std::uint64_t address) {
            addresses[ravel(position, grid)] = address;
        });
    }
    return addresses;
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
    const PackedArray packed(m_chunk, m_type);
    const auto readEncoded = [&](const ChunkPart& part) {
        m_cache->read(m_owner, packed, part, [&](std::span<std::byte> out) { decode(part.position, out); });
    };
    if (m_addresses.empty()) {
        region.isPrefetch() ? prefetchEncoded(region)
                            : forEachChunkInParallel(m_shape, m_chunk, region, readEncoded);
        return;
    }
    RawChunks chunks(*m_file, packed);
    forEachChunk(m_shape, m_chunk, region, [&](const ChunkPart& part) {
        m_addresses[part.number] != 0 ? chunks.read(m_addresses[part.number], part) : readEncoded(part);
    });
    chunks.finish();
}

void Dataset::prefetchEncoded(const Region& region) const {
    std::call_once(m_encodedListed, [this] { m_encodedAddresses = chunkAddresses(); });
    if (m_encodedAddresses.empty()) {
        return;
    }
    const InputFile file(fileOf(m_dataset));
    Prefetcher prefetcher(file);
    forEachChunk(m_shape, m_chunk, region, [&](const ChunkPart& part) {
        prefetcher.add(m_encodedAddresses[part.number], storedBytes(part.position));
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
