#pragma once

#include "engine/jobs/batch.h"

#include <chrono>

namespace apr {

/// Finds the stacks in a folder tree that have been written to the end. A stack is ready once none of its
/// files has changed for `quietTime`, no program that this one can see has any open for writing, and it
/// opens whole. It polls, since network shares report no changes.
class FolderWatch {
public:
    using Clock = std::chrono::steady_clock;

    struct News {
        /// With their series. A stack is given once, and again only after it has changed.
        std::vector<BatchInput> ready;
        /// Stacks that were given as ready and are being written again.
        std::vector<std::filesystem::path> changed;
        /// Why a stack that has stopped changing does not open; once per cause.
        std::vector<Message> problems;
    };

    FolderWatch(std::filesystem::path folder, SourceOptions options, Clock::duration quietTime,
                SeriesChoice series = {});

    /// Throws InputError if the folder cannot be listed, and Cancelled.
    [[nodiscard]] News poll(Clock::time_point now, const RunControl& control = {});

private:
    struct Stack {
        /// Its own file or folder, and the other files of a set once it has been opened.
        std::vector<std::filesystem::path> files;
        std::uint64_t stamp = 0;
        Clock::time_point quietSince;
        bool given = false;
        std::string problem;
    };

    [[nodiscard]] bool opensWhole(const std::filesystem::path& path, Stack& stack, News& news) const;

    std::filesystem::path m_folder;
    SourceOptions m_options;
    Clock::duration m_quietTime;
    SeriesChoice m_series;
    std::map<std::filesystem::path, Stack> m_stacks;
};

} // namespace apr
