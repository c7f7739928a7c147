#include "engine/base/host_buffer.h"

#include "engine/base/errors.h"
#include "engine/base/geometry.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <cstring>
#include <new>

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#define APR_MAP_LARGE_BUFFERS
#include <sys/mman.h>
#endif

namespace apr {
namespace {

constexpr std::align_val_t cacheLine{64};
constexpr std::size_t mappedFromBytes = std::size_t{1} << 20;
constexpr std::size_t hugePageBytes = HostBuffer::hugePageBytes;

#ifdef APR_MAP_LARGE_BUFFERS
std::byte* mapHugePages(std::size_t bytes) {
    const std::size_t length = roundUp(bytes, hugePageBytes);
    void* mapped =
        mmap(nullptr, length + hugePageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return nullptr;
    }
    const auto address = reinterpret_cast<std::size_t>(mapped);
    const std::size_t skipped = roundUp(address, hugePageBytes) - address;
    std::byte* aligned = static_cast<std::byte*>(mapped) + skipped;
    if (skipped > 0) {
        munmap(mapped, skipped);
    }
    munmap(aligned + length, hugePageBytes - skipped);
    madvise(aligned, length, MADV_HUGEPAGE);
    return aligned;
}
#endif

std::byte* allocate(std::size_t bytes) {
#ifdef APR_MAP_LARGE_BUFFERS
    if (bytes >= mappedFromBytes) {
        return mapHugePages(bytes);
    }
#endif
    return static_cast<std::byte*>(::operator new(bytes, cacheLine, std::nothrow));
}

} // namespace

HostBuffer::HostBuffer(std::size_t bytes) : m_data(allocate(bytes), Release{bytes}) {
    if (!m_data) {
        throw MemoryError(fmt::format("out of memory while asking for {} MB", bytes / 1'000'000));
    }
}

std::size_t HostBuffer::footprint(std::size_t bytes) {
    return bytes >= mappedFromBytes ? roundUp(bytes, hugePageBytes) : bytes;
}

void HostBuffer::reserve(std::size_t bytes) {
    if (bytes > size()) {
        m_data.reset();
        *this = HostBuffer(bytes);
    }
}

void HostBuffer::touchPages() {
    tbb::parallel_for(std::size_t{0}, size(), hugePageBytes,
                      [this](std::size_t first) { data()[first] = {}; });
}

void HostBuffer::Release::operator()(std::byte* data) const {
#ifdef APR_MAP_LARGE_BUFFERS
    if (bytes >= mappedFromBytes) {
        munmap(data, roundUp(bytes, hugePageBytes));
        return;
    }
#endif
    ::operator delete(data, cacheLine);
}

void copyInParallel(const std::byte* source, std::size_t bytes, std::byte* destination) {
    constexpr std::size_t taskBytes = std::size_t{256} << 10;
    const auto copyFrom = [=](std::size_t first) {
        std::memcpy(destination + first, source + first, std::min(taskBytes, bytes - first));
    };
    if (bytes <= taskBytes) {
        copyFrom(0);
    } else {
        tbb::parallel_for(std::size_t{0}, bytes, taskBytes, copyFrom);
    }
}

} // namespace apr
