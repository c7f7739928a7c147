// Times one batch through the engine's queue, as `apr convert` runs it, and through the window's model.

#include "engine/cuda/cuda_gpus.h"
#include "engine/jobs/batch.h"
#include "gui/models/queue/queue_model.h"
#include "tests/benchmarks/timing.h"

#include <QCoreApplication>
#include <QEventLoop>
#include <QTemporaryDir>

#include <fmt/format.h>

using namespace apr;

namespace {

std::vector<JobStatus> runInEngine(const std::vector<Job>& jobs) {
    JobQueue queue(cudaGpus());
    queue.setPaused(true);
    for (const Job& job : jobs) {
        queue.add(job);
    }
    queue.setPaused(false);
    queue.waitUntilFinished();
    return queue.jobs();
}

std::vector<JobStatus> runInWindow(const std::vector<Job>& jobs) {
    gui::QueueModel model(cudaGpus());
    model.setPreferences({jobs.front().verify, jobs.front().backend, {}});
    QEventLoop loop;
    QObject::connect(&model, &gui::QueueModel::changed, [&] {
        if (!model.hasUnfinishedJobs()) {
            loop.quit();
        }
    });
    model.add(jobs);
    loop.exec();
    return model.jobs();
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (argc != 4 || std::atoi(argv[2]) < 1) {
        fmt::print(stderr, "usage: queue_benchmark STACK COPIES auto|cpu|cuda\nOutputs go to TMPDIR.\n");
        return 2;
    }
    const std::vector<BatchInput> inputs(std::atoi(argv[2]), {argv[1], {}});
    Job model;
    model.backend = backendChoiceNamed(argv[3]);
    for (const bool verify : {false, false, true}) {
        model.verify = verify;
        for (const auto& [name, run] :
             {std::pair{"command line", &runInEngine}, std::pair{"window", &runInWindow}}) {
            const QTemporaryDir folder;
            const auto jobs = planBatch(model, inputs, {folder.path().toStdString(), "{number}"});
            std::vector<JobStatus> results;
            const double seconds = benchmark::secondsOf([&] { results = run(jobs); });
            fmt::print("{:12} verify {:5}: {:8.2f} ms per stack, {} done, the last on {}\n", name, verify,
                       1000 * seconds / static_cast<double>(inputs.size()),
                       std::ranges::count(results, JobState::Done, &JobStatus::state),
                       results.back().outcome.backendText());
        }
    }
}
