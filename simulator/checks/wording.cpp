#include "simulator/checks/wording.hpp"

#include <algorithm>

#include <algorithm>
#include <charconv>

#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

std::string position_text(uint64_t index, const std::array<uint32_t, 3>& sizes) {
  if (sizes[1] == 1 && sizes[2] == 1) return std::to_string(index);
  const uint64_t row = index / sizes[0];
  const std::string plane = "(" + std::to_string(index % sizes[0]) + ", " + std::to_string(row % sizes[1]);
  return sizes[2] == 1 ? plane + ")" : plane + ", " + std::to_string(row / sizes[1]) + ")";
}

}  // namespace

SourceLine line_of(const LaunchState& state, uint32_t step) {
  const Instruction& instruction = *state.steps.list[step].instruction;
  const std::vector<std::string>& files = state.program.files;
  return {instruction.file < files.size() ? files[instruction.file] : "", instruction.line};
}

std::string line_name(const SourceLine& line) {
  return line.line == 0 ? "an unknown line" : "line " + std::to_string(line.line);
}

std::string line_name(const LaunchState& state, uint32_t step) {
  const SourceLine line = line_of(state, step);
  const auto name_of = [](const std::string& path) { return path.substr(path.find_last_of('/') + 1); };
  const auto is_other = [&](const std::string& path) { return !path.empty() && name_of(path) != name_of(line.file); };
  if (line.line == 0 || std::ranges::none_of(state.program.files, is_other)) return line_name(line);
  return line_name(line) + " of " + name_of(line.file);
}

std::string thread_name(const LaunchState& state, uint64_t turn, uint32_t thread) {
  return in_language(state, "thread ", "invocation ") + position_text(thread, state.launch.block) +
         in_language(state, " of block ", " of workgroup ") +
         position_text(state.group_in_turn(turn), state.launch.grid);
}

std::string region_name(const Region& region) {
  if (region.address == parameter_address) return region.name;
  constexpr const char* spaces[] = {"global ", "constant ", "shared ", "local "};
  const std::string kind = region.variable == nullptr
                               ? "buffer"
                               : spaces[static_cast<int>(region.space)] +
                                     std::string(region.bytes == region.element_bytes ? "variable" : "array");
  return region.name.empty() ? "a " + kind : "the " + kind + " " + region.name;
}

uint32_t element_size(const Region& region, const Instruction& access) {
  return region.element_bytes != 0 ? region.element_bytes : bytes_of(access.type);
}

std::string element_name(const Region& region, const Instruction& access, int64_t position) {
  if (region.address == parameter_address) return "byte " + std::to_string(position) + " of " + region.name;
  const int64_t size = element_size(region, access);
  const int64_t element = position / size - (position % size < 0 ? 1 : 0);
  if (region.name.empty()) return "element " + std::to_string(element) + " of " + region_name(region);
  if (element == 0 && region.variable != nullptr && region.bytes == static_cast<uint64_t>(size)) return region.name;
  std::string inner;
  int64_t outer = element;
  for (size_t axis = region.variable != nullptr && element >= 0 ? region.variable->extents.size() : 0; axis > 1;
       --axis) {
    const int64_t extent = std::max(region.variable->extents[axis - 1], 1U);
    inner.insert(0, "[" + std::to_string(outer % extent) + "]");
    outer /= extent;
  }
  return region.name + "[" + std::to_string(outer) + "]" + inner;
}

std::string access_verb(const Instruction& access) {
  return access.op == Op::load ? "reads" : access.op == Op::store ? "writes" : "atomically updates";
}

std::string value_text(uint64_t bits, Scalar type) {
  if (is_signed(type)) return std::to_string(sign_extend(bits, bits_of(type)));
  if (!is_float(type)) return std::to_string(bits & low_bits(bits_of(type)));
  std::array<char, 32> text{};
  const double value = decode_float(bits, type);
  char* const end = text.data() + text.size();
  return {text.data(), (type == Scalar::f64 ? std::to_chars(text.data(), end, value)
                                            : std::to_chars(text.data(), end, static_cast<float>(value)))
                           .ptr};
}

}  // namespace twinbench::sim
