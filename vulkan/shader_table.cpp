#include "vulkan/shader_table.hpp"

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

}  // namespace twinbench::vulkan
