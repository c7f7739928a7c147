#pragma once

#include "engine/formats/readers/array/packed_array.h"

#include <optional>

namespace apr::readers {

class ZipArchive;

/// One file of a store. Any thread may read it.
class StoreFile {
public:
    [[nodiscard]] std::uint64_t size() const { return m_size; }
    /// Checks `count` against the file before it allocates.
    [[nodiscard]] Bytes read(std::uint64_t offset, std::uint64_t count) const;
    /// Null within a zip file.
    [[nodiscard]] const InputFile* inPlace() const { return m_file.get(); }

private:
    friend class ZarrStore;

    std::unique_ptr<InputFile> m_file;
    std::shared_ptr<ZipArchive> m_archive;
    std::uint64_t m_index = 0;
    std::uint64_t m_size = 0;
};

/// The files of a Zarr store, in a folder or in a zip file. Paths begin with root() in either case. It is
/// cheap to copy, and any thread may use it.
class ZarrStore {
public:
    explicit ZarrStore(const std::filesystem::path& folderOrZip);

    [[nodiscard]] const std::filesystem::path& root() const { return m_root; }
    [[nodiscard]] bool isZipped() const { return m_archive != nullptr; }

    [[nodiscard]] bool exists(const std::filesystem::path& path) const;
    [[nodiscard]] bool isFolder(const std::filesystem::path& path) const;
    /// Of the files and folders in a folder, in no order. None if it does not exist.
    [[nodiscard]] std::vector<std::string> namesIn(const std::filesystem::path& folder) const;

    [[nodiscard]] StoreFile open(const std::filesystem::path& path) const;
    [[nodiscard]] std::string text(const std::filesystem::path& path) const;

private:
    std::filesystem::path m_root;
    std::shared_ptr<ZipArchive> m_archive;
};

} // namespace apr::readers
