#include "engine/cuda/cuda_gpus.h"

#include "engine/base/errors.h"
#include "engine/cuda/cuda_backend.h"
#include "engine/cuda/resources.h"

#include <fmt/format.h>

namespace apr {
namespace {

int countCards() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<Backend> openCard(int device) {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        throw DeviceError(fmt::format("no usable CUDA card: {}",
                                      status == cudaErrorInsufficientDriver
                                          ? "the NVIDIA driver is missing, or older than release 525"
                                          : cudaGetErrorString(status)));
    }
    if (device < 0 || device >= count) {
        throw DeviceError(
            fmt::format("there is no CUDA card {}: this machine has {}, numbered from 0", device, count));
    }
    // Yielding while waiting leaves the cores to reading and compression.
    cuda::check(cudaInitDevice(device, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid),
                "starting the card");
    cuda::check(cudaSetDevice(device), "choosing the card");
    return cuda::makeBackend(device);
}

} // namespace

Gpus cudaGpus() {
    return {countCards, openCard};
}

std::shared_ptr<void> pinForUpload(const void* memory, std::size_t bytes) {
    void* address = const_cast<void*>(memory);
    cuda::check(cudaHostRegister(address, bytes, cudaHostRegisterPortable), "pinning memory");
    return {address, cudaHostUnregister};
}

} // namespace apr
