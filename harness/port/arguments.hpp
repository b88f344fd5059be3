// Fitting a step's `args` to each side's signature.
#pragma once

#include "harness/port/program.hpp"

namespace twinbench::port {

/// One side of one launch, and where its findings go.
struct CallSite {
  const SizedPair& sized;
  const Launch& launch;
  const Scope& scope;
  const KernelSpec& spec;
  Program& program;
  Names& disagreements;
  std::set<std::string>& notes;

  /// Each is recorded once, however often its step is launched.
  void disagree(const std::string& place, const std::string& text) const;
  void note(const std::string& text) const;
  void suspect(const std::string& text) const;
};

/// How the CUDA kernel sees each buffer that it is given.
using CudaElements = std::map<std::string, compile::Element>;

std::vector<Argument> cuda_arguments(const CallSite& call, const compile::CudaKernel& kernel, CudaElements& elements);

/// `binding_limit` is the most bytes that a storage binding may span.
std::vector<Argument> glsl_arguments(const CallSite& call, const compile::Shader& shader,
                                     const CudaElements& cuda_elements, uint64_t binding_limit);

}  // namespace twinbench::port
