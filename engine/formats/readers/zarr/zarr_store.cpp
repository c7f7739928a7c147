#include "engine/formats/readers/zarr/zarr_store.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <zip.h>

#include <map>
#include <mutex>

namespace apr::readers {
namespace fs = std::filesystem;

class ZipArchive {
public:
    struct Member {
        std::uint64_t index;
        std::uint64_t size;
    };

    explicit ZipArchive(const fs::path& path) : m_path(path.lexically_normal()), m_zip(nullptr, zip_discard) {
        int code = 0;
        m_zip.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
        if (!m_zip) {
            fail("it is not a whole zip file");
        }
        for (zip_int64_t index = 0; index < zip_get_num_entries(m_zip.get(), 0); ++index) {
            // Zarr appends a file that it writes again, so the last of a name counts.
            if (zip_stat_t facts; zip_stat_index(m_zip.get(), index, 0, &facts) == 0 &&
                                  !std::string_view(facts.name).ends_with('/')) {
                m_members[facts.name] = {facts.index, facts.size};
            }
        }
    }

    /// Null if there is no such file.
    [[nodiscard]] const Member* find(const fs::path& path) const {
        const auto found = m_members.find(keyOf(path));
        return found == m_members.end() ? nullptr : &found->second;
    }

    [[nodiscard]] std::vector<std::string> namesIn(const fs::path& folder,
                                                   std::size_t most = SIZE_MAX) const {
        std::string prefix = keyOf(folder);
        prefix += prefix.empty() || prefix.ends_with('/') ? "" : "/";
        std::vector<std::string> names;
        for (auto next = m_members.lower_bound(prefix);
             next != m_members.end() && next->first.starts_with(prefix) && names.size() < most;) {
            const std::size_t slash = next->first.find('/', prefix.size());
            const std::string path = next->first.substr(0, slash);
            if (const std::string name = path.substr(prefix.size());
                name.find_first_not_of('.') != std::string::npos) {
                names.push_back(name);
            }
            // The character after the slash leads past all that is in a subfolder.
            next = slash == std::string::npos ? std::next(next) : m_members.lower_bound(path + char{'/' + 1});
        }
        return names;
    }

    /// libzip serves one thread at a time. Zarr's own codecs run outside the lock.
    void read(std::uint64_t index, std::uint64_t offset, std::span<std::byte> out, bool toEnd) {
        const std::scoped_lock lock(m_mutex);
        const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(m_zip.get(), index, 0),
                                                                     zip_fclose);
        if (!file) {
            fail("a file in it cannot be unpacked ({})", zip_strerror(m_zip.get()));
        }
        const auto take = [&](std::span<std::byte> part) {
            return zip_fread(file.get(), part.data(), part.size()) == std::ssize(part);
        };
        bool sound = true;
        if (offset > 0 && zip_file_is_seekable(file.get()) == 1) {
            sound = zip_fseek(file.get(), static_cast<zip_int64_t>(offset), SEEK_SET) == 0;
        } else if (offset > 0) {
            const Bytes skipped(PackedArray::pieceBytes);
            for (std::uint64_t at = 0; sound && at < offset; at += skipped.size()) {
                sound = take(skipped.span().first(std::min(skipped.size(), offset - at)));
            }
        }
        // Reading past the end makes libzip compare the checksum.
        if (std::byte more{}; !sound || !take(out) || (toEnd && zip_fread(file.get(), &more, 1) != 0)) {
            fail("a file in it is damaged ({})", zip_file_strerror(file.get()));
        }
    }

private:
    [[nodiscard]] std::string keyOf(const fs::path& path) const {
        const std::string key = path.lexically_normal().lexically_relative(m_path).generic_string();
        return key == "." ? "" : key;
    }

    fs::path m_path;
    std::unique_ptr<zip_t, void (*)(zip_t*)> m_zip;
    std::map<std::string, Member> m_members;
    std::mutex m_mutex;
};

Bytes StoreFile::read(std::uint64_t offset, std::uint64_t count) const {
    if (m_file) {
        return readBytes(*m_file, offset, count);
    }
    if (offset > m_size || count > m_size - offset) {
        fail("a file in it ends before its image data does");
    }
    Bytes bytes(count);
    m_archive->read(m_index, offset, bytes.span(), count == m_size);
    return bytes;
}

ZarrStore::ZarrStore(const fs::path& folderOrZip) : m_root(folderOrZip) {
    if (fs::is_directory(folderOrZip)) {
        return;
    }
    m_archive = std::make_shared<ZipArchive>(folderOrZip);
    // Zipping the store's folder, and not its contents, puts everything one level down.
    std::vector<std::string> names = namesIn(m_root);
    std::erase(names, "__MACOSX");
    if (names.size() == 1 && isFolder(m_root / names.front())) {
        m_root /= names.front();
    }
}

bool ZarrStore::exists(const fs::path& path) const {
    return m_archive ? m_archive->find(path) != nullptr : fs::exists(path);
}

bool ZarrStore::isFolder(const fs::path& path) const {
    return m_archive ? !m_archive->namesIn(path, 1).empty() : fs::is_directory(path);
}

std::vector<std::string> ZarrStore::namesIn(const fs::path& folder) const {
    if (m_archive) {
        return m_archive->namesIn(folder);
    }
    std::vector<std::string> names;
    for (const fs::directory_entry& entry :
         fs::exists(folder) ? fs::directory_iterator(folder) : fs::directory_iterator()) {
        names.push_back(entry.path().filename().string());
    }
    return names;
}

StoreFile ZarrStore::open(const fs::path& path) const {
    StoreFile file;
    if (!m_archive) {
        file.m_file = std::make_unique<InputFile>(path);
        file.m_size = file.m_file->size();
    } else if (const ZipArchive::Member* member = m_archive->find(path)) {
        file.m_archive = m_archive;
        file.m_index = member->index;
        file.m_size = member->size;
    } else {
        fail("the file does not exist");
    }
    return file;
}

std::string ZarrStore::text(const fs::path& path) const {
    const StoreFile file = open(path);
    if (file.size() > limits::textBytes) {
        fail("it has {} MiB of metadata, and at most {} MiB are supported", file.size() >> 20,
             limits::textBytes >> 20);
    }
    const Bytes bytes = file.read(0, file.size());
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace apr::readers
