// Fitting a step's `args` to a CUDA kernel's parameters, and to the variables of its file.
#pragma once

#include "harness/port/call_site.hpp"

namespace twinbench::port {

/// How the CUDA kernel sees each buffer that it is given.
using CudaElements = std::map<std::string, compile::Element>;

std::vector<Argument> cuda_arguments(const CallSite& call, const compile::CudaKernel& kernel, CudaElements& elements);

/// Follows `__constant__` and `__device__` variables through the launches. Each kernel may be loaded as a module of its
/// own, so a variable that can change lives in a view, from which each launch that uses it is given it.
class CudaVariables {
 public:
  /// For the launch that is last in the call's program, the variables that it uses and that have been set.
  std::vector<ModuleVariable> for_launch(const CallSite& call, const compile::CudaKernel& kernel);
  /// After the last launch, settles the uses that came before any setting.
  void finish(const SizedPair& sized, Program& program, Names& disagreements);

 private:
  using Key = std::pair<std::string, std::string>;  ///< The file, and the variable's name.
  struct EarlyUse {
    size_t launch;
    const KernelSpec* spec;
    const compile::CudaKernel* kernel;
    const compile::CudaVariable* variable;
  };

  void set(const CallSite& call, const ArgumentSpec& argument, const compile::CudaKernel& kernel);

  std::map<Key, std::variant<View, ValueArgument>> settings_;
  std::set<Key> written_;
  std::map<Key, std::vector<EarlyUse>> early_uses_;
};

}  // namespace twinbench::port
