#include "engine/cuda/resources.h"

#include "engine/compute/pipeline/backend.h"

#include <fmt/format.h>

#include <array>

namespace apr::cuda {
namespace {

/// Those after which, as CUDA's manual says, the process must be ended.
constexpr std::array stickyErrors{
    cudaErrorIllegalAddress,      cudaErrorLaunchTimeout,       cudaErrorAssert,
    cudaErrorHardwareStackError,  cudaErrorIllegalInstruction,  cudaErrorMisalignedAddress,
    cudaErrorInvalidAddressSpace, cudaErrorInvalidPc,           cudaErrorLaunchFailure,
    cudaErrorECCUncorrectable,    cudaErrorNvlinkUncorrectable, cudaErrorContained};

} // namespace

void check(cudaError_t status, const char* action) {
    if (status != cudaSuccess) {
        // Or the next launch on this thread would report it again.
        cudaGetLastError();
        const std::string cause = fmt::format("CUDA failed while {}: {}", action, cudaGetErrorString(status));
        if (std::ranges::count(stickyErrors, status) > 0) {
            throw CardsLost(cause + "; restart the program to use the card again", Remedy::UseCpu);
        }
        throw DeviceError(cause);
    }
}

Stream makeStream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return Stream(stream);
}

Event makeEvent() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    return Event(event);
}

void copyRows(void* destination, std::size_t destinationStride, const void* source, std::size_t sourceStride,
              std::size_t rowBytes, std::size_t rows, cudaStream_t stream) {
    const bool contiguous = rows == 1 || (destinationStride == rowBytes && sourceStride == rowBytes);
    check(contiguous ? cudaMemcpyAsync(destination, source, rowBytes * rows, cudaMemcpyDefault, stream)
                     : cudaMemcpy2DAsync(destination, destinationStride, source, sourceStride, rowBytes, rows,
                                         cudaMemcpyDefault, stream),
          "copying to or from the card");
}

} // namespace apr::cuda
