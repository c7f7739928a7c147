#include "engine/core/errors.h"
#include "engine/cuda/cuda_gpus.h"

namespace apr {

Gpus cudaGpus() {
    return {[] { return 0; },
            [](int) -> std::unique_ptr<Backend> {
                throw DeviceError("no usable CUDA card: this program was built without CUDA");
            }};
}

} // namespace apr
