#pragma once

#include "engine/formats/apr/apr_facts.h"
#include "engine/jobs/job_queue.h"

#include <QTemporaryDir>

namespace apr::test {

/// Sanitizers hold on to freed memory, so that figures for it mean nothing.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

/// A folder that goes when the test ends.
class JobFolder {
public:
    /// Qt cannot remove a file whose name is not UTF-8.
    ~JobFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path(), ignored);
    }
    [[nodiscard]] std::filesystem::path path() const { return m_folder.path().toStdString(); }
    [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const {
        return path() / name;
    }

    /// Writes a sample stack, in a new subfolder if `name` has one.
    std::filesystem::path addStack(const std::filesystem::path& name, Shape shape = {8, 48, 64},
                                   unsigned seed = 1) const;
    /// A job from a new stack NAME.tif to NAME.apr.
    [[nodiscard]] Job addJob(const std::string& name, Shape shape = {8, 48, 64}, unsigned seed = 1) const;
    /// In order, hidden ones too.
    [[nodiscard]] QStringList names(const std::filesystem::path& subfolder = {}) const;

private:
    QTemporaryDir m_folder;
};

/// Waits for all jobs.
std::vector<JobStatus> finishAll(const JobQueue& queue);
JobStatus runAlone(const Job& job, const ResourceLimits& limits = {});

/// Equal for files with the same particles. Throws InputError unless the file is whole.
[[nodiscard]] Checksums particlesIn(const std::filesystem::path& aprFile);

[[nodiscard]] QByteArray bytesOf(const std::filesystem::path& file);
void writeBytes(const std::filesystem::path& file, const QByteArray& bytes);

} // namespace apr::test
