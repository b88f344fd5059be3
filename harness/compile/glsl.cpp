#include "harness/compile/glsl.hpp"

#include <list>
#include <shaderc/shaderc.hpp>
#include <span>

#include "harness/compile/source.hpp"
#include "twinbench/error.hpp"

namespace twinbench::compile {
namespace {

class Includer final : public shaderc::CompileOptions::IncluderInterface {
 public:
  /// A header that is found but cannot be read sets `failure`, since the compiler would say that it is missing.
  Includer(const GlslJob& job, std::exception_ptr& failure) : job_(job), failure_(failure) {}

  shaderc_include_result* GetInclude(const char* wanted, shaderc_include_type type, const char* from,
                                     size_t depth) override {
    if (depth > 64) return answer("", "the includes are nested more than 64 deep");
    std::vector<std::filesystem::path> folders = job_.include_folders;
    if (type == shaderc_include_type_relative) {
      folders.insert(folders.begin(), std::filesystem::path(from).parent_path());
    }
    for (const auto& folder : folders) {
      const std::filesystem::path path = (folder / wanted).lexically_normal();
      try {
        if (std::filesystem::is_regular_file(path)) return answer(path.string(), read_source(path.string()));
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
    return answer("", "no such file");
  }

  void ReleaseInclude(shaderc_include_result* /*result*/) override {}

 private:
  struct Answer {
    std::string name;  ///< Empty for a failure, whose reason is then the text.
    std::string text;
    shaderc_include_result result{};
  };

  shaderc_include_result* answer(std::string name, std::string text) {
    Answer& kept = answers_.emplace_back(Answer{std::move(name), std::move(text)});
    kept.result = {kept.name.data(), kept.name.size(), kept.text.data(), kept.text.size(), nullptr};
    return &kept.result;
  }

  const GlslJob& job_;
  std::exception_ptr& failure_;
  std::list<Answer> answers_;
};

}  // namespace

Spirv compile_glsl(const GlslJob& job) {
  static const shaderc::Compiler compiler;
  std::exception_ptr failure;
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  options.SetGenerateDebugInfo();  // for the lines in the simulator's findings
  options.SetIncluder(std::make_unique<Includer>(job, failure));
  for (const auto& [macro, text] : job.defines) options.AddMacroDefinition(macro, text);
  const auto result = compiler.CompileGlslToSpv(job.source, shaderc_compute_shader, job.path.c_str(), options);
  if (failure) std::rethrow_exception(failure);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    std::string messages = result.GetErrorMessage();
    while (messages.ends_with('\n')) messages.pop_back();
    if (messages.find("extension not supported") != std::string::npos) {
      messages +=
          "\nIf that extension is newer than this build's shaderc, compile the shader with a newer glslc "
          "--target-env=vulkan1.3, and give the .spv file.";
    }
    throw Error(Failure::usage, job.path + " does not compile:\n" + messages);
  }
  return {result.cbegin(), result.cend()};
}

KernelCode code_of(const Spirv& spirv) {
  const auto bytes = std::as_bytes(std::span(spirv));
  return {{bytes.begin(), bytes.end()}};
}

}  // namespace twinbench::compile
