#pragma once

#include "engine/base/geometry.h"

#include <string>

/// The names and the order of things in an .apr file.
namespace apr::layout {

inline constexpr const char* rootGroup = "/ParticleRepr";
inline constexpr const char* treeGroup = "Tree";
inline constexpr const char* columnsDataset = "y_vec";
inline constexpr const char* rowEndsDataset = "xz_end_vec";
inline constexpr const char* studioAttribute = "apr_studio";

[[nodiscard]] inline std::string timePointGroup(int time) {
    return rootGroup + (time == 0 ? "/t" : "/t" + std::to_string(time));
}

[[nodiscard]] inline std::string valuesDataset(int channel) {
    return channel == 0 ? "particles" : "particles_c" + std::to_string(channel);
}

/// The levels that hold particles, or the tree's cells.
[[nodiscard]] inline Range storedLevels(const Levels& levels, bool tree) {
    return tree ? Range{0, levels.finest()} : Range{1, levels.finest() + 1};
}

/// The number of rows before those of `level`.
[[nodiscard]] inline std::uint64_t firstRow(const Levels& levels, int level, bool tree) {
    std::uint64_t rows = 0;
    for (int coarser = storedLevels(levels, tree).begin; coarser < level; ++coarser) {
        rows += std::int64_t{levels.grid(coarser).z} * levels.grid(coarser).y;
    }
    return rows;
}

} // namespace apr::layout
