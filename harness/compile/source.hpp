// What the CUDA and GLSL compilers share: how a user's kernel is named, and how its signature describes data.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "harness/compile/messages.hpp"
#include "twinbench/types.hpp"

namespace twinbench::compile {

/// Everything that decides a kernel's code, but for the math mode.
struct KernelSource {
  std::string place;  ///< Where the user named it, for messages: "pair.toml:12".
  std::string file;
  std::string kernel;  ///< Empty if the file has only one.
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_folders;
  Names options;  ///< For the CUDA compiler.

  bool operator<(const KernelSource& other) const;  ///< Ignores `place`.
};

/// How freely a compiler may change floating-point arithmetic.
enum class Math { strict, standard, fast };
/// Takes "strict", "default" or "fast".
Math parse_math(const std::string& text, const std::string& place);
std::string_view math_name(Math math);

/// One element of an array, as a kernel declares it.
struct Element {
  std::optional<Type> type;  ///< Of every part; nothing for a struct that mixes types, or that cannot be seen into.
  uint32_t bytes = 0;        ///< Without padding; 0 if not known.
  uint32_t stride = 0;       ///< From one element to the next.
};

/// `kind` is 'i', 'u' or 'f', or 'b' for bool.
Type number_type(char kind, uint32_t bytes);

/// A text file as UTF-8 with plain line feeds, however an editor saved it. Throws a usage error.
std::string read_source(const std::string& path);

bool is_word_character(char c);
bool is_identifier(std::string_view text);
/// "scale" of "ops::scale<float>" or "ops::scale(float*)".
std::string bare_name(const std::string& name);

}  // namespace twinbench::compile
