// `twinbench doctor`: what this machine can run, and how to mend what it cannot.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/build_info.hpp"
#include "harness/base/lists.hpp"
#include "harness/cli/flags.hpp"
#include "harness/machine/pairing.hpp"
#include "harness/measure/fit.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

using Facts = std::vector<std::pair<const char*, std::string>>;

Facts facts_of(const Survey::Entry& entry, uint32_t index) {
  const auto& [caps, unusable] = entry;
  const Limits& limits = caps.limits;
  const auto count = [](uint64_t number) { return number != 0 ? std::to_string(number) : ""; };
  return {{"index", std::to_string(index)},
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

/// A column for each API that sees the GPU.
std::string facts_table(const Inventory& inventory, const Gpu& gpu) {
  std::vector<Column> columns{{""}};
  std::vector<Facts> facts;
  for (const auto& [api, index] : gpu.indices) {
    columns.push_back({std::string(title(api))});
    facts.push_back(facts_of(*inventory.find(gpu, api), index));
  }
  Table table(columns);
  for (size_t i = 0; i < facts.at(0).size(); ++i) {
    std::vector<Cell> row{facts[0][i].first};
    for (const Facts& column : facts) row.emplace_back(column[i].second);
    if (std::ranges::any_of(facts, [&](const Facts& column) { return !column[i].second.empty(); })) table.add(row);
  }
  return table.render("  ");
}

/// Runs an empty kernel, since a device that is listed may still be unable to.
std::optional<Diagnosis> try_kernel(const Backend& backend, uint32_t index) {
  try {
    const auto device = backend.open({index});
    device->prepare(empty_kernel(*device), {})->run();
    return std::nullopt;
  } catch (const Error& error) {
    const bool cuda = backend.api == Api::cuda;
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
  Inventory inventory;
  for (const Backend& backend : backends) inventory.surveys[backend.api] = backend.survey();
  const std::vector<Gpu> gpus = inventory.gpus();
  const Gpu chosen = inventory.choose(arguments.text("--device").value_or(""));
  for (size_t i = 0; i < gpus.size(); ++i) {
    const Gpu& gpu = gpus[i];
    const bool is_chosen = gpu.indices == chosen.indices;
    print(fmt::format("\n{}  {}{}\n", styled(fmt::format("Device {}: {}", i, gpu.name), Style::bold), gpu.uuid,
                      is_chosen ? "  (chosen)" : "") +
          facts_table(inventory, gpu));
  }
  const std::vector<std::string>& layers = inventory.surveys[Api::vulkan].layers;
  print(fmt::format("\nVulkan layers: {}\n\n", layers.empty() ? "none" : join(layers, ", ")));

  int working = 0;
  for (const Backend& backend : backends) {
    auto diagnosis = inventory.diagnose(chosen, backend.api);
    if (!diagnosis) diagnosis = try_kernel(backend, chosen.indices.at(backend.api));
    print(finding(title(backend.api), "runs a kernel on " + chosen.name, diagnosis));
    if (!diagnosis) ++working;
  }
  std::optional<Diagnosis> no_layer;
  if (!is_among("VK_LAYER_KHRONOS_validation", layers)) {
    no_layer = {"not installed; only --validate and the tests need it", "Install vulkan-validationlayers."};
  }
  print(finding("Validation layer", "installed", no_layer));
  if (working == 2) print("The two APIs are paired by UUID on one GPU.\n");
  if (inventory.is_software(chosen)) {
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
