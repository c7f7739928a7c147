#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace apr::cuda {

/// Throws DeviceError unless `status` is success.
void check(cudaError_t status, const char* action);

struct Release {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
    void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};

using Stream = std::unique_ptr<CUstream_st, Release>;
using Event = std::unique_ptr<CUevent_st, Release>;

/// Both belong to the calling thread's current card.
[[nodiscard]] Stream makeStream();
[[nodiscard]] Event makeEvent();

enum class MemoryKind : unsigned char { Device, Pinned };

/// Uninitialised. Throws DeviceError.
template <MemoryKind Kind>
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(std::size_t bytes) : m_bytes(bytes) {
        void* memory = nullptr;
        check(Kind == MemoryKind::Device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes),
              Kind == MemoryKind::Device ? "allocating memory on the card" : "pinning memory");
        m_data.reset(static_cast<std::byte*>(memory));
    }

    [[nodiscard]] std::byte* data() const { return m_data.get(); }

    /// Makes room for `bytes`; the contents are lost if it has to grow.
    void reserve(std::size_t bytes) {
        if (bytes > m_bytes) {
            *this = Buffer();
            *this = Buffer(bytes);
        }
    }

private:
    struct Free {
        void operator()(std::byte* data) const {
            Kind == MemoryKind::Device ? cudaFree(data) : cudaFreeHost(data);
        }
    };

    std::unique_ptr<std::byte, Free> m_data;
    std::size_t m_bytes = 0;
};

using DeviceBuffer = Buffer<MemoryKind::Device>;
using PinnedBuffer = Buffer<MemoryKind::Pinned>;

/// Queues a copy of `rows` rows between the host and the card.
void copyRows(void* destination, std::size_t destinationStride, const void* source, std::size_t sourceStride,
              std::size_t rowBytes, std::size_t rows, cudaStream_t stream);

} // namespace apr::cuda
