// A kernel's text as statements, in a spelling that is the same for CUDA and GLSL.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace twinbench::test {

struct KernelStatement {
  int line = 0;
  std::string text;        ///< Its tokens, with spaces between them, indented by its nesting.
  bool explained = false;  ///< A "Differs:" comment covers it.
  bool ordered = true;     ///< False for a constant or a shared array, which each language declares in its own place.
};

/// What a pair of twins declares. CUDA passes some of these to helpers that see them anyway in GLSL, so there they do
/// not count as arguments.
struct KernelNames {
  KernelNames(std::string_view cuda, std::string_view glsl);

  std::set<std::string> template_parameters;
  std::set<std::string> globals;  ///< The shader's arguments and shared arrays.
  std::set<std::string> helpers;  ///< The shader's functions.
};

std::vector<KernelStatement> statements_of(std::string_view source, const KernelNames& names);

}  // namespace twinbench::test
