#include "engine/base/safe_folder.h"

#include "engine/base/safe_output.h"
#include "engine/base/temporary_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <tbb/parallel_for_each.h>
#include <unistd.h>

#include <cstdio>

namespace apr {
namespace {

namespace fs = std::filesystem;

fs::path parentOf(const fs::path& folder) {
    return folder.has_parent_path() ? folder.parent_path() : ".";
}

/// This and the next two return a value of errno, or 0.
int closeAfter(int error, int descriptor) {
    return close(descriptor) != 0 && error == 0 ? errno : error;
}

int writeAll(int descriptor, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) {
            return errno;
        }
        bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
#ifdef __linux__
    // So that commit() has little to wait for.
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
    return 0;
}

int syncEntry(const fs::path& entry) {
    const int descriptor = open(entry.c_str(), O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? errno
                          : closeAfter(fsync(descriptor) != 0 && errno != EINVAL ? errno : 0, descriptor);
}

} // namespace

SafeFolder::SafeFolder(fs::path destination, bool overwrite)
    : m_destination(std::move(destination)),
      m_temporary(parentOf(m_destination) / temporaryFileName()),
      m_overwrite(overwrite) {
    removeStaleTemporaries(parentOf(m_destination));
    std::error_code error;
    const fs::file_status status = fs::symlink_status(m_destination, error);
    if (!fs::status_known(status)) {
        throwCannotWrite(m_destination, error.value());
    }
    if (fs::exists(status) && !fs::is_directory(m_destination, error)) {
        throw OutputError(cannotWrite(m_destination, "it is not a folder"));
    }
    if (fs::exists(status) && !overwrite) {
        throwCannotWrite(m_destination, EEXIST);
    }
    if (mkdir(m_temporary.c_str(), 0777) != 0) {
        throwCannotWrite(m_destination, errno);
    }
    m_descriptor = open(m_temporary.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (m_descriptor < 0) {
        const int cause = errno;
        rmdir(m_temporary.c_str());
        throwCannotWrite(m_destination, cause);
    }
}

SafeFolder::~SafeFolder() {
    close(m_descriptor);
    std::error_code ignored;
    fs::remove_all(m_temporary, ignored);
}

void SafeFolder::write(const fs::path& name, std::span<const std::byte> bytes) const {
    // Other machines take a temporary folder that has not changed for a day to be stale.
    futimens(m_descriptor, nullptr);
    // By the descriptor, so that a folder which someone has removed is not begun again.
    const auto create = [&] {
        return openat(m_descriptor, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    };
    int file = create();
    if (file < 0 && errno == ENOENT) {
        fs::path folder;
        for (const fs::path& part : name.parent_path()) {
            folder /= part;
            if (mkdirat(m_descriptor, folder.c_str(), 0777) != 0 && errno != EEXIST) {
                throwCannotWrite(m_destination, errno);
            }
        }
        file = create();
    }
    if (const int error = file < 0 ? errno : closeAfter(writeAll(file, bytes), file); error != 0) {
        throwCannotWrite(m_destination, error);
    }
}

void SafeFolder::sync(const RunControl& control) const {
    const auto syncOne = [&](const fs::path& entry) {
        control.throwIfCancelled();
        if (const int error = syncEntry(entry); error != 0) {
            throwCannotWrite(m_destination, error);
        }
    };
    try {
        tbb::parallel_for_each(fs::recursive_directory_iterator(m_temporary), {}, syncOne);
    } catch (const fs::filesystem_error& failure) {
        throwCannotWrite(m_destination, failure.code().value());
    }
    syncOne(m_temporary);
}

/// The old folder ends up under the temporary name.
void SafeFolder::replaceDestination() {
    const char* name = m_destination.c_str();
#ifdef __linux__
    if (renameat2(AT_FDCWD, m_temporary.c_str(), AT_FDCWD, name, RENAME_EXCHANGE) == 0) {
        return;
    }
#endif
    // Network file systems cannot exchange names.
    const fs::path old = parentOf(m_destination) / temporaryFileName();
    if (std::rename(name, old.c_str()) != 0) {
        throwCannotWrite(m_destination, errno);
    }
    if (std::rename(m_temporary.c_str(), name) != 0) {
        const int error = errno;
        std::rename(old.c_str(), name);
        throwCannotWrite(m_destination, error);
    }
    m_temporary = old;
}

void SafeFolder::commit(const RunControl& control) {
    sync(control);
    if (std::error_code missing; m_overwrite && fs::is_directory(m_destination, missing)) {
        replaceDestination();
    } else if (std::rename(m_temporary.c_str(), m_destination.c_str()) != 0) {
        // A rename replaces neither a file nor a folder that holds anything.
        throwCannotWrite(m_destination, errno == ENOTEMPTY || errno == ENOTDIR ? EEXIST : errno);
    }
    syncEntry(parentOf(m_destination));
}

} // namespace apr
