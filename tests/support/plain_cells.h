#pragma once

#include "engine/base/particle_set.h"

#include <cstring>

namespace apr::test {

/// A copy of uint16 cells that a test can damage.
struct PlainCells final : CellList {
    explicit PlainCells(const CellList& cells)
        : ends(cells.rowEndCount()), columns(cells.size()), values(cells.size()) {
        cells.readRowEnds(0, ends);
        cells.readColumns(0, columns);
        cells.readValues(0, 0, std::as_writable_bytes(std::span(values)));
    }

    [[nodiscard]] std::uint64_t size() const override { return columns.size(); }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return ends.size(); }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override {
        std::copy_n(ends.data() + first, out.size(), out.begin());
    }
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override {
        std::copy_n(columns.data() + first, out.size(), out.begin());
    }
    void readValues(int /*channel*/, std::uint64_t first, std::span<std::byte> out) const override {
        std::memcpy(out.data(), values.data() + first, out.size());
    }

    void erase(std::size_t cell) {
        columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(cell));
        values.erase(values.begin() + static_cast<std::ptrdiff_t>(cell));
        for (std::uint64_t& end : ends) {
            end -= end > cell ? 1 : 0;
        }
    }

    std::vector<std::uint64_t> ends;
    std::vector<std::uint16_t> columns;
    std::vector<std::uint16_t> values;
};

} // namespace apr::test
