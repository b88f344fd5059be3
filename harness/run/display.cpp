#include "harness/run/display.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

constexpr uint64_t most_shown = 1024;
constexpr uint64_t most_traced_steps = 500;
constexpr uint64_t gap = ~uint64_t{0};

/// All the indices, or the first and last `edge` with a gap between.
std::vector<uint64_t> shown_indices(uint64_t count, uint64_t edge) {
  std::vector<uint64_t> indices;
  for (uint64_t i = 0; i < count; ++i) {
    if (i == edge && count > 2 * edge) {
      indices.push_back(gap);
      i = count - edge;
    }
    indices.push_back(i);
  }
  return indices;
}

std::string cell(const Array& array, uint64_t index, bool mark_poison) {
  uint64_t bits = 0;
  std::memcpy(&bits, &array.bytes()[index * size_of(array.type())], size_of(array.type()));
  const uint64_t poison = poison_word * (size_of(array.type()) == 8 ? 0x100000001U : 1U);
  return mark_poison && bits == poison ? "_" : format_element(array.type(), bits);
}

std::string lay_out(const Array& array, const std::string& indent, bool mark_poison) {
  if (array.size() == 0) return indent + "(empty)\n";
  const Shape& shape = array.shape();
  const uint64_t width = shape.empty() ? 1 : shape.back();
  const uint64_t height = array.size() / width;
  const uint64_t edge = array.size() <= most_shown ? most_shown : height == 1 ? 8 : 3;
  const std::vector<uint64_t> rows = shown_indices(height, edge);
  const std::vector<uint64_t> columns = shown_indices(width, edge);

  const auto text_at = [&](uint64_t row, uint64_t column) {
    return row == gap || column == gap ? "..." : cell(array, row * width + column, mark_poison);
  };
  std::vector<size_t> widths(columns.size());
  for (const uint64_t row : rows) {
    for (size_t i = 0; i < columns.size(); ++i) widths[i] = std::max(widths[i], text_at(row, columns[i]).size());
  }
  std::string text;
  for (const uint64_t row : rows) {
    if (shape.size() > 2 && row != 0 && row != gap && row % shape[shape.size() - 2] == 0) text += '\n';
    text += indent;
    for (size_t i = 0; i < columns.size(); ++i)
      text += fmt::format("{}{:>{}}", i == 0 ? "" : " ", text_at(row, columns[i]), widths[i]);
    text += '\n';
  }
  return text;
}

std::string exhibit(const std::string& name, const Array& array) {
  if (array.shape().size() > 1) return fmt::format("  {}:\n{}", name, lay_out(array, "    ", true));
  return fmt::format("  {}: {}", name, lay_out(array, "", true));
}

Array download(const Workspace& workspace, const Exhibit& shown, const std::vector<Operand>& operands) {
  Array array(shown.type, {shown.view.bytes / size_of(shown.type)});
  if (array.size() != 0) workspace.device().download(array.bytes().data(), workspace.memory().resolve(shown.view));
  if (shown.view.slot < operands.size() && operands[shown.view.slot].bytes() == shown.view.bytes) {
    array.reshape(operands[shown.view.slot].shape);
  }
  return array;
}

/// "steps 1 to 5: sort/count, scan/tile" for steps with nothing to show.
std::string quiet_steps(const Plan& plan, size_t from, size_t to) {
  if (from == to) return "";
  std::vector<std::string> names;
  std::string list;
  for (size_t i = from; i < to; ++i) {
    const std::string label = plan.steps[i].label();
    const std::string kernel = label.substr(0, label.find('<'));
    if (std::ranges::count(names, kernel) != 0) continue;
    list += (names.empty() ? "" : ", ") + kernel;
    names.push_back(kernel);
  }
  return to == from + 1 ? fmt::format("step {}: {}\n", to, list)
                        : fmt::format("steps {} to {}: {}\n", from + 1, to, list);
}

}  // namespace

std::string describe(const Array& array) {
  return (array.shape().empty() ? "" : to_string(array.shape()) + " ") + std::string(name(array.type()));
}

std::string display(const Array& array, const std::string& indent) { return lay_out(array, indent, false); }

std::string trace(const Trial& trial, Device& device, const Plan& plan) {
  const std::vector<Operand>& operands = trial.operands();
  const Arrays& inputs = trial.inputs();
  if (inputs[0].size() > most_shown || plan.steps.size() > most_traced_steps) {
    throw Error(Failure::usage, fmt::format("--trace follows up to {} values through up to {} steps, not {} through {}",
                                            most_shown, most_traced_steps, inputs[0].size(), plan.steps.size()));
  }
  std::string text = "at the start\n";
  for (size_t i = 0; i < inputs.size(); ++i) text += exhibit(operands[i].name, inputs[i]);

  Workspace workspace(device, operands, plan.scratch_bytes);
  workspace.upload(inputs);
  Arrays before = workspace.download();
  Plan prefix{{}, plan.scratch_bytes};
  size_t reported = 0;
  for (const Step& step : plan.steps) {
    prefix.steps.push_back(step);
    workspace.poison();
    device.prepare(prefix, workspace.memory())->run();

    std::string shown;
    for (const Exhibit& item : step.exhibits) shown += exhibit(item.name, download(workspace, item, operands));
    Arrays after = workspace.download();
    for (size_t i = 0; i < after.size() && step.exhibits.empty(); ++i) {
      if (!difference(before[i], after[i]).identical()) shown += exhibit(operands[inputs.size() + i].name, after[i]);
    }
    before = std::move(after);
    if (shown.empty()) continue;
    const size_t number = prefix.steps.size();
    text += quiet_steps(plan, reported, number - 1) + quiet_steps(plan, number - 1, number) + shown;
    reported = number;
  }
  return text + quiet_steps(plan, reported, plan.steps.size());
}

}  // namespace twinbench
