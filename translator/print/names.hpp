// The names in a shader: the source's own, unless GLSL reserves them or two would meet.
#pragma once

#include <map>

#include "translator/tree/tree.hpp"

namespace twinbench::translator {

/// All that a shader declares at file scope.
struct Declarations {
  explicit Declarations(const Program& program);

  std::vector<Function*> functions;               ///< Each after those that it calls.
  std::vector<Type> structs;                      ///< Each after those that it holds.
  std::vector<Variable*> variables;               ///< Each after the constants that it depends on.
  std::vector<std::pair<Type, bool>> referenced;  ///< What is reached by address, and whether as volatile.
  std::set<Type> numbers;                         ///< The scalar types in use.
  std::vector<Expr> built_ins;                    ///< Every use of one.

  void add(Type type);
  void add(Variable* variable);

 private:
  void add_uses(const Expr& node);
  std::set<const void*> seen_;
};

class ShaderNames {
 public:
  /// `taken` are the names of the helpers and of whatever else the shader has of its own.
  ShaderNames(const Declarations& declarations, std::set<std::string> taken);

  [[nodiscard]] const std::string& of(const void* thing) const { return names_.at(thing); }
  [[nodiscard]] bool is_overloaded(const Function* function) const;
  /// A new name at file scope.
  std::string claim(const std::string& wanted);
  /// The source's names that GLSL reserves.
  [[nodiscard]] const std::set<std::string>& reserved_in_use() const { return escaped_; }

  static std::string of_field(const Field& field);

 private:
  std::string legal(const std::string& name, bool at_file_scope);
  void name_functions(const std::vector<Function*>& functions);
  void name_locals(const Function& function);

  std::map<const void*, std::string> names_;
  std::set<std::string> taken_;
  std::set<std::string> escaped_;
  std::map<std::string, int> overloads_;
};

}  // namespace twinbench::translator
