#include "cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "cuda/toolkit_library.hpp"
#include "twinbench/error.hpp"

namespace twinbench::cuda {
namespace {

struct Nvrtc {
  ToolkitLibrary library{"nvrtc"};
#define NVRTC_FUNCTION(name) decltype(&nvrtc##name) name = library.function<decltype(nvrtc##name)>("nvrtc" #name)
  NVRTC_FUNCTION(CreateProgram);
  NVRTC_FUNCTION(DestroyProgram);
  NVRTC_FUNCTION(AddNameExpression);
  NVRTC_FUNCTION(CompileProgram);
  NVRTC_FUNCTION(GetErrorString);
  NVRTC_FUNCTION(GetLoweredName);
  NVRTC_FUNCTION(GetProgramLogSize);
  NVRTC_FUNCTION(GetProgramLog);
  NVRTC_FUNCTION(GetCUBINSize);
  NVRTC_FUNCTION(GetCUBIN);
  NVRTC_FUNCTION(GetPTXSize);
  NVRTC_FUNCTION(GetPTX);
  NVRTC_FUNCTION(GetNumSupportedArchs);
  NVRTC_FUNCTION(GetSupportedArchs);
  NVRTC_FUNCTION(Version);
#undef NVRTC_FUNCTION

  /// NVRTC asks for its builtins by bare name, which finds them outside the loader's path only if they are loaded.
  Nvrtc() {
    int major = 0;
    int minor = 0;
    Version(&major, &minor);
    const std::string builtins = "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
    dlopen((library.folder() / builtins).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

void check_nvrtc(nvrtcResult result) {
  if (result != NVRTC_SUCCESS)
    throw Error(Failure::usage, std::string("NVRTC failed: ") + nvrtc().GetErrorString(result));
}

std::string fetch(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) {
  size_t size = 0;
  check_nvrtc(get_size(program, &size));
  std::string bytes(size, '\0');
  if (size != 0) check_nvrtc(get(program, bytes.data()));
  return bytes;
}

std::string up_to_zero(const std::string& text) { return text.substr(0, text.find('\0')); }

/// For the headers that lie nearest to the NVRTC in use, so that their versions agree.
std::vector<std::string> toolkit_include_options() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<fs::path> roots = toolkit_roots();
  roots.insert(roots.begin(), nvrtc().library.folder().parent_path());
  roots.emplace_back("/usr");
  for (const fs::path& root : roots) {
    if (!fs::exists(root / "include/cuda_fp16.h", ignored)) continue;
    return {"-I" + (root / "include").string(), "-I" + (root / "include/cccl").string()};
  }
  return {};
}

/// The GPU's own architecture if NVRTC knows it; else the newest before it, as PTX for the driver to finish.
std::string target_for(const std::string& architecture) {
  int count = 0;
  check_nvrtc(nvrtc().GetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check_nvrtc(nvrtc().GetSupportedArchs(known.data()));
  const int wanted = std::stoi(architecture.substr(architecture.find('_') + 1));
  std::erase_if(known, [&](int other) { return other > wanted; });
  if (known.empty()) throw Error(Failure::unavailable, "this CUDA Toolkit no longer compiles for " + architecture);
  const int newest = std::ranges::max(known);
  return newest == wanted ? architecture : "compute_" + std::to_string(newest);
}

}  // namespace

NvrtcOutput compile_with_nvrtc(const NvrtcJob& job) {
  const Nvrtc& api = nvrtc();
  std::vector<const char*> header_texts;
  std::vector<const char*> header_names;
  for (const SourceFile& header : job.headers) {
    header_texts.push_back(header.text.data());
    header_names.push_back(header.path.data());
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(api.CreateProgram(&program, job.source.c_str(), job.path.c_str(), int(job.headers.size()),
                                header_texts.data(), header_names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(api.DestroyProgram)> owner(&program, api.DestroyProgram);
  if (!job.kernel.empty()) check_nvrtc(api.AddNameExpression(program, job.kernel.c_str()));

  std::vector<std::string> words = job.toolkit_headers ? toolkit_include_options() : std::vector<std::string>{};
  words.insert(words.end(), {"--gpu-architecture=" + target_for(job.architecture), "--std=c++20"});
  words.insert(words.end(), job.options.begin(), job.options.end());
  std::vector<const char*> options;
  options.reserve(words.size());
  for (const std::string& word : words) options.push_back(word.c_str());
  const nvrtcResult result = api.CompileProgram(program, int(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    const std::string log = up_to_zero(fetch(program, api.GetProgramLogSize, api.GetProgramLog));
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
      throw Error(Failure::unavailable,
                  "the NVRTC in " + api.library.folder().string() + " is not completely installed: " + log);
    }
    throw Error(Failure::usage, job.path + " does not compile:\n" + log);
  }

  const char* mangled = "";
  if (!job.kernel.empty()) check_nvrtc(api.GetLoweredName(program, job.kernel.c_str(), &mangled));
  const std::string cubin = fetch(program, api.GetCUBINSize, api.GetCUBIN);
  const std::string ptx = fetch(program, api.GetPTXSize, api.GetPTX);
  const auto bytes = std::as_bytes(std::span(cubin.empty() ? ptx : cubin));
  return {{{bytes.begin(), bytes.end()}, mangled}, up_to_zero(ptx)};
}

NvrtcJob built_in_job(const Kernel& kernel, const std::string& architecture) {
  const auto source = std::ranges::find(kernel_sources(), "cuda/kernels/" + kernel.name + ".cuh", &SourceFile::path);
  if (architecture.starts_with("sm_") && source != kernel_sources().end() &&
      source->text.find("\n// Uniform:") != std::string::npos) {
    throw Error(Failure::unsupported, kernel.label() + " has a __constant__ array, so its Instances must list it");
  }
  std::string instance = "kernels::" + kernel.label();
  instance.replace(instance.find('/'), 1, "::");
  NvrtcJob job{"#include \"" + kernel.name + ".cuh\"\n", kernel.label(), instance, architecture};
  const std::string_view text = source != kernel_sources().end() ? source->text : "";
  job.toolkit_headers = text.find("\n#include <") != std::string::npos;
  if (text.find("\n// Architecture: " + architecture + "a\n") != std::string::npos) job.architecture += "a";
  for (const SourceFile& file : kernel_sources()) {
    for (const std::string_view root : {"cuda/kernels/", "shared/"}) {
      if (file.path.starts_with(root)) job.headers.push_back({file.path.substr(root.size()), file.text});
    }
  }
  return job;
}

}  // namespace twinbench::cuda
