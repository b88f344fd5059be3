// The names and types of a module's parameters and variables, from the DWARF sections of its -G PTX.
#pragma once

#include "harness/compile/cuda_kernel.hpp"

namespace twinbench::compile {

class CudaDebugInfo {
 public:
  /// `path` is for messages.
  CudaDebugInfo(std::string_view debug_ptx, std::string path);

  /// Leaves what the kernel does with them unset.
  [[nodiscard]] std::vector<CudaParameter> parameters(const std::string& entry) const;
  /// Sets the element and the fields. Returns false for a variable that the compiler made for itself.
  bool describe(CudaVariable& variable) const;

 private:
  struct Entry {
    uint64_t tag = 0;
    std::string name;
    std::map<uint64_t, uint64_t> numbers;  ///< By attribute.
    std::vector<const Entry*> children;

    [[nodiscard]] uint64_t number(uint64_t attribute) const;
  };

  /// What an entry's type comes to.
  struct Plain {
    const Entry* entry = nullptr;  ///< Null for void.
    bool constant = false;
    uint64_t count = 1;  ///< The product of its arrays' extents.
    CudaField::Kind kind = CudaField::number;
  };

  [[nodiscard]] Plain type_of(const Entry& entry) const;
  void flatten(const Plain& type, const std::string& name, uint64_t offset, std::vector<CudaField>& fields,
               bool follow_pointers) const;
  [[nodiscard]] Element element_of(const Plain& type, std::vector<CudaField>& fields,
                                   bool follow_pointers = true) const;

  std::string path_;
  std::map<uint64_t, Entry> entries_;  ///< By offset.
  std::map<std::string, const Entry*> symbols_;
};

}  // namespace twinbench::compile
