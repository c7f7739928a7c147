#include "engine/jobs/folder_watch.h"

#include "engine/jobs/source_stamp.h"

#include <set>
#include <utility>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// Linux shows each open file as a link whose permissions are the mode it was opened with.
std::set<fs::path> filesOpenForWriting() {
    std::set<fs::path> files;
    std::error_code error;
    std::error_code gone;
    const fs::directory_iterator end;
    for (fs::directory_iterator process("/proc", error); !error && process != end; process.increment(error)) {
        std::error_code hidden;
        for (fs::directory_iterator link(process->path() / "fd", hidden); !hidden && link != end;
             link.increment(hidden)) {
            const fs::perms mode = fs::symlink_status(link->path(), gone).permissions();
            if ((mode & fs::perms::owner_write) != fs::perms::none) {
                files.insert(fs::read_symlink(link->path(), gone));
            }
        }
    }
    return files;
}

bool isBeingWritten(const fs::path& fileOrFolder, const std::set<fs::path>& openFiles) {
    std::error_code gone;
    const fs::path real = fs::canonical(fileOrFolder, gone);
    const auto next = openFiles.lower_bound(real);
    return !gone && next != openFiles.end() && std::ranges::mismatch(real, *next).in1 == real.end();
}

} // namespace

FolderWatch::FolderWatch(fs::path folder, SourceOptions options, Clock::duration quietTime,
                         SeriesChoice series)
    : m_folder(std::move(folder)),
      m_options(std::move(options)),
      m_quietTime(quietTime),
      m_series(std::move(series)) {}

bool FolderWatch::opensWhole(const fs::path& path, Stack& stack, News& news) const {
    try {
        SourceOptions options = m_options;
        if (m_series) {
            options.series = m_series->empty() ? 0 : m_series->front();
        }
        const std::vector<fs::path> files = openSource(path, options)->description().files;
        std::error_code gone;
        if (files.size() > stack.files.size() && !fs::is_directory(stack.files.front(), gone)) {
            // The rest of the set has to stay quiet too.
            stack.files = files;
            return false;
        }
        return true;
    } catch (const Error& error) {
        if (std::exchange(stack.problem, error.what()) != error.what()) {
            news.problems.push_back(error.message());
        }
        return false;
    }
}

FolderWatch::News FolderWatch::poll(Clock::time_point now, const RunControl& control) {
    News news;
    std::map<fs::path, Stack> present;
    std::optional<std::set<fs::path>> openFiles;
    const std::vector<BatchInput> inputs = findBatchInputs({&m_folder, 1}, control, m_options.pattern);
    for (const BatchInput& input : inputs) {
        const auto known = m_stacks.find(input.path);
        Stack& stack = present[input.path] =
            known != m_stacks.end() ? known->second : Stack{{sourceLocation(input.path)}, 0, now, false, {}};
        if (const std::uint64_t stamp = stampOf(stack.files); std::exchange(stack.stamp, stamp) != stamp) {
            stack.quietSince = now;
            if (std::exchange(stack.given, false)) {
                news.changed.push_back(input.path);
            }
        } else if (!stack.given && now - stack.quietSince >= m_quietTime) {
            if (!openFiles) {
                openFiles = filesOpenForWriting();
            }
            if (std::ranges::any_of(stack.files,
                                    [&](const auto& file) { return isBeingWritten(file, *openFiles); })) {
                stack.quietSince = now;
            } else if (opensWhole(input.path, stack, news)) {
                stack.given = true;
                news.ready.push_back(input);
            }
        }
    }
    if (!news.ready.empty()) {
        findSeries(news.ready, m_options, m_series, inputs, control);
    }
    m_stacks = std::move(present);
    return news;
}

} // namespace apr
