// The names that kernels and variables have in compiled code, which pair files use.
#pragma once

#include <clang/AST/GlobalDecl.h>

#include <string>

namespace twinbench::translator {

/// Without the spaces and brackets in which compilers differ when they print a name.
std::string comparable(std::string name);
std::string without_anonymous(std::string name);
std::string symbol_of(clang::GlobalDecl declaration);
/// "filters::taps<float>", "void scale<float>(float*, int)"
std::string demangled_name(clang::GlobalDecl declaration);

}  // namespace twinbench::translator
