#include "harness/machine/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <fstream>

#include "harness/base/build_info.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/text.hpp"
#include "harness/base/wall_time.hpp"
#include "harness/machine/pairing.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

constexpr std::array all_apis{Api::cuda, Api::vulkan};

bool uses(const std::vector<Route>& routes, Api api) {
  return std::any_of(routes.begin(), routes.end(),
                     [&](Route route) { return route != Route::cpu && api_of(route) == api; });
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

std::string describe_cpu() {
  std::string model = "CPU";
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (!line.starts_with("model name") || colon == std::string::npos) continue;
    model = line.substr(colon + 2);
    break;
  }
  return fmt::format("{}, {} threads", model, host_threads());
}

}  // namespace

std::string_view name(Route route) {
  return std::array{"cuda", "vulkan", "fragment", "vendor", "cpu"}.at(size_t(route));
}

std::string_view title(Api api) { return api == Api::cuda ? "CUDA" : "Vulkan"; }

Route parse_route(std::string_view text) {
  return find_named(all_routes, text, "route", [](Route route) { return name(route); });
}

struct Machine::Validation {
  std::atomic<uint64_t> messages = 0;
};

Machine::Machine(const MachineRequest& request, const Backends& backends, const Progress& progress)
    : validation_(new Validation) {
  const bool named = !request.routes.empty();
  std::copy_if(all_routes.begin(), all_routes.end(), std::back_inserter(routes_), [&](Route route) {
    return !named || std::find(request.routes.begin(), request.routes.end(), route) != request.routes.end();
  });
  if (routes_ == std::vector{Route::cpu}) return;

  // CUDA is always asked: only it can tell that Vulkan has fallen back to software beside a real GPU.
  Inventory inventory;
  sides_[size_t(Api::cuda)].startup_us = wall_us([&] { inventory.cuda = backends.cuda.survey(); });
  if (uses(routes_, Api::vulkan) || !request.device.empty()) {
    sides_[size_t(Api::vulkan)].startup_us = wall_us([&] { inventory.vulkan = backends.vulkan.survey(); });
  }
  const Gpu gpu = inventory.choose(request.device);
  if (gpu.cuda) l2_bytes_ = inventory.cuda.devices[*gpu.cuda].capabilities.l2_bytes;

  std::vector<std::string> absences;
  std::vector<std::string> notes;
  for (const Api api : all_apis) {
    if (!uses(routes_, api)) continue;
    const auto diagnosis = inventory.diagnose(gpu, api);
    if (!diagnosis) continue;
    const std::string absence = fmt::format("{} is unavailable: {}.", title(api), diagnosis->cause);
    sides_.at(size_t(api)).absence = absence;
    absences.push_back(absence + "\n" + diagnosis->remedy);
    // A machine with no NVIDIA GPU is an ordinary one. An NVIDIA GPU with no Vulkan is a fault to mend.
    notes.push_back(api == Api::vulkan ? absences.back() : absence + " `twinbench doctor` says more.");
    std::erase_if(routes_, [&](Route route) { return uses({route}, api); });
  }
  if (absences.size() >= (named ? 1 : all_apis.size())) throw Error(Failure::unavailable, join(absences, "\n"));

  for (const Api api : all_apis) {
    if (!uses(routes_, api)) continue;
    const Backend& backend = api == Api::cuda ? backends.cuda : backends.vulkan;
    DeviceOptions options{api == Api::cuda ? gpu.cuda : gpu.vulkan, request.imposed};
    if (request.validate) {
      options.on_validation = [counter = validation_.get(), notice = progress.notice](const std::string& text) {
        ++counter->messages;
        notice("validation: " + text);
      };
    }
    Side& side = sides_.at(size_t(api));
    side.startup_us += wall_us([&] { side.device = backend.open(options); });
    side.other_route = backend.other_route;
    const Capabilities& opened = side.device->capabilities();
    if (opened.uuid != gpu.uuid) {
      throw Error(Failure::unavailable, fmt::format("{} opened {} instead of {}", title(api), opened.name, gpu.name));
    }
    if (opened.software) notes.push_back(opened.name + " is a software device: its times say nothing about a GPU.");
  }
  for (const std::string& note : notes) progress.notice(note);
}

Machine::~Machine() = default;

bool Machine::has(Route route) const { return std::find(routes_.begin(), routes_.end(), route) != routes_.end(); }

std::vector<Device*> Machine::devices() const {
  std::vector<Device*> open;
  for (const Side& side : sides_) {
    if (side.device) open.push_back(side.device.get());
  }
  return open;
}

std::vector<Contender> Machine::contenders(const Algorithm& algorithm,
                                           const std::vector<const Variant*>& variants) const {
  std::vector<Contender> all;
  for (const Variant* variant : variants) {
    for (const Route route : {Route::cuda, Route::vulkan}) {
      if (has(route)) all.push_back({route, device(api_of(route)), variant});
    }
  }
  for (const Route route : {Route::fragment, Route::vendor}) {
    const Side& side = sides_.at(size_t(api_of(route)));
    if (!has(route) || !side.other_route) continue;
    if (const Variant* variant = side.other_route(algorithm.name)) all.push_back({route, side.device.get(), variant});
  }
  return all;
}

uint64_t Machine::validation_messages() const { return validation_->messages; }

MachineInfo Machine::describe() const {
  MachineInfo info{.commit = build_info.commit,
                   .version = build_info.version,
                   .date = utc_now(),
                   .cpu = describe_cpu(),
                   .compilers = {{"c++", build_info.cxx_compiler}, {"glsl", build_info.glsl_compiler}},
                   .flags = {{"c++", build_info.cxx_flags}, {"glsl", build_info.glsl_flags}}};
  if (built_with_cuda()) {
    info.compilers["cuda"] = build_info.cuda_compiler;
    info.flags["cuda"] = build_info.cuda_flags;
  }
  for (const Device* open : devices()) {
    const Capabilities& caps = open->capabilities();
    if (info.apis.empty()) info.gpu = caps.name;
    info.uuid = caps.uuid;
    info.software_device = caps.software;
    info.apis.push_back(
        {std::string(name(caps.api)), caps.api_version, caps.driver, caps.architecture, caps.subgroup_width});
  }
  return info;
}

}  // namespace twinbench
