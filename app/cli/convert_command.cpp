#include "app/cli/command.h"

#include "app/cli/convert_request.h"
#include "app/cli/job_report.h"
#include "engine/base/platform/process.h"

namespace apr::cli {
namespace {

ExitStatus convertAll(const ConvertRequest& request, const std::stop_token& stop) {
    const std::vector<Job> jobs = request.planJobs(stop);
    if (request.slurm) {
        request.submitToSlurm(jobs, ownProgram());
        return ExitStatus::Done;
    }
    JobReport report(request.shared.json(), jobs.size());
    request.runHere(jobs, stop, [&report](auto finished, auto running) {
        for (const JobStatus& status : finished) {
            report.add(status);
        }
        report.showProgress(running);
    });
    return report.finish();
}

} // namespace

Command convertCommand() {
    const auto request = std::make_shared<ConvertRequest>();
    Command command{"convert",
                    "Convert stacks to .apr files",
                    "Examples:\n"
                    "  apr convert cells.tif\n"
                    "  apr convert cells.tif -o small.apr --target-ratio 50 --verify\n"
                    "  apr convert raw/*.tif -o converted --skip-existing",
                    {},
                    [request](const std::stop_token& stop) { return convertAll(*request, stop); }};
    request->addTo(command);
    return command;
}

} // namespace apr::cli
