#include "python/bindings/bindings.h"

#include "engine/base/version.h"
#include "python/bindings/exceptions.h"

#include <nanobind/stl/string_view.h>
#include <tbb/global_control.h>

namespace {

/// A forked process inherits locks but no threads, so it would wait forever for one that an idle worker held.
/// TBB starts new workers when it next needs them.
void endWorkersBeforeForks() {
    using namespace nanobind::literals;
    const auto endWorkers = [] {
        tbb::task_scheduler_handle scheduler{tbb::attach{}};
        tbb::finalize(scheduler, std::nothrow);
    };
    nanobind::module_::import_("os").attr("register_at_fork")("before"_a =
                                                                  nanobind::cpp_function(endWorkers));
}

} // namespace

NB_MODULE(_core, module) {
    // Viewers and notebooks keep images alive until the very end.
    nanobind::set_leak_warnings(false);
    apr::python::translateErrors();
    endWorkersBeforeForks();
    module.attr("version") = apr::version();
    apr::python::bindCommands(module);
    apr::python::bindImage(module);
}
