// What a module's PTX says of its kernels and variables.
#pragma once

#include <set>

#include "harness/compile/source.hpp"

namespace twinbench::compile {

/// What a kernel, with all that it calls, may do. Parameters and variables go by their names in the PTX.
struct PtxUse {
  std::set<std::string> read;
  std::set<std::string> written;
  std::set<std::string> indices;            ///< Those whose contents go into an address.
  std::set<std::string> special_registers;  ///< "%tid.y"
  size_t parameters = 0;
  uint64_t most_threads = 1024;
  bool dynamic_shared = false;
};

struct PtxVariable {
  std::string symbol;
  bool constant = false;
  bool dynamic_shared = false;
  uint64_t bytes = 0;
  std::string value;  ///< Empty if it starts as zeros.
};

class PtxIndex {
 public:
  /// `ptx` must outlive it.
  explicit PtxIndex(std::string_view ptx);

  [[nodiscard]] const Names& entries() const { return entries_; }
  /// In global and constant memory, and the arrays of dynamic shared memory.
  [[nodiscard]] const std::vector<PtxVariable>& variables() const { return variables_; }
  [[nodiscard]] PtxUse use_of(const std::string& entry) const;

 private:
  struct Function {
    std::string_view head;
    std::string_view body;
  };

  Names entries_;
  std::vector<PtxVariable> variables_;
  std::map<std::string_view, Function> functions_;
};

}  // namespace twinbench::compile
