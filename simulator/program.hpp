// A kernel in the simulator's instruction set, and the addresses of what it can reach.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulator/instruction.hpp"

namespace twinbench::sim {

/// There is one address space, in which every variable and binding lies far from all others. So an address tells what
/// it was derived from, even when it is out of bounds. Addresses of shared variables fit in 32 bits.
using Address = uint64_t;

constexpr uint32_t window_bits = 40;
constexpr uint32_t shared_window_bits = 22;
constexpr uint32_t max_shared_variables = 1000;
constexpr uint32_t max_bindings = 1022;
constexpr uint32_t first_binding_window = 2;
constexpr uint32_t first_variable_window = first_binding_window + max_bindings;

constexpr Address window_address(uint64_t window) { return (2 * window + 1) << (window_bits - 1); }
/// Of `Launch::parameters`.
constexpr Address parameter_address = window_address(1);
/// Of `Launch::bindings[index]`.
constexpr Address binding_address(uint32_t index) { return window_address(first_binding_window + index); }

enum class Space : uint8_t {
  global,    ///< One for the launch.
  constant,  ///< The same, and read-only.
  shared,    ///< One for each workgroup.
  local,     ///< One for each thread.
};

struct Variable {
  std::string name;  ///< As the user wrote it. May be empty.
  Space space = Space::local;
  uint64_t bytes = 0;
  uint32_t element_bytes = 0;  ///< For naming an element in a message. With 0, the size of the access stands for it.
  /// Its first bytes. The rest is zero if the space is global or constant, and otherwise uninitialised.
  std::vector<std::byte> initial;
  bool dynamic = false;           ///< Shared, with the size that the launch gives. A program has at most one.
  std::string symbol;             ///< The mangled name, if there is one.
  std::vector<uint32_t> extents;  ///< Of an array, outermost first, if they are known. Only for naming an element.
  Address address = 0;            ///< Set by `Program::add_variable`.
};

/// d = a * b + c, where a is m by k and b is k by n. Each list gives a matrix's elements row by row.
struct MatrixProduct {
  struct Element {
    Operand value;
    uint32_t lane = 0;
  };
  uint32_t m = 0, n = 0, k = 0;
  Scalar a_type = Scalar::f16, b_type = Scalar::f16, c_type = Scalar::f32, d_type = Scalar::f32;
  std::vector<Element> a, b, c, d;
};

/// Where a kernel's parameter lies in `Launch::parameters`.
struct Parameter {
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

/// It decides the words in messages, and whether a thread may exit before a barrier, as it may only in CUDA.
enum class Language : uint8_t { cuda, glsl };

struct Program {
  Language language = Language::cuda;
  std::vector<Instruction> code;  ///< Starts at 0. Running past the end exits.
  uint32_t register_count = 0;
  std::vector<uint64_t> constants;
  std::vector<Variable> variables;
  std::vector<Parameter> parameters;  ///< Only the PTX front end fills this.
  std::vector<MatrixProduct> matrix_products;
  std::vector<std::string> files;
  std::vector<std::string> texts{""};

  Operand add_register() { return {register_count++}; }
  Operand constant(uint64_t bits);
  uint32_t add_text(const std::string& text);
  /// Returns its address. Throws `unsupported` if there are too many, or it is too large.
  Address add_variable(Variable variable);

 private:
  std::unordered_map<uint64_t, uint32_t> constant_indices_;
  uint32_t shared_variables_ = 0;
};

}  // namespace twinbench::sim
