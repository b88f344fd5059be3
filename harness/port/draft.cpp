#include "harness/port/draft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/port/draft_buffers.hpp"
#include "harness/port/toml.hpp"

namespace twinbench::port {
namespace {

/// `paths` are the two files, as TOML strings.
std::string draft_text(const compile::CudaKernel* kernel, const compile::Shader* shader,
                       const std::array<std::string, 2>& paths) {
  DraftArguments arguments(kernel, shader);
  const DraftLayout layout = draft_layout(arguments, kernel, shader);
  if (kernel != nullptr) describe_images(arguments, *kernel, layout);
  const std::string buffers = draft_buffers(arguments, layout);
  if (buffers.empty()) {
    refuse("--init", (kernel != nullptr ? kernel->name : paths[1]) +
                         " takes no buffer or image and writes no variable, so a pair would have nothing to check");
  }
  const auto guess = [](bool guessed) { return guessed ? "  # guess" : ""; };

  std::string text = fmt::format("# A draft from the kernels' signatures{}. Check each line that says \"guess\".\n",
                                 layout.from_launch ? " and the host's launch" : "");
  if (kernel != nullptr && !kernel->missing_headers.empty()) {
    text += "# Not found, and so left out with all host code: " + printable(listed(kernel->missing_headers)) + "\n";
  }
  text += fmt::format("schema = {}\n{}", pair_schema, layout.sizes.empty() ? "" : "\n[sizes]\n");
  for (const DraftSize& size : layout.sizes) {
    text += fmt::format("{} = {}{}\n", size.name, toml_expression(size.expression), guess(size.guessed));
  }
  text += buffers + "\n[[steps]]\n";

  const std::string cuda = arguments.text(Api::cuda, layout.sizes);
  const std::string glsl = arguments.text(Api::vulkan, layout.sizes);
  const bool apart = kernel != nullptr && shader != nullptr && cuda != glsl && !arguments.shares_one_list();
  if (kernel != nullptr)
    text += fmt::format("cuda = {{ file = {}, kernel = {} }}\n", paths[0], toml_string(kernel->name));
  if (shader != nullptr) {
    const std::string launch =
        ", block = " + toml_expressions(layout.shader_block) + ", grid = " + toml_expressions(layout.shader_grid);
    text += fmt::format("glsl = {{ file = {}{}{} }}\n", paths[1], layout.shader_block.empty() ? "" : launch,
                        apart ? ", args = " + glsl : "");
  }
  text += fmt::format("block = {}{}\n", toml_expressions(layout.block), guess(layout.block_guessed));
  text += fmt::format("grid = {}{}\n", toml_expressions(layout.grid), guess(!layout.from_launch));
  if (!layout.shared.empty()) {
    text += fmt::format("shared = {}{}\n", toml_expression(layout.shared), guess(!layout.from_launch));
  }
  return text + "args = " + (apart || shader == nullptr ? cuda : glsl) + "  # guess: the values\n";
}

}  // namespace

std::string draft_pair(const Names& files, compile::KernelSource settings, const std::filesystem::path& folder,
                       compile::CudaCompiler& compiler) {
  const auto relative = [&](const std::filesystem::path& path) {
    return toml_string(std::filesystem::proximate(path, folder.empty() ? "." : folder).string());
  };
  std::optional<compile::CudaKernel> cuda;
  std::optional<compile::Shader> shader;
  std::array<std::string, 2> paths;
  for (const std::string& file : files) {
    const bool is_cuda = file.ends_with(".cu") || file.ends_with(".cuh");
    std::string& path = paths.at(is_cuda ? 0 : 1);
    if (!path.empty() || file.ends_with(".toml")) refuse("--init", "give a .cu file, a shader, or one of each");
    path = relative(file);
    settings.file = file;
    if (is_cuda) {
      cuda = compiler.kernel(settings);
    } else {
      shader = compile::reflect(load_spirv(settings), "", file);
      if (!shader->unsupported.empty()) refuse(file, "a pair file cannot supply " + listed(shader->unsupported));
    }
  }
  std::string text = draft_text(cuda ? &*cuda : nullptr, shader ? &*shader : nullptr, paths);
  Names defines;
  for (const auto& [macro, value] : settings.defines) {
    defines.push_back((is_identifier(macro) ? macro : toml_string(macro)) + " = " + toml_string(value));
  }
  if (!defines.empty()) text += "defines = { " + listed(defines) + " }\n";
  Names folders;
  for (const auto& include : settings.include_folders) folders.push_back(relative(include));
  if (!folders.empty()) text += "include = [" + listed(folders) + "]\n";
  if (!shader) return text;
  for (const compile::SpecialisationConstant& constant : shader->constants) {
    if (constant.block_axis >= 0) continue;
    text += fmt::format("# The shader's constant {} {} keeps its default, unless glsl has constants = {{ {} = ... }}\n",
                        constant.id, printable(constant.name), constant.id);
  }
  return text;
}

}  // namespace twinbench::port
