#include "harness/results/results.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace twinbench {

std::string_view name(Status status) { return std::array{"pass", "fail", "unsupported", "error"}.at(size_t(status)); }

std::string Subject::label() const {
  return fmt::format("{} {} {}{}", algorithm, type, format_shape(shape), particulars());
}

std::string Subject::particulars() const {
  static const Options usual{{"op", "sum"}, {"boundary", "clamp"}, {"steps", "1"}, {"index-type", "u32"}};
  std::string text;
  for (const auto& [option, value] : options) {
    if (usual.contains(option) && usual.at(option) == value) continue;
    text += value == "true" ? ", " + option : fmt::format(", {} {}", option, value);
  }
  return input.empty() || input == "uniform" ? text : fmt::format("{}, {} input", text, input);
}

double Result::gbps() const { return timing && timing->median_us > 0 ? double(bytes) / timing->median_us / 1000 : 0; }

bool Results::ran_anything() const {
  const bool reference_only = std::ranges::all_of(results, [](const Result& row) { return row.route == "cpu"; });
  return std::ranges::any_of(results, [&](const Result& row) {
    return (row.status == Status::pass || row.status == Status::fail) && (reference_only || row.route != "cpu");
  });
}

std::string TwinResult::summary() const {
  return identical                ? "bit-identical"
         : max_ulps == UINT64_MAX ? "not comparable"
                                  : fmt::format("within {} ULP", max_ulps);
}

Clocks Clocks::joined(const std::optional<Clocks>& other) const {
  const Clocks more = other.value_or(*this);
  return {std::min(core_min_mhz, more.core_min_mhz), std::max(core_max_mhz, more.core_max_mhz),
          std::min(memory_min_mhz, more.memory_min_mhz), std::max(memory_max_mhz, more.memory_max_mhz)};
}

double MachineInfo::floor_us(std::string_view route) const {
  const auto api = std::ranges::find(apis,
                                     route == "vendor"     ? "cuda"
                                     : route == "fragment" ? "vulkan"
                                                           : route,
                                     &ApiInfo::api);
  return api != apis.end() ? api->floor_us : 0;
}

std::string Finding::headline() const { return kind + " at " + file + (line != 0 ? ":" + std::to_string(line) : ""); }

void Finding::add_to(std::vector<Finding>& findings) const {
  const auto place = [](const Finding& one) {
    return std::tuple(one.kind, one.route, one.file, one.line, one.other_line);
  };
  if (std::ranges::count(findings, place(*this), place) == 0) findings.push_back(*this);
}

}  // namespace twinbench
