// `twinbench doctor`: what this machine can run, and how to mend what it cannot.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/build_info.hpp"
#include "harness/cli/flags.hpp"
#include "harness/machine/pairing.hpp"
#include "harness/measure/fit.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

using Facts = std::vector<std::pair<const char*, std::string>>;

Facts facts_of(const Survey& survey, std::optional<uint32_t> index) {
  if (!index) return {};
  const auto& [caps, unusable] = survey.devices[*index];
  const Limits& limits = caps.limits;
  const auto count = [](uint64_t number) { return number != 0 ? std::to_string(number) : ""; };
  return {{"index", std::to_string(*index)},
          {"usable", unusable.empty() ? "yes" : "no: it " + unusable},
          {"architecture", caps.architecture},
          {"driver", caps.driver},
          {"API version", caps.api_version},
          {"memory", format_bytes(caps.memory_bytes)},
          {"L2", caps.l2_bytes != 0 ? format_bytes(caps.l2_bytes) : ""},
          {"multiprocessors", count(caps.multiprocessors)},
          {"subgroup width", count(caps.subgroup_width)},
          {"threads in a workgroup", count(limits.threads)},
          {"shared memory", format_bytes(limits.shared_bytes)},
          {"workgroups", fmt::format("{} x {} x {}", limits.groups[0], limits.groups[1], limits.groups[2])},
          {"one storage binding", format_bytes(limits.binding_bytes)},
          {"one buffer", format_bytes(limits.allocation_bytes)},
          {"side of a texture", count(limits.image_side)},
          {"64-bit floats", caps.has_f64 ? "yes" : "no"},
          {"device timer", caps.has_timer ? "yes" : "no"}};
}

std::string facts_table(const Facts& cuda, const Facts& vulkan) {
  Table table({{""}, {"CUDA"}, {"Vulkan"}});
  const Facts& either = cuda.empty() ? vulkan : cuda;
  for (size_t i = 0; i < either.size(); ++i) {
    const std::string left = cuda.empty() ? "" : cuda[i].second;
    const std::string right = vulkan.empty() ? "" : vulkan[i].second;
    if (!left.empty() || !right.empty()) table.add({either[i].first, left, right});
  }
  return table.render("  ");
}

/// Runs an empty kernel, since a device that is listed may still be unable to.
std::optional<Diagnosis> try_kernel(const Backend& backend, Api api, std::optional<uint32_t> index) {
  try {
    const auto device = backend.open({index});
    device->prepare(empty_kernel(*device), {})->run();
    return std::nullopt;
  } catch (const Error& error) {
    const bool cuda = api == Api::cuda;
    return Diagnosis{error.what(), std::string("See that no other program holds the GPU or fills its memory.") +
                                       (cuda ? " If twinbench was built for another GPU, build it again here." : "")};
  }
}

std::string finding(std::string_view part, const std::string& good, const std::optional<Diagnosis>& diagnosis) {
  if (!diagnosis) return fmt::format("{}: {}\n", part, styled(good, Style::good));
  return fmt::format("{}: {}\n  {}\n", part, styled(diagnosis->cause, Style::warning), diagnosis->remedy);
}

int doctor(const Arguments& arguments) {
  const Backends& backends = *arguments.backends;
  print(fmt::format("twinbench {} ({}), built with {}, {}{}{}\nHost memory available: {}\n", build_info.version,
                    build_info.commit, build_info.cxx_compiler, build_info.glsl_compiler, built_with_cuda() ? ", " : "",
                    build_info.cuda_compiler, format_bytes(available_host_bytes())));
  const Inventory inventory{backends.cuda.survey(), backends.vulkan.survey()};
  const std::vector<Gpu> gpus = inventory.gpus();
  const Gpu chosen = inventory.choose(arguments.text("--device").value_or(""));
  for (size_t i = 0; i < gpus.size(); ++i) {
    const Gpu& gpu = gpus[i];
    const bool is_chosen = gpu.cuda == chosen.cuda && gpu.vulkan == chosen.vulkan;
    print(fmt::format("\n{}  {}{}\n", styled(fmt::format("Device {}: {}", i, gpu.name), Style::bold), gpu.uuid,
                      is_chosen ? "  (chosen)" : "") +
          facts_table(facts_of(inventory.cuda, gpu.cuda), facts_of(inventory.vulkan, gpu.vulkan)));
  }
  const std::vector<std::string>& layers = inventory.vulkan.layers;
  print(fmt::format("\nVulkan layers: {}\n\n", layers.empty() ? "none" : join(layers, ", ")));

  int working = 0;
  for (const Api api : {Api::cuda, Api::vulkan}) {
    const bool cuda = api == Api::cuda;
    auto diagnosis = inventory.diagnose(chosen, api);
    if (!diagnosis)
      diagnosis = try_kernel(cuda ? backends.cuda : backends.vulkan, api, cuda ? chosen.cuda : chosen.vulkan);
    print(finding(title(api), "runs a kernel on " + chosen.name, diagnosis));
    if (!diagnosis) ++working;
  }
  std::optional<Diagnosis> no_layer;
  if (std::find(layers.begin(), layers.end(), "VK_LAYER_KHRONOS_validation") == layers.end()) {
    no_layer = {"not installed; only --validate and the tests need it", "Install vulkan-validationlayers."};
  }
  print(finding("Validation layer", "installed", no_layer));
  if (working == 2) print("The two APIs are paired by UUID on one GPU.\n");
  if (chosen.vulkan && inventory.vulkan.devices[*chosen.vulkan].capabilities.software) {
    print("The chosen device is software: it can check kernels, but its times say nothing about a GPU.\n");
  }
  return working > 0 ? exit_ok : exit_unavailable;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Show what this machine can run, and how to mend what it cannot",
          {"twinbench doctor", "twinbench doctor --device 1"},
          {},
          {{"--device", "GPU", "Examine this one: a number, a UUID, or part of a name"}},
          doctor};
}

}  // namespace twinbench
