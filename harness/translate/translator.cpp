#include "harness/translate/translator.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "harness/base/errors.hpp"
#include "harness/compile/cuda_source.hpp"
#include "harness/compile/glsl.hpp"
#include "harness/compile/tool_folder.hpp"

namespace twinbench::translate {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Passed, kind, variable, first, cuda_offset, offset, written, type,
                                                count, initial)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Translation, kernel, file, shader, passed, template_constants, shared_bytes)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Takes macros, folders and the dialect from the compiler's options. The others do not bear on the meaning.
std::string absorb_options(compile::KernelSource& source) {
  std::string standard;
  for (const std::string& option : source.options) {
    const std::string value =
        option.substr(option.starts_with("--") || option.starts_with("-std") ? option.find('=') + 1
                                                                             : std::min<size_t>(2, option.size()));
    const size_t sign = value.find('=');
    if (option.starts_with("-D") || option.starts_with("--define-macro=")) {
      source.defines[value.substr(0, sign)] = sign == std::string::npos ? "1" : value.substr(sign + 1);
    }
    if (option.starts_with("-U") || option.starts_with("--undefine-macro=")) source.defines.erase(value);
    if (option.starts_with("-I") || option.starts_with("--include-path=")) source.include_folders.emplace_back(value);
    if (option.starts_with("-std=") || option.starts_with("--std=")) standard = value < "c++17" ? "c++17" : value;
  }
  for (auto& define : source.defines) std::ranges::replace(define.second, '\n', ' ');
  return standard;
}

/// The standard headers that the translator reads: those installed with it, or those in the build.
fs::path translator_headers() {
  const fs::path programs = fs::path(find_translator()).parent_path();
  for (const fs::path& folder : {programs / "../share/twinbench", programs}) {
    if (exists(folder / "translator-headers")) return weakly_canonical(folder / "translator-headers");
  }
  throw Error(Failure::unavailable, "the translator was installed without share/twinbench/translator-headers");
}

json request_json(KernelRequest request) {
  const std::string standard = absorb_options(request.source);
  const compile::CudaSource files(request.source);
  const fs::path headers = compile::find_toolkit_headers();
  json result{{"folder", fs::current_path()},
              {"file", request.source.file},
              {"kernel", request.source.kernel},
              {"library_headers", json::array()},
              {"defines", request.source.defines},
              {"include_folders", request.source.include_folders},
              {"toolkit_folders", {headers, headers / "cccl"}},
              {"headers", translator_headers()},
              {"standard", standard},
              {"block", request.block},
              {"shared_bytes", request.shared_bytes},
              {"by_address", request.by_address},
              {"strict", request.strict},
              {"variables", request.variables.value_or(std::map<std::string, bool>())},
              {"lists_variables", request.variables.has_value()}};
  for (const compile::CudaSource::File& file : files.files)
    result["texts"][file.path] = compile::read_source(file.path);
  for (const std::string& header : files.other_headers) {
    const bool is_toolkits = header.starts_with("\"cub/") || header.starts_with("\"cooperative_groups");
    if (header.starts_with('<') || is_toolkits)
      result["library_headers"].push_back(header.substr(1, header.size() - 2));
  }
  return result;
}

}  // namespace

std::string find_translator() {
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path() / "twinbench-translate";
  if (access(program.c_str(), X_OK) == 0) return program.string();
  throw Error(
      Failure::unavailable,
      "the translator was not built, since it needs Clang 19. `scripts/run translate` installs that and builds it. "
      "By hand: install libclang-19-dev, llvm-19-dev and zlib1g-dev, and build again");
}

Translation translate_kernel(const KernelRequest& request) {
  const std::string& file = request.source.file;
  const compile::ToolFolder folder(find_translator());
  folder.write("request.json", request_json(request).dump(-1, ' ', false, json::error_handler_t::replace));
  const auto outcome = folder.run({{"request.json", "reply.json"}})[0];
  if (!outcome.succeeded) refuse(file, "the translator failed on this file: " + outcome.messages);
  const json reply = json::parse(folder.read("reply.json"));
  Names refusals;
  for (const json& refusal : reply.at("refusals")) {
    const std::string where = refusal.at("file");
    refusals.push_back((where.empty() ? file : fmt::format("{}:{}", where, int(refusal.at("line")))) + ": " +
                       std::string(refusal.at("text")));
  }
  const std::string kernel = reply.at("kernel");
  if (!refusals.empty())
    throw Error(Failure::usage, (kernel.empty() ? "" : kernel + " cannot be translated:\n") + join(refusals, "\n"));
  auto translation = reply.get<Translation>();
  if (const auto error = error_of([&] { compile::compile_glsl({translation.shader, "its translation"}); })) {
    refuse(file, kernel + " cannot be translated, which is the translator's fault: " + error->what());
  }
  return translation;
}

}  // namespace twinbench::translate
