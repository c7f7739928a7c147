#include "engine/base/platform/input_file.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace apr {
namespace {

[[noreturn]] void failWithErrno() {
    throw ReadFailure(errno == ENOENT ? "the file does not exist" : std::generic_category().message(errno));
}

[[noreturn]] void failPastEnd() {
    throw ReadFailure("the file is truncated: it ends before the data that it refers to");
}

} // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : m_descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (m_descriptor < 0) {
        failWithErrno();
    }
    struct stat status{};
    if (::fstat(m_descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(m_descriptor);
        throw ReadFailure("it is not a regular file");
    }
    m_size = status.st_size;
}

InputFile::~InputFile() {
    ::close(m_descriptor);
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> out) const {
    if (!holds(offset, out.size())) {
        failPastEnd();
    }
    while (!out.empty()) {
        const ssize_t got = ::pread(m_descriptor, out.data(), out.size(), static_cast<off_t>(offset));
        if (got > 0) {
            offset += got;
            out = out.subspan(got);
        } else if (got == 0) {
            throw ReadFailure("the file became shorter while it was being read");
        } else if (errno != EINTR) {
            failWithErrno();
        }
    }
}

void InputFile::prefetch(std::uint64_t offset, std::uint64_t bytes) const {
    // Linux cuts a request short at the disk's own read-ahead, which is this much by default.
    constexpr std::uint64_t step = 128 << 10;
    const std::uint64_t end = holds(offset, bytes) ? offset + bytes : m_size;
    for (; offset < end; offset += step) {
        ::posix_fadvise(m_descriptor, static_cast<off_t>(offset),
                        static_cast<off_t>(std::min(step, end - offset)), POSIX_FADV_WILLNEED);
    }
}

std::string InputFile::text(std::uint64_t offset, std::uint64_t bytes) const {
    if (!holds(offset, bytes)) {
        failPastEnd();
    }
    if (bytes > mostTextBytes) {
        throw ReadFailure(fmt::format("it has {} MiB of metadata, and at most {} MiB are supported",
                                      bytes >> 20, mostTextBytes >> 20));
    }
    std::string text(bytes, '\0');
    read(offset, std::as_writable_bytes(std::span(text)));
    return text;
}

std::uint64_t bytesReadFromDisks() {
    constexpr std::uint64_t blockBytes = 512;
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_inblock * blockBytes;
}

} // namespace apr
