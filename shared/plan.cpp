#include "twinbench/plan.hpp"

#include <algorithm>

namespace twinbench {

std::string Kernel::label() const {
  if (code) return name;
  std::string text = name + "<" + std::string(twinbench::name(type));
  for (const uint32_t constant : constants) text += ", " + std::to_string(constant);
  return text + ">";
}

bool Dispatch::is_counted() const {
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    return buffer != nullptr && buffer->is_counter && buffer->view.bytes != 0;
  });
}

std::string Step::label() const {
  const auto* dispatch = std::get_if<Dispatch>(&work);
  return dispatch != nullptr ? dispatch->kernel.label() : std::get<Native>(work).name;
}

Plan Plan::only(Stage stage) const {
  Plan part = *this;
  std::erase_if(part.steps, [stage](const Step& step) { return step.stage != stage; });
  return part;
}

uint64_t Plan::kept_bytes() const {
  uint64_t end = 0;
  const auto reach = [&](const View& view) {
    if (view.slot == View::kept) end = std::max(end, view.offset + view.bytes);
  };
  for (const Step& step : steps) {
    reach(step.gate);
    if (const auto* native = std::get_if<Native>(&step.work)) {
      std::ranges::for_each(native->views, reach);
      continue;
    }
    for (const Argument& argument : std::get<Dispatch>(step.work).arguments) {
      if (const auto* buffer = std::get_if<BufferArgument>(&argument)) reach(buffer->view);
    }
  }
  return end;
}

Plan Plan::for_count(uint64_t count) const {
  Plan part = *this;
  std::erase_if(part.steps, [count](const Step& step) { return step.only_for && !step.only_for->holds(count); });
  for (Step& step : part.steps) step.only_for.reset();
  return part;
}

}  // namespace twinbench
