#pragma once

#include <nanobind/nanobind.h>

/// apr_studio/_core.pyi describes what these add to the module.
namespace apr::python {

void bindCommands(nanobind::module_& module);
void bindImage(nanobind::module_& module);

} // namespace apr::python
