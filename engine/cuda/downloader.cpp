#include "engine/cuda/downloader.h"

#include "engine/base/host_buffer.h"

#include <algorithm>
#include <utility>

namespace apr::cuda {

void Downloader::download(const std::byte* source, std::size_t rowBytes, std::size_t rows,
                          std::size_t strideBytes, std::byte* host, cudaStream_t stream) {
    constexpr std::size_t halfBytes = pinnedBytes / 2;
    std::size_t half = 0;
    std::size_t bytesOnTheWay = 0;
    const auto takeOtherHalf = [&] {
        half = 1 - half;
        if (bytesOnTheWay > 0) {
            check(cudaEventSynchronize(m_arrived[half].get()), "running the kernels");
            copyInParallel(m_staging.data() + half * halfBytes, bytesOnTheWay,
                           std::exchange(host, host + bytesOnTheWay));
        }
    };
    const std::size_t rowsAtOnce = std::max<std::size_t>(1, halfBytes / std::max<std::size_t>(1, rowBytes));
    for (std::size_t row = 0; row < rows; row += rowsAtOnce) {
        for (std::size_t first = 0; first < rowBytes; first += halfBytes) {
            const std::size_t partRows = std::min(rowsAtOnce, rows - row);
            const std::size_t partBytes = std::min(halfBytes, rowBytes - first);
            copyRows(m_staging.data() + half * halfBytes, partBytes, source + row * strideBytes + first,
                     strideBytes, partBytes, partRows, stream);
            check(cudaEventRecord(m_arrived[half].get(), stream), "downloading");
            takeOtherHalf();
            bytesOnTheWay = partBytes * partRows;
        }
    }
    takeOtherHalf();
}

} // namespace apr::cuda
