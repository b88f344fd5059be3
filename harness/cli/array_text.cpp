#include "harness/cli/array_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/convert.hpp"
#include "harness/base/text.hpp"

namespace twinbench {
namespace {

constexpr uint64_t most_shown = 1024;
constexpr uint64_t ellipsis = ~uint64_t{0};

/// All the indices, or the first and last `edge` with a gap between.
std::vector<uint64_t> shown_indices(uint64_t count, uint64_t edge) {
  std::vector<uint64_t> indices;
  for (uint64_t i = 0; i < count; ++i) {
    if (i == edge && count > 2 * edge) {
      indices.push_back(ellipsis);
      i = count - edge;
    }
    indices.push_back(i);
  }
  return indices;
}

std::string element_text(const Array& array, uint64_t index, bool mark_poison) {
  const uint64_t bits = element_bits(array, index);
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
    return row == ellipsis || column == ellipsis ? "..." : element_text(array, row * width + column, mark_poison);
  };
  std::vector<size_t> widths(columns.size());
  for (const uint64_t row : rows) {
    for (size_t i = 0; i < columns.size(); ++i) widths[i] = std::max(widths[i], text_at(row, columns[i]).size());
  }
  std::string text;
  for (const uint64_t row : rows) {
    if (shape.size() > 2 && row != 0 && row != ellipsis && row % shape[shape.size() - 2] == 0) text += '\n';
    text += indent;
    for (size_t i = 0; i < columns.size(); ++i)
      text += fmt::format("{}{:>{}}", i == 0 ? "" : " ", text_at(row, columns[i]), widths[i]);
    text += '\n';
  }
  return text;
}

std::string buffers_text(const std::vector<TracedBuffer>& buffers) {
  std::string text;
  for (const auto& [name, values] : buffers) {
    const bool matrix = values.shape().size() > 1;
    text += fmt::format("  {}:{}{}", name, matrix ? "\n" : " ", lay_out(values, matrix ? "    " : "", true));
  }
  return text;
}

/// "steps 1 to 5: sort/count, scan/tile"
std::string steps_line(const Trace& trace, size_t from, size_t to) {
  if (from == to) return "";
  std::vector<std::string> kernels;
  for (size_t i = from; i < to; ++i) {
    if (std::ranges::count(kernels, trace.steps[i].kernel) == 0) kernels.push_back(trace.steps[i].kernel);
  }
  const std::string steps = to == from + 1 ? fmt::format("step {}", to) : fmt::format("steps {} to {}", from + 1, to);
  return steps + ": " + join(kernels, ", ") + "\n";
}

}  // namespace

std::string format_array_kind(Type type, const Shape& shape) {
  return (shape.empty() ? "" : to_string(shape) + " ") + std::string(name(type));
}

std::string format_array(const Array& array) { return lay_out(array, "", false); }

std::string format_trace(const Trace& trace) {
  std::string text = "at the start\n" + buffers_text(trace.inputs);
  size_t reported = 0;
  for (size_t i = 0; i < trace.steps.size(); ++i) {
    if (trace.steps[i].buffers.empty()) continue;
    text += steps_line(trace, reported, i) + steps_line(trace, i, i + 1) + buffers_text(trace.steps[i].buffers);
    reported = i + 1;
  }
  return text + steps_line(trace, reported, trace.steps.size());
}

}  // namespace twinbench
