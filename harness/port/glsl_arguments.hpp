// Fitting a step's `args` to a shader's bindings, uniform blocks and push constants.
#pragma once

#include "harness/port/cuda_arguments.hpp"

namespace twinbench::port {

/// `binding_limit` is the most bytes that a storage binding may span.
std::vector<Argument> glsl_arguments(const CallSite& call, const compile::Shader& shader,
                                     const CudaElements& cuda_elements, uint64_t binding_limit);

/// From the step's `push` if it has one, or else from `values`.
std::vector<Argument> push_constants(const CallSite& call, const compile::Shader& shader,
                                     std::vector<PackedValue> values);

/// Values fill a uniform block at the offsets that the shader chose.
Argument uniform_values(const CallSite& call, const std::vector<PackedValue>& values,
                        const compile::InterfaceBlock& block);

}  // namespace twinbench::port
