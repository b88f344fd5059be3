// Running Clang over a CUDA file. Errors do not stop it, since those in host code are of no account.
#pragma once

#include <clang/AST/ASTContext.h>

#include <functional>

#include "translator/request.hpp"

namespace twinbench::translator {

/// Where Clang finds the translator's own headers.
inline constexpr const char* library_folder = "/twinbench-library/";
/// The variable that holds the address of a template's instance, if the request names one.
inline constexpr const char* instance_variable = "twinbench_instance";

struct CompilerError {
  clang::SourceLocation where;
  std::string text;
  bool fatal = false;
};

/// A token of the user's, after macros are expanded.
struct SeenToken {
  clang::SourceLocation where;
  const clang::IdentifierInfo* name = nullptr;
};

struct ParsedFile {
  clang::ASTContext* context = nullptr;
  std::vector<CompilerError> errors;
  std::map<clang::FileID, std::multimap<unsigned, SeenToken>> tokens;  ///< By offset. Semicolons are left out.
  std::vector<clang::SourceRange> skipped;                             ///< By `#if`.
};

/// The tree lives only during the call of `reader`. Returns false if Clang could not start.
bool parse(const Request& request, const std::string& standard, const std::function<void(const ParsedFile&)>& reader);

}  // namespace twinbench::translator
