#include "simulator/ptx/ptx.hpp"

#include "simulator/ptx/linker.hpp"
#include "simulator/simplify.hpp"

namespace twinbench::sim {

Program lower_ptx(std::string_view text, const PtxOptions& options) {
  const ptx::Module module = ptx::parse_module(text);
  const ptx::Function* kernel = nullptr;
  for (const auto& [name, function] : module.functions) {
    if (!function.is_kernel || !function.is_defined || (!options.entry.empty() && name != options.entry)) continue;
    if (kernel != nullptr) ptx::malformed("it has several kernels, and none is named");
    kernel = &function;
  }
  if (kernel == nullptr)
    ptx::malformed(options.entry.empty() ? "it has no kernel" : "it has no kernel '" + options.entry + "'");
  Program program = ptx::Linker(module, options).link(*kernel);
  simplify(program);
  return program;
}

}  // namespace twinbench::sim
