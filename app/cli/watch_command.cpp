#include "app/cli/command.h"

#include "app/cli/job_options.h"
#include "app/cli/job_report.h"
#include "app/cli/option_values.h"
#include "engine/cuda/cuda_gpus.h"
#include "engine/jobs/folder_watch.h"
#include "engine/jobs/job_queue.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace apr::cli {
namespace {

namespace fs = std::filesystem;
using Clock = FolderWatch::Clock;

struct WatchOptions {
    fs::path folder;
    fs::path output;
    double quietSeconds = 10;
    JobOptions shared;
};

class Watcher {
public:
    explicit Watcher(const WatchOptions& options)
        : m_options(options),
          m_model(options.shared.modelJob()),
          m_watch(options.folder, m_model.source,
                  std::chrono::milliseconds(std::lround(options.quietSeconds * 1000)),
                  options.shared.series()),
          m_queue(cudaGpus(), options.shared.limits()),
          m_report(options.shared.json(), 0) {
        m_model.skipExisting = true;
        m_model.keepEarlier = true;
    }

    ExitStatus run(const std::stop_token& stop) {
        m_report.note(fmt::format("Watching {}; Ctrl-C stops", m_options.folder.string()));
        const std::stop_callback onInterrupt(stop, [this] { m_queue.cancelAll(); });
        Clock::time_point nextLook;
        while (!stop.stop_requested()) {
            if (const Clock::time_point now = Clock::now(); now >= nextLook) {
                look(now, stop);
                // A large tree is looked at less often, so that looking never takes much of a core.
                nextLook = now + std::max<Clock::duration>(std::chrono::milliseconds(500),
                                                           10 * (Clock::now() - now));
            }
            retryFailed();
            collect(std::chrono::milliseconds(100));
        }
        m_queue.cancelAll();
        m_queue.waitUntilFinished();
        collect({});
        return m_report.finish();
    }

private:
    struct Failure {
        std::shared_ptr<const Job> job;
        Message error;
        /// Unset while it is on the queue.
        std::optional<Clock::time_point> nextTry;
        Clock::duration wait = std::chrono::milliseconds(500);
    };

    void look(Clock::time_point now, const std::stop_token& stop) {
        FolderWatch::News news;
        try {
            news = m_watch.poll(now, {stop, {}});
            m_folderProblem.clear();
        } catch (const Cancelled&) {
            return;
        } catch (const std::exception& error) {
            // A network share may come back.
            if (std::exchange(m_folderProblem, error.what()) != error.what()) {
                news.problems.emplace_back(m_folderProblem);
            }
        }
        for (const Message& problem : news.problems) {
            m_report.note("waiting: " + withAdvice(problem));
        }
        for (const fs::path& input : news.changed) {
            for (const JobId id : std::exchange(m_jobs[input], {})) {
                m_queue.cancel(id);
            }
            for (auto& [output, failure] : m_failures) {
                failure.nextTry = failure.job->input == input ? std::nullopt : failure.nextTry;
            }
        }
        for (const Job& job : planBatch(m_model, news.ready, {m_options.output})) {
            m_jobs[job.input].push_back(m_queue.add(job));
        }
    }

    void retryFailed() {
        for (auto& [output, failure] : m_failures) {
            if (failure.nextTry && *failure.nextTry <= Clock::now()) {
                failure.nextTry.reset();
                m_jobs[failure.job->input].push_back(m_queue.add(*failure.job));
            }
        }
    }

    /// A full disk may get room, and a share may come back. The same error is reported only once.
    void report(const JobStatus& finished) {
        const JobOutcome& outcome = finished.outcome;
        const auto earlier = m_failures.find(finished.job->output);
        if (earlier == m_failures.end() || earlier->second.error != outcome.error) {
            if (earlier != m_failures.end()) {
                m_report.withdrawFailure();
            }
            m_report.add(finished);
        }
        if (finished.state != JobState::Failed || outcome.wrongSettings) {
            m_failures.erase(finished.job->output);
            return;
        }
        Failure& failure = m_failures[finished.job->output];
        failure.job = finished.job;
        failure.error = outcome.error;
        failure.wait = std::min<Clock::duration>(2 * failure.wait, std::chrono::minutes(1));
        // Trying again takes a tenth of the time at most.
        failure.nextTry =
            Clock::now() + std::max<Clock::duration>(
                               failure.wait, std::chrono::milliseconds(std::lround(outcome.seconds * 1e4)));
    }

    void collect(std::chrono::milliseconds patience) {
        for (const JobStatus& finished : m_queue.takeFinished(patience)) {
            std::erase(m_jobs[finished.job->input], finished.id);
            if (finished.state != JobState::Cancelled) {
                report(finished);
            }
        }
        m_report.showProgress(m_queue.runningJobs());
    }

    const WatchOptions& m_options;
    Job m_model;
    FolderWatch m_watch;
    JobQueue m_queue;
    JobReport m_report;
    /// The unfinished ones, by input.
    std::map<fs::path, std::vector<JobId>> m_jobs;
    /// By output.
    std::map<fs::path, Failure> m_failures;
    std::string m_folderProblem;
};

ExitStatus watch(const WatchOptions& options, const std::stop_token& stop) {
    std::error_code error;
    if (!fs::is_directory(options.folder, error)) {
        throw InputError(fmt::format("cannot watch {}: there is no such folder", options.folder.string()));
    }
    Watcher watcher(options);
    if (!fs::create_directories(options.output, error) && error) {
        throw OutputError(
            fmt::format("cannot create the folder {}: {}", options.output.string(), error.message()));
    }
    return watcher.run(stop);
}

double parseSeconds(const std::string& text) {
    constexpr double week = 7 * 24 * 3600;
    const double seconds = parseNumber(text);
    if (seconds <= 0 || seconds > week) {
        throw SettingsError(text + " is not a time above 0 and up to a week, in seconds");
    }
    return seconds;
}

} // namespace

Command watchCommand() {
    const auto options = std::make_shared<WatchOptions>();
    Command command{"watch",
                    "Convert stacks as a microscope finishes writing them",
                    "Example:\n  apr watch incoming -o converted --verify",
                    {{"FOLDER", "", "The folder tree to watch", &options->folder, true},
                     {"-o,--output", "FOLDER", "Where the .apr files go", &options->output, true},
                     {"--settle", "SECONDS",
                      "How long a stack must stay unchanged. Make it longer than any pause of the "
                      "acquisition. Default: 10",
                      [settings = options.get()](const std::string& text) {
                          settings->quietSeconds = parseSeconds(text);
                      }}},
                    [options](const std::stop_token& stop) { return watch(*options, stop); }};
    options->shared.addTo(command);
    return command;
}

} // namespace apr::cli
