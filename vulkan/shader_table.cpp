#include "vulkan/shader_table.hpp"

#include <algorithm>

#include "params/common.h"
#include "twinbench/error.hpp"

namespace twinbench::vulkan {
namespace {

using std::string_view_literals::operator""sv;  // NOLINT(misc-unused-using-decls): the generated rows use it

struct Shader {
  std::string_view name;
  Type type;
  std::u32string_view words;  // a string compiles far faster than a list of numbers
};

constexpr Shader shaders[] = {
#include <shader_rows.inc>
};

}  // namespace

std::span<const std::byte> built_in_spirv(std::string_view name, Type type) {
  for (const Shader& shader : shaders) {
    if (shader.name == name && shader.type == type) return std::as_bytes(std::span(shader.words));
  }
  throw Error(Failure::unsupported,
              "the shader " + std::string(name) + " was not built for " + std::string(twinbench::name(type)));
}

bool was_built(std::string_view name) { return std::ranges::count(shaders, name, &Shader::name) != 0; }

bool uses_subgroups(std::span<const std::byte> spirv) {
  constexpr size_t header_words = 5;
  constexpr char32_t op_decorate = 4 << 16 | 71;  // with one operand after the decoration
  constexpr char32_t spec_id = 1;
  const std::u32string_view words(reinterpret_cast<const char32_t*>(spirv.data()), spirv.size() / 4);
  for (size_t at = header_words; at < words.size(); at += words[at] >> 16) {
    if (words[at] == op_decorate && words[at + 2] == spec_id && words[at + 3] == LANES_IN_ORDER_ID) return true;
  }
  return false;
}

}  // namespace twinbench::vulkan
