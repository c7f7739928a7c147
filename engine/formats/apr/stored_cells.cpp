#include "engine/formats/apr/stored_cells.h"

#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/hdf5/objects.h"

namespace apr {

StoredCells::StoredCells(const std::shared_ptr<StoredFile>& file, const std::string& group, Shape shape,
                         bool tree, const std::string& valuesName, VoxelType type,
                         std::optional<Quantization> quantization)
    : m_rowEnds(file, group + "/" + layout::rowEndsDataset, H5T_NATIVE_UINT64),
      m_columns(file, group + "/" + layout::columnsDataset, H5T_NATIVE_UINT16),
      m_quantization(std::move(quantization)) {
    if (!valuesName.empty()) {
        m_values.emplace(file, group + "/" + valuesName, hdf5::nativeType(type));
    }
    const Levels levels(shape);
    const std::uint64_t rows = layout::firstRow(levels, layout::storedLevels(levels, tree).end, tree);
    if (m_rowEnds.size() != rows + 1) {
        throwDamaged(file->name, "the rows of " + group + " do not fit the size of the image");
    }
    const auto rowEnd = [this](std::uint64_t row) {
        std::uint64_t end = 0;
        m_rowEnds.read(row, std::as_writable_bytes(std::span(&end, 1)));
        return end;
    };
    if (rowEnd(0) != 0 || rowEnd(rows) != m_columns.size() ||
        (m_values && m_values->size() != m_columns.size())) {
        throwDamaged(file->name, "the datasets of " + group + " disagree on the number of particles");
    }
}

void StoredCells::readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const {
    m_rowEnds.read(first, std::as_writable_bytes(out));
}

void StoredCells::readColumns(std::uint64_t first, std::span<std::uint16_t> out) const {
    m_columns.read(first, std::as_writable_bytes(out));
}

void StoredCells::readValues(int /*channel*/, std::uint64_t first, std::span<std::byte> out) const {
    m_values.value().read(first, out);
    if (m_quantization) {
        m_quantization->decodeAll(out);
    }
}

} // namespace apr
