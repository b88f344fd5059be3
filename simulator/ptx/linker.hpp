// What the lowering of a kernel's functions shares: variables, parameters, source files and the functions themselves.
#pragma once

#include <set>

#include "simulator/ptx/blocks.hpp"
#include "simulator/ptx/debug_info.hpp"
#include "simulator/ptx/ptx.hpp"

namespace twinbench::sim::ptx {

/// Where a `.param` variable is kept: a scalar in a register, anything else in memory. A caller writes straight to the
/// callee's.
struct ParameterHome {
  Operand in_register;
  Scalar type = Scalar::u32;
  Address address = 0;
};

class Linker {
 public:
  Linker(const Module& parsed, const PtxOptions& options);

  /// The kernel with all calls inlined.
  Program link(const Function& kernel) &&;

  /// Of the byte at `offset`. With -G, a function's local array is cut into the variables that it holds, so that an
  /// index cannot run from one into the next unseen. `cuts` are further offsets at which a variable starts.
  Address address_of(const Declaration& declaration, uint64_t offset = 0, const std::set<uint64_t>& cuts = {});
  /// A number that stands for the function, or 0 if there is none of that name. No memory lies there.
  [[nodiscard]] uint64_t function_address(std::string_view name) const;
  const ParameterHome& parameter(const Function& function, std::string_view name);

  [[nodiscard]] bool is_users(uint32_t file) const;
  /// In `Program::files`.
  uint16_t file_index(uint32_t file);

  const Module& module;
  Program program;

 private:
  void place_variable(const Declaration& declaration, const std::set<uint64_t>& cuts);
  void initialise(size_t variable, const Declaration& declaration);
  void inline_function(const Function& function, const Instruction& call);

  const PtxOptions& options_;
  SourceVariables source_variables_;
  std::map<const Declaration*, std::map<uint64_t, Address>> pieces_;
  std::map<const Declaration*, ParameterHome> parameters_;
  std::map<const Function*, std::vector<CodeItem>> lowered_;
  std::vector<const Function*> call_stack_;
  size_t inlined_items_ = 0;
  uint32_t initialiser_depth_ = 0;
  Address dynamic_shared_ = 0;
};

/// "tile" for "_ZZ6kernelPfE4tile".
std::string plain_name(std::string_view symbol);
uint64_t bits_as(const Number& number, Scalar type);

}  // namespace twinbench::sim::ptx
