#include "harness/port/pair.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace twinbench::port {

std::vector<const StepSpec*> Pair::launching_steps() const {
  std::vector<const StepSpec*> found;
  const std::function<void(const StepSpec&)> visit = [&](const StepSpec& step) {
    if (step.steps.empty()) found.push_back(&step);
    std::ranges::for_each(step.steps, visit);
  };
  std::ranges::for_each(steps, visit);
  return found;
}

size_t Pair::find_buffer(const std::string& wanted, const std::string& place) const {
  const auto found = std::ranges::find(buffers, wanted, &BufferSpec::name);
  if (found != buffers.end()) return size_t(found - buffers.begin());
  Names known;
  for (const BufferSpec& buffer : buffers) known.push_back(buffer.name);
  for (const auto& size : sizes) {
    if (size.first == wanted)
      refuse(place, fmt::format(R"({0} is a size, not a buffer; pass it as {{ u32 = "{0}" }})", wanted));
  }
  refuse(place, unknown("buffer", wanted, known));
}

}  // namespace twinbench::port
