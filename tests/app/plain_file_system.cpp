// Preloaded into apr, this makes every file system behave like a share that has no locks, no hard links and
// only the plain rename. It reports syncs and renames on standard error.

#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

int failWith(int error) {
    errno = error;
    return -1;
}

} // namespace

extern "C" {

int flock(int /*descriptor*/, int /*operation*/) noexcept {
    return failWith(ENOLCK);
}

int fcntl(int descriptor, int command, ...) {
    if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW) {
        return failWith(ENOLCK);
    }
    std::va_list arguments;
    va_start(arguments, command);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    return static_cast<int>(syscall(SYS_fcntl, descriptor, command, argument));
}
[[gnu::alias("fcntl")]] int fcntl64(int descriptor, int command, ...);

int link(const char* /*from*/, const char* /*to*/) noexcept {
    return failWith(EPERM);
}

int renameat2(int /*fromFolder*/, const char* /*from*/, int /*toFolder*/, const char* /*to*/,
              unsigned /*flags*/) noexcept {
    return failWith(EINVAL);
}

int rename(const char* from, const char* to) noexcept {
    std::fputs("rename ", stderr);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int fsync(int descriptor) {
    std::fputs("sync ", stderr);
    return static_cast<int>(syscall(SYS_fsync, descriptor));
}
}
