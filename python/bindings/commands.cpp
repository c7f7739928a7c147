#include "python/bindings/bindings.h"

#include "app/cli/convert_request.h"
#include "app/cli/verify_request.h"
#include "engine/base/path_text.h"
#include "engine/jobs/job_json.h"
#include "engine/jobs/verify/report_json.h"
#include "python/bindings/exceptions.h"
#include "python/bindings/interruptible.h"
#include "python/bindings/keywords.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <nlohmann/json.hpp>

namespace apr::python {
namespace {

namespace nb = nanobind;
using Paths = std::vector<std::filesystem::path>;

/// Of a NumPy array, or None. Unlike DLPack, this interface also tells of big-endian numbers.
std::optional<ArrayView> viewOf(nb::handle array) {
    if (array.is_none()) {
        return std::nullopt;
    }
    const nb::object interface = array.attr("__array_interface__");
    return ArrayView{PyLong_AsVoidPtr(interface["data"][0].ptr()),
                     nb::cast<std::string>(interface["typestr"]),
                     nb::cast<std::vector<std::int64_t>>(array.attr("shape")),
                     nb::cast<std::vector<std::int64_t>>(array.attr("strides"))};
}

template <class Request>
std::vector<cli::Option> optionsOf(Request& request) {
    cli::Command command;
    request.addTo(command);
    return command.options;
}

template <class Request>
nb::list describeRequest() {
    Request request;
    return describeOptions(optionsOf(request));
}

std::vector<JobStatus> runJobs(const cli::ConvertRequest& request,
                               const std::optional<std::filesystem::path>& program,
                               const RunControl& control) {
    const std::vector<Job> jobs = request.planJobs(control.stop);
    std::vector<JobStatus> results;
    if (request.slurm) {
        request.submitToSlurm(
            jobs,
            program ? *program : throw Error("Slurm's tasks run the program apr, which is not on PATH"));
        return results;
    }
    request.runHere(jobs, control.stop, [&](auto finished, auto running) {
        results.insert(results.end(), finished.begin(), finished.end());
        auto done = static_cast<double>(results.size());
        for (const JobStatus& status : running) {
            done += status.progress.share;
        }
        control.onProgress(done / static_cast<double>(jobs.size()));
    });
    std::ranges::sort(results, {}, &JobStatus::id);
    return results;
}

nb::list convert(Paths inputs, nb::handle array, const nb::dict& keywords, nb::handle progress,
                 const std::optional<std::filesystem::path>& program) {
    cli::ConvertRequest request;
    request.inputs = std::move(inputs);
    request.array = viewOf(array);
    setOptions(optionsOf(request), keywords);
    nb::list results;
    for (const JobStatus& status : runInterruptibly(
             [&](const RunControl& control) { return runJobs(request, program, control); }, progress)) {
        results.append(nb::make_tuple(resultLine(cli::withAdvice(status, asKeyword)),
                                      status.state == JobState::Failed ? exceptionOf(status) : nb::none()));
    }
    return results;
}

std::string verify(Paths paths, nb::handle array, const nb::dict& keywords, nb::handle progress) {
    cli::VerifyRequest request;
    request.paths = paths.size() == 1 ? filesOfOutput(paths.front()) : std::move(paths);
    request.array = viewOf(array);
    setOptions(optionsOf(request), keywords);
    return runInterruptibly(
        [&request](const RunControl& control) {
            return jsonLine(request.isOfSet() ? cli::setReportToJson(request.checkSet(control, asKeyword))
                                              : reportToJson(request.checkFile(control, asKeyword)));
        },
        progress);
}

} // namespace

void bindCommands(nb::module_& module) {
    using namespace nb::literals;
    module.def("convert", convert, "inputs"_a, "array"_a.none(), "keywords"_a, "progress"_a.none(),
               "program"_a.none());
    module.def("verify", verify, "paths"_a, "array"_a.none(), "keywords"_a, "progress"_a.none());
    module.def("convert_options", describeRequest<cli::ConvertRequest>);
    module.def("verify_options", describeRequest<cli::VerifyRequest>);
}

} // namespace apr::python
