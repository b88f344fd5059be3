// The library's calls on CUDA tensors that another framework owns.
#pragma once

#include <nanobind/nanobind.h>

namespace twinbench::python {

void bind_tensors(nanobind::module_& module);

}  // namespace twinbench::python
