#include "engine/base/errors.h"
#include "engine/cuda/cuda_gpus.h"

namespace apr {
namespace {

[[noreturn]] void refuse() {
    throw DeviceError("no usable CUDA card: this program was built without CUDA");
}

} // namespace

Gpus cudaGpus() {
    return {[] { return 0; }, [](int) -> std::unique_ptr<Backend> { refuse(); }};
}

std::shared_ptr<void> pinForUpload(const void* /*memory*/, std::size_t /*bytes*/) {
    refuse();
}

} // namespace apr
