#include "python/bindings/bindings.h"

#include "engine/base/version.h"
#include "python/bindings/exceptions.h"

#include <nanobind/stl/string_view.h>

NB_MODULE(_core, module) {
    // Viewers and notebooks keep images alive until the very end.
    nanobind::set_leak_warnings(false);
    apr::python::translateErrors();
    module.attr("version") = apr::version();
    apr::python::bindCommands(module);
    apr::python::bindImage(module);
}
