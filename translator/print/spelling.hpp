// Types, expressions and functions as GLSL.
#pragma once

#include "translator/print/names.hpp"

namespace twinbench::translator {

/// Whether a field has a place in the shader's struct. A pointer that never moves has none.
bool is_kept(const Field& field);

/// For a scalar or a vector.
std::string plain_type_name(Type type);
/// "float[4]"
std::string type_name(Type type, const ShaderNames& names);

class Speller {
 public:
  /// `references` names the buffer reference for each of `Declarations::referenced`.
  Speller(const ShaderNames& names, std::map<std::pair<Type, bool>, std::string> references)
      : names_(names), references_(std::move(references)) {}

  /// "float tile[TILE][TILE]"
  [[nodiscard]] std::string declarator(Type type, const std::string& name) const;
  /// As the value of a variable of its type.
  [[nodiscard]] std::string value(const Expr& expression) const;
  /// With a statement to a line, and no indentation.
  [[nodiscard]] std::string function(const Function& source) const;

 private:
  struct Spelt {
    std::string text;
    int precedence = 0;
  };

  [[nodiscard]] Spelt spell(const Expr& node) const;
  [[nodiscard]] Spelt operation(const Node& node) const;
  [[nodiscard]] Spelt conversion(const Node& node) const;
  [[nodiscard]] Spelt construction(const Node& node) const;
  /// In brackets, if it binds less tightly than `precedence`.
  [[nodiscard]] std::string operand(const Expr& node, int precedence) const;
  [[nodiscard]] std::string lengths(Type type) const;
  [[nodiscard]] std::string declaration(const Stmt& source, bool with_type) const;
  [[nodiscard]] std::string statements(const Block& block) const;
  [[nodiscard]] std::string statement(const Stmt& source) const;
  [[nodiscard]] std::string body(const Block& block, bool braces) const;

  const ShaderNames& names_;
  std::map<std::pair<Type, bool>, std::string> references_;
};

}  // namespace twinbench::translator
