// A kernel's launch in its own file, in a pair file's terms.
#pragma once

#include "harness/compile/cuda_kernel.hpp"
#include "harness/port/expression.hpp"

namespace twinbench::port {

struct DraftSize {
  std::string name;
  std::string expression;  ///< Empty until it is guessed.
  bool guessed = false;
};

struct HostLaunch {
  struct Argument {
    std::string value;  ///< Of a number: an expression, or empty if it is not known.
    Names shape;        ///< Of a buffer, in the kernel's elements, if its allocation was found.
    bool zeroed = false;
    bool null = false;
  };

  Names block;
  Names grid;
  std::string shared;
  std::vector<Argument> arguments;  ///< One for each parameter.
  std::vector<DraftSize> sizes;
};

/// The first <<< >>> that fits the kernel. `names` are those that its parameters have in the draft.
/// Throws if its arithmetic is too long to follow.
std::optional<HostLaunch> read_launch(const compile::CudaKernel& kernel, const Names& names);

/// The tokens of the kernel's body; empty if a macro hides it.
std::vector<std::string_view> kernel_body(const compile::CudaKernel& kernel);

/// `word`, made into an identifier that is not in `taken` and has no meaning of its own in a formula.
std::string free_name(std::string word, const Names& taken);

}  // namespace twinbench::port
