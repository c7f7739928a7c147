#pragma once

#include "engine/formats/apr/quantization.h"
#include "engine/formats/apr/stored_dataset.h"

#include <optional>

namespace apr {

/// The particles or the tree in one group of a file, with one channel. Throws AprFileError.
class StoredCells final : public CellList {
public:
    /// Checks that the datasets have the lengths that `shape` calls for. `valuesName` may be empty.
    StoredCells(const std::shared_ptr<StoredFile>& file, const std::string& group, Shape shape, bool tree,
                const std::string& valuesName, VoxelType type, std::optional<Quantization> quantization);

    [[nodiscard]] std::uint64_t size() const override { return m_columns.size(); }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return m_rowEnds.size(); }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override;
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override;
    void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const override;

private:
    StoredDataset m_rowEnds;
    StoredDataset m_columns;
    std::optional<StoredDataset> m_values;
    std::optional<Quantization> m_quantization;
};

} // namespace apr
