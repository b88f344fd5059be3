// What the host gives a shader: bindings and push constants, in the order of the kernel's parameters.
#pragma once

#include "translator/print/spelling.hpp"

namespace twinbench::translator {

/// One number, pointer or image of the kernel's parameters and variables.
struct Passed {
  enum class Kind { value, binding, address, unused };
  Kind kind = Kind::value;
  std::string variable;  ///< Empty for a parameter.
  const Resource* resource = nullptr;
  const Input* input = nullptr;
  uint64_t cuda_offset = 0;  ///< Within its input.
  uint64_t offset = 0;       ///< Of a value or an address, among the push constants.
};

class Interface {
 public:
  /// It may add statements to the kernel, which put together a struct that push constants cannot hold as it is.
  explicit Interface(Program& program);

  /// Adds what the kernel is given but does not use.
  void declare(Declarations& declarations);
  [[nodiscard]] std::string text(const Speller& speller, ShaderNames& names);

  std::vector<Passed> passed;
  std::set<std::string> extensions;

 private:
  struct Member {
    Variable* variable = nullptr;
    std::optional<uint64_t> offset;  ///< If it is not where the member before it ends.
  };

  void list(const Input& input, Type type, uint64_t cuda_offset, size_t& resources);
  Expr add_member(Variable* whole, Type type, Type stored, const std::string& name);
  std::string binding(Resource& resource, size_t number, const Speller& speller, ShaderNames& names);

  Program& program_;
  std::vector<Member> members_;
  std::vector<uint64_t> offsets_;  ///< Of each number in the members.
  uint64_t end_ = 0;               ///< Of the members, as a pair file's `args` lays them out.
  uint64_t scalar_end_ = 0;        ///< The same, as GLSL does.
  std::vector<Resource*> bound_;
  bool needs_scalar_layout_ = false;
};

}  // namespace twinbench::translator
