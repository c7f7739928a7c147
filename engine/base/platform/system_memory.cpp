#include "engine/base/platform/system_memory.h"

#include "engine/base/text.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace apr {
namespace {

namespace fs = std::filesystem;

/// The number after the word `key`, or at the start of the file if there is no key.
std::optional<std::size_t> numberIn(const fs::path& file, std::string_view key = {}) {
    std::ifstream stream(file);
    std::string word;
    while (word != key && stream >> word) {
    }
    std::size_t number = 0;
    return stream >> number ? std::optional(number) : std::nullopt;
}

struct CgroupVersion {
    /// Its part of a line of /proc/self/cgroup.
    std::string_view controller;
    const char* mount;
    std::vector<const char*> limitFiles;
    const char* usageFile;
    /// The keys of the page cache, which counts as used but gives way.
    std::vector<const char*> cacheKeys;
};

void limitToGroup(const fs::path& group, const CgroupVersion& version, std::size_t& available) {
    for (const char* limitFile : version.limitFiles) {
        if (const auto limit = numberIn(group / limitFile)) {
            std::size_t used = numberIn(group / version.usageFile).value_or(0);
            for (const char* key : version.cacheKeys) {
                used -= std::min(used, numberIn(group / "memory.stat", key).value_or(0));
            }
            available = std::min(available, *limit - std::min(*limit, used));
        }
    }
}

} // namespace

std::size_t residentBytes() {
    return numberIn("/proc/self/status", "VmRSS:").value_or(0) * 1024;
}

void keepFreedHeap() {
    // glibc keeps twice the largest mapped block that has been freed. mallopt() would stop it from adapting
    // to larger ones.
    void* volatile block = std::malloc(std::size_t{2} << 20);
    std::free(block);
}

void returnFreedBlocks() {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

std::optional<std::size_t> grantedBytes() {
    const auto number = [](const char* variable) {
        const char* text = std::getenv(variable);
        return std::size_t{toNumber<std::uint32_t>(text != nullptr ? text : "").value_or(0)};
    };
    // Slurm sets one of these, and 0 stands for all that the machine has.
    for (const std::size_t mebibytes :
         {number("SLURM_MEM_PER_NODE"),
          number("SLURM_MEM_PER_CPU") * std::max<std::size_t>(1, number("SLURM_CPUS_ON_NODE")),
          number("SLURM_MEM_PER_GPU") * std::max<std::size_t>(1, number("SLURM_GPUS_ON_NODE"))}) {
        if (mebibytes > 0) {
            return mebibytes << 20;
        }
    }
    return std::nullopt;
}

std::optional<std::size_t> availableBytes(const fs::path& root) {
    const auto kibibytes = numberIn(root / "proc/meminfo", "MemAvailable:");
    if (!kibibytes) {
        return std::nullopt;
    }
    const std::vector<CgroupVersion> versions{{"::",
                                               "sys/fs/cgroup",
                                               {"memory.max", "memory.high"},
                                               "memory.current",
                                               {"active_file", "inactive_file"}},
                                              {":memory:",
                                               "sys/fs/cgroup/memory",
                                               {"memory.limit_in_bytes"},
                                               "memory.usage_in_bytes",
                                               {"total_active_file", "total_inactive_file"}}};
    std::size_t available = *kibibytes * 1024;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        for (const CgroupVersion& version : versions) {
            const std::size_t start = line.find(version.controller);
            if (start == std::string::npos) {
                continue;
            }
            // Every enclosing group limits it too, and a container sees its own group at the top.
            fs::path group = root / version.mount;
            limitToGroup(group, version, available);
            for (const fs::path& name :
                 fs::path(line.substr(start + version.controller.size())).relative_path()) {
                limitToGroup(group /= name, version, available);
            }
        }
    }
    return available;
}

} // namespace apr
