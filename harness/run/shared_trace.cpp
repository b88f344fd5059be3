#include "harness/run/shared_trace.hpp"

#include <algorithm>
#include <cstring>

#include "harness/machine/simulator.hpp"

namespace twinbench {
namespace {

constexpr size_t most_frames = 300;
constexpr uint64_t least_run = 5;

using Texts = std::vector<std::string>;

/// Compiled code keeps an element's size, but not its type. Most shared arrays hold the kernel's `T`, or counts.
Type type_shown(const sim::Variable& variable, Type kernel_type, Type data_type) {
  if (variable.element_bytes == 1) return Type::u8;
  if (variable.element_bytes == 2) return Type::u16;
  if (variable.element_bytes % size_of(kernel_type) != 0) return Type::u32;
  return sum_type(data_type) == kernel_type ? data_type : kernel_type;
}

Texts spell_elements(const sim::SharedSnapshot::Array& array, Type type) {
  const size_t size = size_of(type);
  Texts texts;
  for (size_t at = 0; at + size <= array.bytes.size(); at += size) {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[at], size);
    const bool written = std::ranges::count(array.undefined.subspan(at, size), std::byte{0}) == std::ptrdiff_t(size);
    texts.push_back(written ? format_element(type, bits) : "_");
  }
  return texts;
}

std::vector<SharedCells> cells_of(const Texts& now, Texts before) {
  before.resize(now.size(), "_");
  std::vector<SharedCells> cells;
  for (size_t at = 0; at < now.size(); at += cells.back().count) {
    const bool changed = now[at] != before[at];
    size_t end = at + 1;
    while (end < now.size() && now[end] == now[at] && (now[end] != before[end]) == changed) ++end;
    cells.push_back({now[at], at, end - at >= least_run ? end - at : 1, changed});
  }
  return cells;
}

}  // namespace

SharedTrace trace_shared_memory(const Trial& trial, Device& device, const Plan& plan) {
  SharedTrace trace;
  sim::SimulatedDevice* simulator = sim::as_simulator(device);
  if (simulator == nullptr) return trace;
  Workspace workspace(device, trial.operands(), plan.scratch_bytes);
  workspace.upload(trial.inputs());
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Kernel& kernel = std::get<Dispatch>(plan.steps[step].work).kernel;
    std::map<const sim::Variable*, Texts> before;
    uint32_t barriers = 0;
    const sim::ControlsGuard guard(*simulator);
    simulator->controls.watch_shared = [&](const sim::SharedSnapshot& snapshot) {
      SharedFrame frame{step, kernel.name, snapshot.barrier.file, snapshot.barrier.line, ++barriers};
      for (const auto& array : snapshot.arrays) {
        Texts now = spell_elements(array, type_shown(*array.variable, kernel.type, trial.task().type));
        if (std::ranges::count(now, "_") == std::ssize(now)) continue;
        frame.arrays.push_back({array.variable->name, cells_of(now, before[array.variable])});
        before[array.variable] = std::move(now);
      }
      if (frame.arrays.empty()) return;
      trace.frames.size() < most_frames ? trace.frames.push_back(std::move(frame)) : void(++trace.left_out);
    };
    device.prepare({{plan.steps[step]}}, workspace.memory())->run();
  }
  simulator->take_record();
  return trace;
}

}  // namespace twinbench
