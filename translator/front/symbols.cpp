#include "translator/front/symbols.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Mangle.h>
#include <llvm/Demangle/Demangle.h>

namespace twinbench::translator {

std::string comparable(std::string name) {
  std::erase_if(name, [](char c) { return c == ' ' || c == '(' || c == ')'; });
  return name.starts_with("::") ? name.substr(2) : name;
}

std::string without_anonymous(std::string name) {
  const std::string part = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(part)) != std::string::npos;) name.erase(at, part.size());
  return name;
}

std::string symbol_of(clang::GlobalDecl declaration) {
  const auto* named = llvm::cast<clang::NamedDecl>(declaration.getDecl());
  const std::unique_ptr<clang::MangleContext> mangler(named->getASTContext().createMangleContext());
  if (!mangler->shouldMangleDeclName(named)) return named->getNameAsString();
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  mangler->mangleName(declaration, stream);
  return symbol;
}

std::string demangled_name(clang::GlobalDecl declaration) {
  return without_anonymous(llvm::demangle(symbol_of(declaration)));
}

}  // namespace twinbench::translator
