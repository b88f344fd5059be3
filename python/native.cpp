// twinbench._native: the algorithms' declarations, and what must run inside the interpreter's own process.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "harness/base/build_info.hpp"
#include "python/tensors.hpp"
#include "twinbench/algorithm.hpp"
#include "twinbench/error.hpp"

namespace twinbench::python {
namespace {

namespace nb = nanobind;

nb::dict declaration_of(const Algorithm& algorithm) {
  nb::dict variants;
  for (const Variant& variant : algorithm.variants) variants[variant.name.c_str()] = variant.idea;
  nb::dict options;
  for (const OptionInfo* option : algorithm.options) options[nb::cast(option->name)] = option->help;
  nb::list types;
  for (const Type type : algorithm.variants.back().types) types.append(name(type));
  nb::dict all;
  all["name"] = algorithm.name;
  all["summary"] = algorithm.summary;
  all["types"] = types;
  all["variants"] = variants;
  all["options"] = options;
  return all;
}

nb::list declarations() {
  nb::list all;
  for (const Algorithm& algorithm : algorithms()) all.append(declaration_of(algorithm));
  return all;
}

void raise_as_python_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* const failure = error.failure() == Failure::device        ? "device"
                                : error.failure() == Failure::unavailable ? "unavailable"
                                                                          : "usage";
    const nb::object kind = nb::module_::import_("twinbench._errors").attr("Error");
    PyErr_SetObject(kind.ptr(), kind(error.what(), failure).ptr());
  }
}

}  // namespace
}  // namespace twinbench::python

// NOLINTNEXTLINE(readability-identifier-naming, performance-unnecessary-value-param): the macro's own.
NB_MODULE(_native, module) {
  nanobind::register_exception_translator(twinbench::python::raise_as_python_error);
  module.attr("version") = twinbench::build_info.version;
  module.def("declarations", twinbench::python::declarations);
#ifdef TWINBENCH_HAS_CUDA
  twinbench::python::bind_tensors(module);
#endif
}
