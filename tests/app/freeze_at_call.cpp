// Preloaded into apr, this stops the process at a chosen step of writing a file, so that a test can act
// there. FREEZE_AT="write 3" is after the third write to a file. The other steps are "create" and "fsync".

#include <atomic>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <string_view>

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace {

/// Passes on the `result` of a call, which was a `step` if it `counts`.
long after(std::string_view step, bool counts, long result) {
    static std::atomic<long> steps = 0;
    const char* chosen = std::getenv("FREEZE_AT");
    if (counts && chosen != nullptr && std::string_view(chosen).starts_with(step) &&
        ++steps == std::strtol(chosen + step.size(), nullptr, 10)) {
        std::raise(SIGSTOP);
    }
    return result;
}

} // namespace

extern "C" {

int open(const char* path, int flags, ...) {
    std::va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return static_cast<int>(
        after("create", (flags & O_EXCL) != 0, syscall(SYS_openat, AT_FDCWD, path, flags, mode)));
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
    return after("write", descriptor > STDERR_FILENO, syscall(SYS_write, descriptor, bytes, count));
}

ssize_t writev(int descriptor, const iovec* parts, int count) {
    return after("write", descriptor > STDERR_FILENO, syscall(SYS_writev, descriptor, parts, count));
}

int fsync(int descriptor) {
    return static_cast<int>(after("fsync", true, syscall(SYS_fsync, descriptor)));
}
}
