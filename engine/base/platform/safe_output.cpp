#include "engine/base/safe_output.h"
#include "engine/base/errors.h"
#include "engine/base/temporary_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <random>
#include <utility>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// Even a slow disk writes this much between two looks at the stop token.
constexpr std::uint64_t syncStepBytes = std::uint64_t{4} << 20;

fs::path folderOf(const fs::path& file) {
    return file.has_parent_path() ? file.parent_path() : ".";
}

int createNew(const fs::path& file) {
    return open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

void checkDestination(const fs::path& destination, bool overwrite) {
    std::error_code error;
    const fs::file_status status = fs::status(destination, error);
    if (!fs::status_known(status)) {
        throwCannotWrite(destination, error.value());
    }
    if (!destination.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        throw OutputError(cannotWrite(destination, "it is not a regular file"));
    }
    if (!overwrite && fs::exists(fs::symlink_status(destination, error))) {
        throwCannotWrite(destination, EEXIST);
    }
}

/// Makes the new name survive a power cut. Some file systems cannot, and the file is sound regardless.
void syncFolder(const fs::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

constexpr std::string_view prefix = ".apr-studio-";
constexpr std::string_view suffix = ".partial";

/// Process numbers mean something only within one machine and, on Linux, one container.
std::string machinePrefix() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::error_code ignored;
    const std::string machine = host.data() + fs::read_symlink("/proc/self/ns/pid", ignored).string();
    return fmt::format("{}{:016x}-", prefix, std::hash<std::string>()(machine));
}

bool hasEnded(pid_t process) {
    if (kill(process, 0) != 0) {
        return errno == ESRCH;
    }
    // A killed process keeps its number until its parent collects it, but has no program any more.
    std::error_code error;
    const bool hasProgram = !fs::read_symlink(fmt::format("/proc/{}/exe", process), error).empty();
    return !hasProgram && error == std::errc::no_such_file_or_directory &&
           fs::exists("/proc/self/exe", error);
}

bool isStale(const fs::path& file, const std::string& ownMachine) {
    const std::string name = file.filename().string();
    if (name.starts_with(ownMachine)) {
        pid_t process = 0;
        std::from_chars(name.data() + ownMachine.size(), name.data() + name.size(), process);
        return process > 0 && hasEnded(process);
    }
    std::error_code error;
    const auto changed = fs::last_write_time(file, error);
    return !error && fs::file_time_type::clock::now() - changed > std::chrono::days(1);
}

} // namespace

void throwCannotWrite(const fs::path& destination, int error) {
    if (error == EEXIST) {
        throw OutputError(destination, "it already exists", Remedy::Overwrite);
    }
    throw OutputError(cannotWrite(destination, std::generic_category().message(error)));
}

SafeOutput::SafeOutput(fs::path destination, bool overwrite, bool clearStale)
    : m_destination(std::move(destination)),
      m_temporary(folderOf(m_destination) / temporaryFileName()),
      m_overwrite(overwrite) {
    if (clearStale) {
        removeStaleTemporaries(folderOf(m_destination));
    }
    checkDestination(m_destination, overwrite);
    m_descriptor = createNew(m_temporary);
    if (m_descriptor < 0) {
        throwCannotWrite(m_destination, errno);
    }
}

SafeOutput::~SafeOutput() {
    if (m_descriptor >= 0) {
        close(m_descriptor);
    }
    std::error_code ignored;
    fs::remove(m_temporary, ignored);
}

void SafeOutput::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        if (const ssize_t written = ::write(m_descriptor, bytes.data(), bytes.size()); written >= 0) {
            bytes = bytes.subspan(written);
        } else if (errno != EINTR) {
            throwCannotWrite(m_destination, errno);
        }
    }
}

void SafeOutput::startSyncing() {
#ifdef __linux__
    const off_t size = lseek(m_descriptor, 0, SEEK_END);
    if (size >= static_cast<off_t>(m_syncStartedBytes + 2 * syncStepBytes)) {
        // The end of the file is left alone, since writing to a page in flight would wait for it.
        const std::uint64_t end = size / syncStepBytes * syncStepBytes;
        sync_file_range(m_descriptor, m_syncStartedBytes, end - m_syncStartedBytes, SYNC_FILE_RANGE_WRITE);
        m_syncStartedBytes = end;
    }
#endif
}

void SafeOutput::sync(const RunControl& control) {
#ifdef __linux__
    const off_t size = lseek(m_descriptor, 0, SEEK_END);
    for (off_t offset = 0; offset < size; offset += syncStepBytes) {
        control.throwIfCancelled();
        // A write error is reported once, so fsync would not repeat it.
        if (sync_file_range(m_descriptor, offset, syncStepBytes,
                            SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) != 0 &&
            errno != ENOSYS && errno != EINVAL) {
            throwCannotWrite(m_destination, errno);
        }
    }
#endif
    if ((fsync(m_descriptor) != 0 && errno != EINVAL) || close(std::exchange(m_descriptor, -1)) != 0) {
        throwCannotWrite(m_destination, errno);
    }
    control.throwIfCancelled();
}

/// Each way fails with EEXIST if the name is taken, and each is missing on some file system.
void SafeOutput::renameWithoutReplacing() {
    const char* from = m_temporary.c_str();
    const char* to = m_destination.c_str();
#ifdef __linux__
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
        return;
    }
#endif
    if (link(from, to) == 0) {
        unlink(from);
        return;
    }
    const int placeholder = createNew(m_destination);
    if (placeholder < 0) {
        throwCannotWrite(m_destination, errno);
    }
    close(placeholder);
    if (std::rename(from, to) != 0) {
        const int error = errno;
        unlink(to);
        throwCannotWrite(m_destination, error);
    }
}

void SafeOutput::commit(const RunControl& control) {
    sync(control);
    if (!m_overwrite) {
        renameWithoutReplacing();
    } else if (std::rename(m_temporary.c_str(), m_destination.c_str()) != 0) {
        throwCannotWrite(m_destination, errno);
    }
    syncFolder(folderOf(m_destination));
}

void writeFileSafely(const fs::path& destination, std::string_view contents, bool overwrite) {
    SafeOutput output(destination, overwrite);
    output.write(std::as_bytes(std::span(contents)));
    output.commit();
}

std::string temporaryFileName() {
    // Making one asks the processor what it can do, which is slow in a virtual machine.
    thread_local std::random_device random;
    return fmt::format("{}{}-{:08x}{:08x}{}", machinePrefix(), getpid(), random(), random(), suffix);
}

void removeStaleTemporaries(const fs::path& folder) {
    const std::string ownMachine = machinePrefix();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        if (name.starts_with(prefix) && name.ends_with(suffix) && isStale(entry->path(), ownMachine)) {
            std::error_code ignored;
            fs::remove_all(entry->path(), ignored);
        }
    }
}

} // namespace apr
