#include "cuda/kernel_table.hpp"

namespace twinbench::cuda {

// The build generates one such function for each folder under cuda/kernels.
#define KERNEL_GROUP(group) void list_##group##_kernels(std::vector<BuiltKernel>& table);
#include <kernel_groups.inc>
#undef KERNEL_GROUP

const BuiltKernel* find_built_kernel(std::string_view name, Type type, const std::vector<uint32_t>& constants) {
  static const std::vector<BuiltKernel> built = [] {
    std::vector<BuiltKernel> table;
#define KERNEL_GROUP(group) list_##group##_kernels(table);
#include <kernel_groups.inc>
#undef KERNEL_GROUP
    return table;
  }();
  for (const BuiltKernel& kernel : built) {
    if (kernel.name == name && kernel.type == type && kernel.constants == constants) return &kernel;
  }
  return nullptr;
}

}  // namespace twinbench::cuda
