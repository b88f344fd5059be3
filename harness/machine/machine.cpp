#include "harness/machine/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "harness/base/build_info.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/text.hpp"
#include "harness/base/wall_time.hpp"
#include "harness/machine/pairing.hpp"
#include "harness/machine/simulator.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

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

Machine::Machine(const MachineRequest& request, Backends backends, const Progress& progress)
    : backends_(std::move(backends)) {
  const bool simulated = request.device == simulator_name;
  if (!simulated && request.subgroup_width != 0) throw Error(Failure::usage, "--subgroup goes with --device sim");
  if (simulated) backends_ = simulator_backends(request);
  const bool named = !request.routes.empty();
  for (const Backend& backend : backends_) connections_.push_back({&backend});
  std::ranges::copy_if(all_routes, std::back_inserter(routes_),
                       [&](Route route) { return !named || std::ranges::count(request.routes, route) != 0; });
  if (simulated) std::erase_if(routes_, [](Route route) { return route != Route::cpu && !runs_twins(route); });
  if (routes_ == std::vector{Route::cpu}) return;

  // The first API is always asked: only CUDA can tell that Vulkan has fallen back to software beside a real GPU.
  Inventory inventory;
  for (Connection& one : connections_) {
    const Api api = one.backend->api;
    if (!inventory.surveys.empty() && !uses(api) && request.device.empty()) continue;
    one.startup_us = wall_us([&] { inventory.surveys[api] = one.backend->survey(); });
  }
  const Gpu gpu = inventory.choose(request.device);
  for (const auto& seen : gpu.indices) {
    l2_bytes_ = std::max(l2_bytes_, inventory.find(gpu, seen.first)->capabilities.l2_bytes);
  }

  std::vector<std::string> absences;
  std::vector<std::string> notes;
  for (Connection& one : connections_) {
    const Api api = one.backend->api;
    const auto diagnosis = uses(api) ? inventory.diagnose(gpu, api) : std::nullopt;
    if (!diagnosis) continue;
    drop(one, diagnosis->cause);
    absences.push_back(one.absence + ".\n" + diagnosis->remedy);
    // A machine with no NVIDIA GPU is an ordinary one. An NVIDIA GPU with no Vulkan is a fault to mend.
    notes.push_back(api == Api::vulkan ? absences.back() : one.absence + ". `twinbench doctor` says more.");
  }
  if (absences.size() >= (named ? 1 : connections_.size())) {
    throw Error(Failure::unavailable,
                join(absences, "\n") + "\n`--device sim` uses the simulator, which needs no driver.");
  }

  DeviceOptions options{.imposed = request.imposed, .imports_binaries = request.imports_binaries};
  if (request.validate) {
    options.on_validation = [this, notice = progress.notice](const std::string& text) {
      ++validation_messages_;
      notice("validation: " + text);
    };
  }
  for (Connection& one : connections_) {
    const Api api = one.backend->api;
    if (!uses(api)) continue;
    options.index = gpu.indices.at(api);
    try {
      one.startup_us += wall_us([&] { one.device = one.backend->open(options); });
      if (simulated) report_progress(*sim::as_simulator(*one.device), progress);
      if (const Capabilities& opened = one.device->capabilities(); opened.uuid != gpu.uuid) {
        throw Error(Failure::unavailable, fmt::format("{} opened {} instead of {}", title(api), opened.name, gpu.name));
      }
    } catch (const Error& error) {
      // One API's failure leaves the others to run, unless it was asked for: by a route's name, or to be validated.
      drop(one, error.what());
      notes.push_back(one.absence + ".");
      if (!named && !(request.validate && api == Api::vulkan) && routes_ != std::vector{Route::cpu}) continue;
      for (size_t i = 0; i + 1 < notes.size(); ++i) progress.notice(notes[i]);
      throw;
    }
  }
  if (is_software() && !simulated)
    notes.push_back(gpu.name + " is a software device: its times say nothing about a GPU.");
  for (const std::string& note : notes) progress.notice(note);
}

const Machine::Connection& Machine::connection(Api api) const {
  const auto found = std::ranges::find(connections_, api, [](const Connection& one) { return one.backend->api; });
  return connections_.at(size_t(found - connections_.begin()));
}

bool Machine::uses(Api api) const {
  return std::ranges::any_of(routes_, [&](Route route) { return route != Route::cpu && api_of(route) == api; });
}

void Machine::drop(Connection& connection, const std::string& cause) {
  const Api api = connection.backend->api;
  connection.device.reset();
  connection.absence = fmt::format("{} is unavailable: {}", title(api), cause);
  std::erase_if(routes_, [&](Route route) { return route != Route::cpu && api_of(route) == api; });
}

bool Machine::has(Route route) const { return std::ranges::count(routes_, route) != 0; }

std::vector<Device*> Machine::devices() const {
  std::vector<Device*> open;
  for (const Connection& one : connections_) {
    if (one.device) open.push_back(one.device.get());
  }
  return open;
}

bool Machine::is_software() const {
  return std::ranges::any_of(devices(), [](const Device* open) { return open->capabilities().software; });
}

std::vector<Contender> Machine::contenders(const Algorithm& algorithm,
                                           const std::vector<const Variant*>& variants) const {
  std::vector<Contender> all;
  for (const Variant* variant : variants) {
    for (const Route route : routes_) {
      if (runs_twins(route)) all.push_back({route, device(route), variant});
    }
  }
  for (const Route route : routes_) {
    if (runs_twins(route) || route == Route::cpu) continue;
    if (const Variant* own = route_variant(route, algorithm.name, backends_))
      all.push_back({route, device(route), own});
  }
  return all;
}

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
