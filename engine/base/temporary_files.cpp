#include "engine/base/temporary_files.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <csignal>
#include <random>

#include <unistd.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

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

std::string temporaryFileName() {
    std::random_device random;
    return fmt::format("{}{}-{:08x}{:08x}{}", machinePrefix(), getpid(), random(), random(), suffix);
}

void removeStaleTemporaries(const fs::path& folder) {
    const std::string ownMachine = machinePrefix();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        if (name.starts_with(prefix) && name.ends_with(suffix) && isStale(entry->path(), ownMachine)) {
            std::error_code ignored;
            fs::remove(entry->path(), ignored);
        }
    }
}

} // namespace apr
