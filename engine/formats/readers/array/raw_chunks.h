#pragma once

#include "engine/formats/readers/array/block.h"

namespace apr::readers {

/// Reads uncompressed chunks of one shape from a file. Small ones that follow each other share a system call,
/// which would otherwise cost more than their bytes. It belongs to one thread.
class RawChunks {
public:
    /// Both must outlive it.
    RawChunks(const InputFile& file, const Block& block) : m_file(&file), m_block(&block) {}

    /// The voxels may arrive only with finish().
    void read(std::uint64_t offset, const ChunkPart& part);
    void finish();

private:
    const InputFile* m_file;
    const Block* m_block;
    std::uint64_t m_firstOffset = 0;
    std::vector<Region> m_waiting;
};

} // namespace apr::readers
