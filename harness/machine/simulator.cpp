#include "harness/machine/simulator.hpp"

#include <algorithm>
#include <list>
#include <shaderc/shaderc.hpp>

#include "harness/base/interrupt.hpp"
#include "twinbench/error.hpp"
#include "twinbench/sources.hpp"

namespace twinbench {
namespace {

using SharedCode = std::shared_ptr<const KernelCode>;

const SourceFile* embedded_source(const std::string& path) {
  const auto found = std::ranges::find(kernel_sources(), path, &SourceFile::path);
  return found != kernel_sources().end() ? &*found : nullptr;
}

class EmbeddedIncluder final : public shaderc::CompileOptions::IncluderInterface {
 public:
  shaderc_include_result* GetInclude(const char* wanted, shaderc_include_type /*type*/, const char* from,
                                     size_t /*depth*/) override {
    const std::string includer = from;
    SourceFile file{"", "no such file"};
    for (const std::string& folder :
         {includer.substr(0, includer.rfind('/')), std::string("shaders"), std::string("shared")}) {
      if (const SourceFile* found = embedded_source(folder + "/" + wanted); found != nullptr && file.path.empty())
        file = *found;
    }
    return &answers_.emplace_back(
        shaderc_include_result{file.path.data(), file.path.size(), file.text.data(), file.text.size()});
  }
  void ReleaseInclude(shaderc_include_result* /*result*/) override {}

 private:
  std::list<shaderc_include_result> answers_;
};

SharedCode compile_built_in_shader(const Kernel& kernel) {
  static const shaderc::Compiler compiler;
  const std::string path = "shaders/" + kernel.name + ".comp";
  const SourceFile* source = embedded_source(path);
  if (source == nullptr) throw Error(Failure::unsupported, "there is no " + path);
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  options.SetGenerateDebugInfo();
  options.SetIncluder(std::make_unique<EmbeddedIncluder>());
  options.AddMacroDefinition("TYPE_" + std::string(name(kernel.type)));
  const auto result =
      compiler.CompileGlslToSpv(std::string(source->text), shaderc_compute_shader, path.c_str(), options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    throw Error(Failure::unsupported, kernel.label() + " does not compile:\n" + result.GetErrorMessage());
  }
  const auto bytes = std::as_bytes(std::span(result.cbegin(), result.cend()));
  return std::make_shared<KernelCode>(KernelCode{{bytes.begin(), bytes.end()}});
}

SharedCode shader_for(const Kernel& kernel, bool /*optimised*/) {
  static OnceCache<std::pair<std::string, Type>, SharedCode> compiled;
  return kernel.code ? kernel.code
                     : compiled.get({kernel.name, kernel.type}, [&] { return compile_built_in_shader(kernel); });
}

SharedCode ptx_for(const Kernel& kernel, bool optimised) {
  static OnceCache<std::pair<std::string, bool>, SharedCode> compiled;
  return kernel.code ? kernel.code : compiled.get({kernel.label(), optimised}, [&] {
    return std::make_shared<KernelCode>(compile_built_in_ptx(kernel, optimised ? "-lineinfo" : "-G"));
  });
}

}  // namespace

std::unique_ptr<sim::SimulatedDevice> open_simulator(Api api, uint32_t subgroup_width, const Limits& imposed) {
  Capabilities capabilities = sim::describe_simulator(api, subgroup_width);
  capabilities.limits = capabilities.limits.within(imposed);
  return std::make_unique<sim::SimulatedDevice>(capabilities, api == Api::cuda ? ptx_for : shader_for);
}

void report_progress(sim::SimulatedDevice& device, const Progress& progress) {
  device.controls.progress = [status = progress.status](uint64_t done, uint64_t groups) {
    throw_if_interrupted();
    status("simulating: " + std::to_string(done) + " of " + counted(groups, "workgroup"));
  };
}

void require_timed_device(const MachineRequest& request) {
  if (request.device != simulator_name) return;
  throw Error(Failure::usage, "the simulator gives no times; --device sim is for check, run, port and lesson");
}

Backends simulator_backends(const MachineRequest& request) {
  for (const Route route : request.routes) {
    if (runs_twins(route) || route == Route::cpu) continue;
    throw Error(Failure::unavailable, "the simulator runs the cuda and vulkan routes, not " + std::string(name(route)));
  }
  if (request.validate) throw Error(Failure::usage, "--validate needs a Vulkan driver, and the simulator has none");
  const uint32_t subgroup_width = request.subgroup_width != 0 ? request.subgroup_width : 32;
  Backends backends;
  for (const Api api : {Api::cuda, Api::vulkan}) {
    const auto survey = [=] {
      if (api == Api::cuda && !built_with_cuda()) return built_backends().front().survey();
      return Survey{{{sim::describe_simulator(api, subgroup_width)}}};
    };
    backends.push_back({api, survey, [=](const DeviceOptions& options) {
                          return open_simulator(api, subgroup_width, options.imposed);
                        }});
    backends.back().probes = [](Device&) -> std::unique_ptr<Probes> {
      throw Error(Failure::unsupported, "it measures the driver, and the simulator has none");
    };
  }
  return backends;
}

std::vector<Finding> findings_of(const sim::Record& record, Api api) {
  std::vector<Finding> findings;
  for (const sim::Finding& found : record.findings) {
    if (found.is_note) continue;
    findings.push_back({sim::name_of(found.kind), std::string(name(api)), found.where.file, found.where.line,
                        found.other.line, found.message});
  }
  return findings;
}

}  // namespace twinbench
