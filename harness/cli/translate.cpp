// `twinbench translate`: writes the GLSL twin of a kernel, or of a pair's kernels and then checks them.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/numbers.hpp"
#include "harness/cli/flags.hpp"
#include "harness/cli/port.hpp"
#include "harness/port/port.hpp"
#include "harness/report/page.hpp"
#include "harness/report/terminal.hpp"
#include "harness/translate/pair.hpp"

namespace twinbench {
namespace {

namespace fs = std::filesystem;

Flags kernel_flags() {
  return {{"--kernel", "NAME", "With a .cu file: the kernel, if there are several or it is a template"},
          {"--block", "X,Y,Z", "With a .cu file: the workgroup's default size (default: the file's launch, or 256)"},
          {"--shared", "BYTES", "With a .cu file: the default size of dynamic shared memory (default 16384)"},
          {"--define", "NAME=TEXT", "With a .cu file: a macro that it needs"},
          {"--include", "DIR", "With a .cu file: a folder of headers"}};
}

void refuse_any_of(const Arguments& arguments, const Flags& flags, const std::string& reason) {
  for (const Flag& flag : flags) {
    if (arguments.has(flag.name) && flag.name != "--html") port::refuse(flag.name, reason);
  }
}

/// Writes all of the files or, if one would replace other contents, none.
void write_new_files(const std::map<std::string, std::string>& texts) {
  port::Names missing;
  for (const auto& [path, text] : texts) {
    if (!fs::is_regular_file(path)) {
      reserve_output(missing.emplace_back(path), OutputUse::update);  // It is read again, to be checked.
    } else if (read_whole_file(path) != text) {
      port::refuse(path, "it exists, and a translation will not replace it. Remove it, or name another output");
    }
  }
  for (const std::string& path : missing) write_whole_file(path, texts.at(path));
}

std::string twins_page(const std::map<std::string, translate::Translation>& shaders, const Arguments& arguments) {
  report::Page page("CUDA to GLSL", "Each kernel's file, beside the shader that it was translated to");
  page.command(arguments.line);
  for (const auto& [path, translation] : shaders) {
    page.heading(2, translation.kernel);
    page.sources({{translation.file, compile::read_source(translation.file)}, {path, translation.shader}});
  }
  return page.finish();
}

int translate_file(const Arguments& arguments) {
  refuse_any_of(arguments, pair_flags(), "it goes only with a folder for --output, where the shader is also checked");
  translate::KernelRequest request{read_kernel_settings(arguments),
                                   {},
                                   arguments.integer("--shared", 1, 1 << 20).value_or(0),
                                   arguments.has("--addresses")};
  request.source.file = arguments.positionals[0];
  const std::vector<std::string> block = arguments.list("--block");
  if (!block.empty()) request.block = {1, 1, 1};
  for (size_t axis = 0; axis < block.size(); ++axis) {
    const auto extent = Arguments{.flags = {{"--block", {block[axis]}}}}.integer("--block", 1, 1024);
    if (axis == 3) port::refuse("--block", "it takes 1 to 3 extents");
    request.block.at(axis) = uint32_t(*extent);
  }
  if (request.block[0] * request.block[1] * request.block[2] > 1024)
    port::refuse("--block", "a block has at most 1024 threads");
  const auto page = reserve_document(arguments, "--html");
  const auto output = arguments.text("--output");
  const translate::Translation translation = translate::translate_kernel(request);
  if (output) write_new_files({{*output, translation.shader}});
  if (page) write_whole_file(*page, twins_page({{output.value_or("shader"), translation}}, arguments));
  if (!output) print(translation.shader);
  if (output && !is_stream(*output)) {
    message(fmt::format(
        "Wrote {}, the twin of {}. It compiles, but has not run: with a folder for --output, it is also checked.",
        *output, translation.kernel));
  }
  return exit_ok;
}

/// Writes the shaders and the pair file that has both sides, beside any other `texts`, and checks that pair.
int translate_into(const fs::path& folder, port::Pair pair, std::map<std::string, std::string> texts,
                   const Arguments& arguments) {
  const std::vector<port::Numbers> sizes = port::parse_size_choices(arguments.list("--size"));
  if (const auto math = arguments.text("--math")) pair.math = compile::parse_math(*math, "--math");
  for (const std::string& file : pair.named_files()) note_input(file);
  const auto page = reserve_document(arguments, "--html");
  const translate::TranslatedPair translated =
      translate::translate_pair(pair, folder, sizes.back(), arguments.has("--addresses"));
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    port::refuse(folder.string(), error.message());
  const std::string path = (folder / "pair.toml").string();
  texts[path] = translated.text;
  for (const auto& [name, translation] : translated.shaders) texts[(folder / name).string()] = translation.shader;
  write_new_files(texts);
  if (page) write_whole_file(*page, twins_page(translated.shaders, arguments));
  for (const auto& [name, translation] : translated.shaders)
    print(fmt::format("{} is now {}\n", translation.kernel, (folder / name).string()));
  Arguments rest = arguments;
  rest.flags.erase("--html");
  return run_pair_file(rest, path);
}

int draft_and_translate(const fs::path& folder, const Arguments& arguments) {
  refuse_any_of(arguments, {{"--block"}, {"--shared"}}, "with a folder for --output, the file's own launch says this");
  const std::string path = (folder / "draft.toml").string();
  const std::string draft = port::run_draft(read_draft_request(arguments, folder), read_worker(arguments));
  print("The sizes and data are guesses: see " + path + ", which `twinbench translate` also takes.\n");
  return translate_into(folder, port::parse_pair(draft, path), {{path, draft}}, arguments);
}

int run_translate(const Arguments& arguments) {
  const std::string& input = arguments.positionals[0];
  const fs::path output = arguments.text("--output").value_or("");
  if (input.ends_with(".toml")) {
    refuse_any_of(arguments, kernel_flags(), "it goes only with a .cu file, since a pair file says this itself");
    if (output.empty()) port::refuse("translate", "a pair's shaders need a folder: --output DIR");
    return translate_into(output, port::read_pair(input), {}, arguments);
  }
  const bool to_folder =
      fs::is_directory(output) || (!output.empty() && !output.has_extension() && !fs::exists(output));
  return to_folder ? draft_and_translate(output, arguments) : translate_file(arguments);
}

}  // namespace

Command translate_command() {
  Flags checking = pair_flags();
  std::erase_if(checking, [](const Flag& flag) { return flag.name == "--html"; });
  return {
      "translate",
      "Write the GLSL twin of a CUDA kernel, and check it",
      {"twinbench translate saxpy.cu --output twin", "twinbench translate saxpy.cu --output saxpy.comp",
       "twinbench translate saxpy.toml --output twin"},
      {"FILE", "A .cu file, or a pair file with a CUDA side", 1, 1},
      Flags{{"--output", "PATH",
             "The shader (default: standard output); or a folder for shaders and a pair file, which is then checked"},
            {"--html", "FILE", "A page with the kernel and the shader side by side"},
            {"--addresses", "", "Pass buffers as addresses, which reach past 4 GiB, and not as bindings"}} +
          kernel_flags() + checking,
      run_translate};
}

}  // namespace twinbench
