// The host code's arithmetic, traced back through its variables and its callers. Nothing here is certain, since no
// host code runs: it takes the nearest assignment, and a function's first caller.
#pragma once

#include "harness/compile/cuda_outline.hpp"
#include "harness/port/expression.hpp"

namespace twinbench::port {

struct HostTerm {
  enum Kind { number, variable, operation, unknown_sizeof, extents };
  Kind kind = number;
  Number value = 0;
  std::string word;                ///< A variable's name; or an operator or a function, as a pair file writes it.
  std::vector<HostTerm> operands;  ///< A variable has its definition, if that is known. `extents` is a dim3.
  std::string identity;            ///< The same for each mention of one variable.
  bool real = false;               ///< Not an integer.

  /// Whether it is a variable that depends on no other.
  [[nodiscard]] bool is_leaf() const;
  /// Adds the leaves that it depends on, if they are not there yet.
  void collect_leaves(std::vector<HostTerm>& leaves) const;
};

class HostCode {
 public:
  /// `known` has values for template parameters. `kernel_parameters` hide the file's constants from the kernel.
  HostCode(const compile::CudaOutline& tokens, Numbers known, Names kernel_parameters)
      : tokens_(tokens), known_(std::move(known)), kernel_parameters_(std::move(kernel_parameters)) {}

  /// What cannot be followed becomes a variable with no definition.
  HostTerm read(compile::TokenRange range);

  struct Allocation {
    std::optional<HostTerm> bytes;
    bool zeroed = false;
    bool null = false;
  };
  /// Where a pointer comes from.
  Allocation trace_pointer(compile::TokenRange range);

 private:
  using Bindings = std::map<std::string, HostTerm, std::less<>>;
  class Parser;

  [[nodiscard]] const compile::Declaration* function_at(size_t at) const;
  [[nodiscard]] std::vector<size_t> declarators(std::string_view name, size_t before) const;
  [[nodiscard]] std::vector<size_t> global_declarators(std::string_view name) const;
  [[nodiscard]] compile::TokenRange value_of(size_t declarator) const;
  [[nodiscard]] std::optional<compile::TokenRange> passed_as(std::string_view name, size_t at) const;
  [[nodiscard]] bool is_device_constant(size_t declarator) const;
  HostTerm look_up(size_t at);
  std::optional<HostTerm> define(size_t declarator, size_t use);

  const compile::CudaOutline& tokens_;
  Numbers known_;
  Names kernel_parameters_;
  int depth_ = 0;
  int steps_ = 0;
};

}  // namespace twinbench::port
