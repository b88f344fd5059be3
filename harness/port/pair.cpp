#include "harness/port/pair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace twinbench::port {

bool Against::adds_up() const {
  const bool sums = !options.contains("op") || options.at("op") == "sum";
  return sums && (algorithm == "reduce" || algorithm == "scan" || algorithm == "gemv" || algorithm == "scatter");
}

void ArgumentSpec::visit(const std::function<void(const ArgumentSpec&)>& f) const {
  f(*this);
  for (const ArgumentSpec& member : members) member.visit(f);
}

void KernelSpec::for_each_argument(const std::function<void(const ArgumentSpec&)>& f) const {
  for (const ArgumentSpec& argument : arguments) argument.visit(f);
  for (size_t i = 0; push && i < push->size(); ++i) f((*push)[i].argument);
}

std::vector<size_t> Pair::fields_of(size_t buffer) const {
  const auto& field = buffers[buffer].field;
  std::vector<size_t> positions(field ? field->fields : 1);
  std::iota(positions.begin(), positions.end(), field ? field->first : buffer);
  return positions;
}

std::vector<const StepSpec*> Pair::launching_steps() const {
  std::vector<const StepSpec*> found;
  const std::function<void(const StepSpec&)> visit = [&](const StepSpec& step) {
    if (step.steps.empty()) found.push_back(&step);
    std::ranges::for_each(step.steps, visit);
  };
  std::ranges::for_each(steps, visit);
  return found;
}

bool Pair::has_all_answers() const {
  return std::ranges::all_of(buffers, [&](const BufferSpec& buffer) {
    const auto answers_it = [&](const Against& against) {
      return std::ranges::count(against.outputs, buffer.name) != 0;
    };
    return !buffer.check || buffer.expect || std::ranges::any_of(references, answers_it);
  });
}

Names Pair::named_files() const {
  Names paths{path};
  for (const StepSpec* step : launching_steps()) {
    for (const auto& side : step->sides) {
      if (side) paths.push_back(side->file);
    }
  }
  for (const BufferSpec& buffer : buffers) {
    for (const auto& source : {buffer.fill, buffer.expect}) {
      if (source && source->kind == DataSource::file) paths.push_back(source->path);
    }
  }
  return paths;
}

size_t Pair::find_buffer(const std::string& wanted, const std::string& place) const {
  const auto found = std::ranges::find_if(buffers, [&](const BufferSpec& buffer) {
    return buffer.name == wanted || (buffer.field && buffer.whole_name() == wanted);
  });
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
