// Runs a kernel whose parameters are all pointers on the simulator.
#pragma once

#include <deque>

#include "simulator/launch.hpp"
#include "simulator/ptx/ptx.hpp"

namespace twinbench::test {

struct SmallLaunch {
  explicit SmallLaunch(uint32_t threads, uint32_t groups = 1) {
    launch.block[0] = threads;
    launch.grid[0] = groups;
  }

  /// The next argument, uninitialised.
  SmallLaunch& output(const std::string& name, size_t count, uint32_t element_bytes = 4) {
    const sim::Address address = sim::binding_address(static_cast<uint32_t>(launch.bindings.size()));
    const auto bytes = std::as_bytes(std::span(&address, 1));
    launch.parameters.insert(launch.parameters.end(), bytes.begin(), bytes.end());
    launch.bindings.push_back(
        {&memories.emplace_back(count * element_bytes), 0, count * element_bytes, name, element_bytes});
    return *this;
  }

  template <class T>
  SmallLaunch& input(const std::string& name, const std::vector<T>& values) {
    output(name, values.size(), sizeof(T));
    memories.back().write(0, std::as_bytes(std::span(values)));
    return *this;
  }

  /// The findings include those in the buffers.
  sim::Outcome run(const sim::Program& program) const {
    sim::Outcome outcome = sim::run(program, launch);
    for (const sim::Binding& binding : launch.bindings) {
      for (sim::Finding& finding :
           binding.memory->check_output(0, binding.bytes, binding.name, binding.element_bytes)) {
        outcome.findings.push_back(std::move(finding));
      }
    }
    return outcome;
  }

  template <class T>
  [[nodiscard]] std::vector<T> values(size_t argument) const {
    std::vector<T> result(memories[argument].size() / sizeof(T));
    memories[argument].read(0, std::as_writable_bytes(std::span(result)));
    return result;
  }

  sim::Launch launch;
  std::deque<sim::Memory> memories;
};

/// "race 5 4, bounds 7", with "note" for the kind of a note.
inline std::string kinds_and_lines(const sim::Outcome& outcome) {
  std::string text;
  for (const sim::Finding& finding : outcome.findings) {
    text += (text.empty() ? "" : ", ") + std::string(finding.is_note ? "note" : name_of(finding.kind)) + " " +
            std::to_string(finding.where.line);
    if (finding.other.line != 0) text += " " + std::to_string(finding.other.line);
  }
  return text;
}

}  // namespace twinbench::test
