#include "engine/jobs/verify/piece_check.h"

#include "engine/compute/steps/step.h"

#include <tbb/parallel_invoke.h>

#include <cstring>

namespace apr {
static_assert(1 << blockShift == LossRule::blockSide);

PieceCheck::PieceCheck(Backend& backend, const StoredImage& image, Shape largestPiece)
    : m_backend(backend),
      m_image(image),
      m_levels(image.particles.shape),
      m_largestPiece(largestPiece),
      m_lists(backend, image, largestPiece),
      m_placed(m_levels.finest() + 1),
      m_sumsOfFour(reserve(2, sizeof(VoxelSum))),
      m_sumsOfBlocks(reserve(blockShift, sizeof(VoxelSum))),
      m_losses(reserve(blockShift, sizeof(LossKey))),
      m_rowErrors(backend.allocate(mostRows() * sizeof(RowErrors))),
      m_fault(backend.allocate(sizeof(Fault))) {
    for (int shift = 1; shift <= m_levels.finest(); ++shift) {
        m_placed[shift] = {reserve(shift, sizeof(std::uint8_t)), reserve(shift, sizeof(float))};
    }
    clear(m_fault, sizeof(Fault));
    clearLosses();
    if (const std::span coding = std::as_bytes(std::span(image.coding)); !coding.empty()) {
        m_coding = backend.allocate(coding.size());
        backend.loadBytes(
            std::array{ByteLoad{m_coding.get(), coding.size(), [coding](std::span<std::byte> out) {
                                    std::ranges::copy(coding, out.begin());
                                }}});
    }
}

std::size_t PieceCheck::mostCells(int shift) const {
    return mostCellsOfPiece(m_largestPiece, m_levels.voxels(), shift).count();
}

std::size_t PieceCheck::mostRows() const {
    return mostCells(2) / divideUp(m_largestPiece.x, 4);
}

std::size_t PieceCheck::hostBytes() const {
    // Coarser levels may have begun rows all over a plane.
    const Shape whole = m_levels.voxels();
    const std::size_t begunSums = mostCellsOfPiece({1, whole.y, whole.x}, whole, blockShift).count() / 2;
    return m_lists.hostBytes() + mostRows() * sizeof(RowErrors) +
           (mostCells(blockShift) + begunSums) * sizeof(VoxelSum) + mostCells(blockShift) * sizeof(LossKey);
}

BackendMemory PieceCheck::reserve(int shift, std::size_t itemBytes) const {
    Shape cells = mostCellsOfPiece(m_largestPiece, m_levels.voxels(), shift);
    cells.x = roundUp(cells.x, 2);
    return m_backend.allocate(cells.count() * itemBytes);
}

template <class Item>
GridView<Item> PieceCheck::view(const BackendMemory& memory, int shift, int rowMultiple) const {
    const Box box = coarsened(m_piece, shift);
    const std::int64_t width = roundUp(box.x.end, rowMultiple);
    return {reinterpret_cast<Item*>(memory.get()),
            box.z.begin,
            box.z.size(),
            box.y.begin,
            width,
            width * box.y.size()};
}

template <class Item>
std::vector<Item> PieceCheck::fetch(const BackendMemory& memory, std::size_t count) const {
    std::vector<Item> items(count);
    m_backend.download(memory.get(), count * sizeof(Item), items.data());
    return items;
}

void PieceCheck::clear(const BackendMemory& memory, std::size_t bytes) const {
    m_backend.run(Fill<std::uint8_t>{
        Box::whole({1, 1, static_cast<int>(bytes)}), {reinterpret_cast<std::uint8_t*>(memory.get())}, 0});
}

void PieceCheck::clearLosses() const {
    clear(m_losses, mostCells(blockShift) * sizeof(LossKey));
}

PlacedCells PieceCheck::placed(int shift) const {
    if (shift > m_levels.finest()) {
        return {};
    }
    // PlaceCells fills rows in pairs.
    return {view<std::uint8_t>(m_placed[shift].shifts, shift, 2),
            view<float>(m_placed[shift].values, shift, 2), shift, m_image.treeHasValues()};
}

Fault PieceCheck::runSteps(const VoxelRing& voxels, const CellLimits& limits) const {
    const int finest = m_levels.finest();
    auto* const fault = reinterpret_cast<Fault*>(m_fault.get());
    for (int shift = finest; shift > 0; --shift) {
        m_backend.run(PlaceCells{{coarsened(m_piece, shift)},
                                 placed(shift),
                                 placed(shift + 1),
                                 m_lists.particles(finest - shift),
                                 m_lists.tree(finest - shift),
                                 fault});
    }
    MeanRule meanRule = m_image.meanRule();
    meanRule.coding = reinterpret_cast<const MeanRule::CodingSteps*>(m_coding.get());
    // The square-root coding has no Q, and is allowed what the default one is.
    const LossRule lossRule(m_image.noise, m_image.leastNoise, !meanRule.hasFloatValues,
                            m_coding ? 1 : m_image.quantize);
    const auto sumsOfFour = view<VoxelSum>(m_sumsOfFour, 2);
    visitVoxelType(voxels.type(), [&]<class Voxel>(Voxel) {
        m_backend.run(CompareCells<Voxel>{{coarsened(m_piece, 2)},
                                          sumsOfFour,
                                          reinterpret_cast<RowErrors*>(m_rowErrors.get()),
                                          view<LossKey>(m_losses, blockShift),
                                          fault,
                                          voxels.grid().view<Voxel>(),
                                          limits,
                                          placed(1),
                                          m_lists.particles(finest),
                                          meanRule,
                                          lossRule,
                                          m_image.leastNoise,
                                          m_image.quantize > 1 || m_coding,
                                          m_errors.largest()});
    });
    if (finest >= 2) {
        m_backend.run(CheckSums{{coarsened(m_piece, 2)}, sumsOfFour, {}, {}, placed(2), meanRule, fault});
    }
    if (finest >= blockShift) {
        m_backend.run(CheckSums{{coarsened(m_piece, blockShift)},
                                view<VoxelSum>(m_sumsOfBlocks, blockShift),
                                sumsOfFour,
                                m_levels.grid(finest - 2),
                                placed(blockShift),
                                meanRule,
                                fault});
    }
    return fetch<Fault>(m_fault, 1).front();
}

void PieceCheck::collectLosses() {
    const Box blocks = coarsened(m_piece, blockShift);
    const std::vector<LossKey> keys = fetch<LossKey>(m_losses, blocks.shape().count());
    auto key = keys.begin();
    for (int z = blocks.z.begin; z < blocks.z.end; ++z) {
        for (int y = blocks.y.begin; y < blocks.y.end; ++y) {
            for (int x = 0; x < blocks.x.end; ++x, ++key) {
                if (key->bits != 0) {
                    const BlockLoss loss = key->loss();
                    m_errors.addLostPlace({m_image.time, (z << blockShift) + loss.z,
                                           (y << blockShift) + loss.y, (x << blockShift) + loss.x,
                                           loss.excess});
                }
            }
        }
    }
    clearLosses();
}

void PieceCheck::check(const Box& piece, const VoxelRing& voxels, const CellLimits& limits) {
    // One thread checks the coarse levels of the last piece, while the others decode this one.
    tbb::parallel_invoke([&] { m_lists.load(piece); }, [&] { checkCoarseLevels(); });
    m_piece = piece;
    if (runSteps(voxels, limits).kind() != Fault::None) {
        // Now that its key is in place, only that fault sets the values.
        const Fault fault = runSteps(voxels, limits);
        throwFault(m_image, fault.kind(), fault.cell(), fault.value, fault.mean);
    }
    bool hasLosses = false;
    for (RowErrors& row : fetch<RowErrors>(m_rowErrors, RowTasks{coarsened(piece, 2)}.taskCount())) {
        row.differences.largest.time = m_image.time;
        m_errors.addDifferences(row.differences);
        hasLosses = hasLosses || row.losses > 0;
    }
    if (hasLosses) {
        collectLosses();
    }
    if (m_levels.finest() > blockShift) {
        m_blockSums = fetch<VoxelSum>(m_sumsOfBlocks, coarsened(piece, blockShift).shape().count());
    }
}

void PieceCheck::checkCoarseLevels() {
    if (std::vector<VoxelSum> sums = std::exchange(m_blockSums, {}); !sums.empty()) {
        (m_coarse ? *m_coarse : m_coarse.emplace(m_image))
            .add(m_levels.finest() - blockShift,
                 CellGrid<VoxelSum>::packed(coarsened(m_piece, blockShift), sums.data()));
    }
}

ErrorTotals PieceCheck::finish() {
    checkCoarseLevels();
    return m_errors;
}

} // namespace apr
