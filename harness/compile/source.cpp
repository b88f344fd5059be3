#include "harness/compile/source.hpp"

#include <algorithm>

#include "harness/base/contents.hpp"

namespace twinbench::compile {

bool KernelSource::operator<(const KernelSource& other) const {
  return std::tie(file, kernel, defines, include_folders, options) <
         std::tie(other.file, other.kernel, other.defines, other.include_folders, other.options);
}

std::string_view math_name(Math math) { return std::array{"strict", "default", "fast"}.at(size_t(math)); }

Math parse_math(const std::string& text, const std::string& place) {
  for (const Math math : {Math::strict, Math::standard, Math::fast}) {
    if (text == math_name(math)) return math;
  }
  refuse(place, unknown("math mode", text, {"strict", "default", "fast"}));
}

Type number_type(char kind, uint32_t bytes) {
  return kind == 'b' ? Type::boolean : parse_storage_type(kind + std::to_string(8 * bytes));
}

std::string read_source(const std::string& path) {
  std::string text = read_text_file(path);
  if (text.find('\0') != std::string::npos) refuse(path, "this is not a text file");
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  return text;
}

bool is_word_character(char c) { return std::isalnum(uint8_t(c)) != 0 || c == '_'; }

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(uint8_t(text[0])) == 0 && std::ranges::all_of(text, is_word_character);
}

std::string bare_name(const std::string& name) {
  const std::string stem = name.substr(0, name.find_first_of("<("));
  return stem.substr(stem.rfind(':') + 1);
}

}  // namespace twinbench::compile
