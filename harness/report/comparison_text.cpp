#include "harness/report/comparison_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/problems/comparison.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr std::string_view margin = "  ";

bool is_twin(const Result& row) { return row.route == "cuda" || row.route == "vulkan"; }

/// Three or four significant digits.
std::string figure(double value) {
  return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : value >= 2 ? 2 : 3);
}

std::string time_or_nothing(double microseconds) { return microseconds > 0 ? format_time(microseconds) : ""; }

std::string rate(const Result* row) { return row != nullptr && row->timing ? figure(row->gbps()) : ""; }

std::string over_copy(const Result* row) {
  return row != nullptr && row->timing && row->copy_us > 0 ? figure(row->timing->median_us / row->copy_us) : "";
}

Style style_of(const Ratio& ratio) {
  const Speed speed = ratio.verdict();
  return speed == Speed::faster ? Style::good : speed == Speed::slower ? Style::warning : Style::plain;
}

std::string interval(const Ratio& ratio) {
  return std::isfinite(ratio.high) ? fmt::format("[{}, {}]", figure(ratio.low), figure(ratio.high)) : "";
}

/// The rows of one subject.
struct Group {
  const Results& results;
  const Subject& subject;

  [[nodiscard]] const Result* row(std::string_view route, std::string_view variant = {}) const {
    const auto found = std::ranges::find_if(results.results, [&](const Result& other) {
      return other.route == route && (variant.empty() || other.variant == variant) && other.subject == subject;
    });
    return found != results.results.end() ? &*found : nullptr;
  }

  /// A ratio that is not clearly other than 1 is marked with a tilde.
  [[nodiscard]] Cell ratio(std::string_view variant, std::string_view over, std::string_view under) const {
    const auto found = std::ranges::find_if(results.ratios, [&](const RatioResult& other) {
      return other.numerator == over && other.denominator == under && other.variant == variant &&
             other.subject == subject;
    });
    if (found == results.ratios.end()) return {};
    return {(found->ratio.verdict() == Speed::unclear ? "~" : "") + figure(found->ratio.value), style_of(found->ratio)};
  }

  [[nodiscard]] std::string agreement(std::string_view variant) const {
    const auto found = std::ranges::find_if(
        results.twins, [&](const TwinResult& twin) { return twin.variant == variant && twin.subject == subject; });
    if (found == results.twins.end()) return "";
    return Difference{found->identical ? 0U : 1U, found->max_ulps}.summary();
  }

  /// Those of the twins; or, if only other routes ran, theirs.
  [[nodiscard]] std::vector<std::string> variants() const {
    const bool has_twins = row("cuda") != nullptr || row("vulkan") != nullptr;
    std::vector<std::string> names;
    for (const Result& other : results.results) {
      if (other.subject != subject || (has_twins && !is_twin(other))) continue;
      if (std::ranges::count(names, other.variant) == 0) names.push_back(other.variant);
    }
    return names;
  }
};

Cell remarks(const Result& row) {
  if (!row.timing) return {row.reason, time_cell(&row).style};
  std::vector<std::string> parts = row.timing->flags;
  if (row.pack_us > 0) {
    parts.push_back(fmt::format("plus pack {}, unpack {}", format_time(row.pack_us), format_time(row.unpack_us)));
  }
  for (const std::string& note : row.notes) {
    if (note != fragment_warning) parts.push_back(note);  // the legend has that, once
  }
  return {join(parts, "; "), Style::dim};
}

std::string route_table(const std::vector<Result>& rows, const MachineInfo& machine) {
  Table table({{"route"},
               {"variant"},
               {"time", true},
               {"±", true},
               {"GB/s", true},
               {"of copy", true},
               {"× copy", true},
               {"passes", true},
               {"scratch", true},
               {""}});
  for (const Result& row : rows) {
    const bool on_device = row.timing && row.route != "cpu";
    const double spread = on_device ? uncertainty(*row.timing) : NAN;
    table.add({row.route,
               row.route == "cpu"    ? "reference"
               : row.library.empty() ? row.variant
                                     : row.library,
               time_cell(&row), std::isfinite(spread) ? fmt::format("{:.1f}%", 100 * spread) : "", rate(&row),
               on_device && machine.copy_gbps > 0 ? fmt::format("{:.0f}%", 100 * row.gbps() / machine.copy_gbps) : "",
               over_copy(&row), on_device && row.library.empty() ? std::to_string(row.passes) : "",
               on_device ? format_bytes(row.scratch_bytes) : "", remarks(row)});
  }
  return table.render(margin);
}

/// Whether the two APIs' times for an empty kernel lie so far apart that they alone could explain a clear difference.
bool floors_explain(const Group& group, const RatioResult& row, const MachineInfo& machine) {
  const bool crosses_apis = (row.numerator == "vulkan" || row.numerator == "fragment") &&
                            (row.denominator == "cuda" || row.denominator == "vendor");
  const Result* over = group.row(row.numerator, row.variant);
  if (!crosses_apis || machine.apis.size() != 2 || over == nullptr || !over->timing) return false;
  const double gap_us = over->timing->median_us * (1 - 1 / row.ratio.value);
  const double floor_gap_us = machine.apis[1].floor_us - machine.apis[0].floor_us;
  return row.ratio.verdict() != Speed::unclear && gap_us * floor_gap_us > 0 &&
         std::abs(gap_us) <= std::abs(floor_gap_us);
}

std::string ratio_table(const Group& group, const MachineInfo& machine, bool name_variants) {
  Table table({{""}, {""}, {"", true}, {""}, {""}, {""}});
  for (const RatioResult& row : group.results.ratios) {
    const bool control = row.numerator == row.denominator;
    const bool twins = row.numerator == "vulkan" && row.denominator == "cuda";
    if (name_variants && !control && !twins && row.variant != group.variants().back() && row.numerator != "fragment") {
      continue;  // the ladder has the lower rungs' ratios to the vendor
    }
    table.add({fmt::format("{} / {}", row.numerator, control ? "itself" : row.denominator),
               name_variants ? row.variant : "",
               {figure(row.ratio.value), Style::bold},
               interval(row.ratio),
               {fmt::format("{}{}", name(row.ratio.verdict()),
                            floors_explain(group, row, machine) ? ", by less than the floors differ" : ""),
                style_of(row.ratio)},
               {twins ? "outputs " + group.agreement(row.variant) : "", Style::dim}});
  }
  return table.render(margin);
}

std::string ladder_table(const Group& group) {
  Table table({{"rung"},
               {"cuda", true},
               {"gain", true},
               {"× vendor", true},
               {"vulkan", true},
               {"gain", true},
               {"× vendor", true},
               {"idea"}});
  std::map<std::string, const Timing*> below;  // for each API, the last rung that has a time
  for (const std::string& variant : group.variants()) {
    std::vector<Cell> cells{{variant, Style::bold}};
    std::string idea;
    for (const char* route : {"cuda", "vulkan"}) {
      const Result* row = group.row(route, variant);
      Cell gain;
      if (row != nullptr) idea = row->idea;
      if (row != nullptr && row->timing) {
        if (const Timing* before = std::exchange(below[route], &*row->timing)) {
          const Ratio ratio = ratio_of(*row->timing, *before);
          gain = {fmt::format("{}{:.2f}×", ratio.verdict() == Speed::unclear ? "~" : "", 1 / ratio.value),
                  style_of(ratio)};
        }
      }
      cells.insert(cells.end(), {time_cell(row), gain, group.ratio(variant, route, "vendor")});
    }
    cells.emplace_back(idea);
    table.add(std::move(cells));
  }
  return table.render(margin);
}

std::string breakdown_tables(const std::vector<Result>& rows) {
  Table stages({{"wall times"},
                {"start-up", true},
                {"compile", true},
                {"upload", true},
                {"launch to finish", true},
                {"download", true}});
  Table kernels({{""}, {"pass"}, {"time", true}, {"registers", true}, {"shared", true}, {"local", true}});
  for (const Result& row : rows) {
    if (!row.breakdown) continue;
    const Breakdown& parts = *row.breakdown;
    std::string who = row.route + " " + (row.library.empty() ? row.variant : row.library);
    stages.add({who, format_time(parts.startup_us), format_time(parts.compile_us), format_time(parts.upload_us),
                format_time(parts.wall_us), format_time(parts.download_us)});
    std::vector<PassTime> passes = parts.passes;
    if (passes.empty()) {
      for (const KernelResources& kernel : parts.kernels) passes.push_back({kernel.kernel});
    }
    for (const PassTime& pass : passes) {
      const auto found = std::ranges::find(parts.kernels, pass.name, &KernelResources::kernel);
      const KernelResources used = found != parts.kernels.end() ? *found : KernelResources{};
      kernels.add({std::exchange(who, ""), pass.name, time_or_nothing(pass.median_us),
                   used.registers ? std::to_string(*used.registers) : "",
                   used.shared_bytes ? format_bytes(*used.shared_bytes) : "",
                   used.local_bytes ? format_bytes(*used.local_bytes) : ""});
    }
  }
  const std::string text = stages.render(margin);
  return text.empty() ? "" : "\n" + text + "\n" + kernels.render(margin);
}

}  // namespace

std::string render_machine(const MachineInfo& machine) {
  if (machine.apis.empty()) return styled(machine.cpu, Style::bold) + "\n";
  Table table({{""}, {""}, {""}, {""}});
  for (const ApiInfo& api : machine.apis) {
    table.add({api.api + " " + api.version, api.driver,
               api.floor_us > 0 ? "empty kernel " + format_time(api.floor_us) : "",
               api.copy_gbps > 0 ? "copy " + figure(api.copy_gbps) + " GB/s" : ""});
  }
  const char* cache = machine.software_device ? "SOFTWARE timings" : machine.hot ? "L2 warm" : "L2 flushed";
  return fmt::format("{}: median device times, {}{}\n{}", styled(machine.gpu, Style::bold), cache,
                     machine.tuning.empty() ? "" : ", settings from " + machine.tuning, table.render(margin));
}

std::string render_case(const Results& results, const MachineInfo& machine) {
  if (results.results.empty()) return "";
  const Group group{results, results.results.front().subject};
  const bool ladder = is_twin(results.results.front()) && group.variants().size() > 1;
  return "\n" + styled(group.subject.label(), Style::bold) + "\n" + (ladder ? ladder_table(group) + "\n" : "") +
         route_table(results.results, machine) + ratio_table(group, machine, ladder) +
         breakdown_tables(results.results);
}

std::string render_summary(const Results& results) {
  Table table({{"case"},
               {"variant"},
               {"cuda", true},
               {"vulkan", true},
               {"fragment", true},
               {"vendor", true},
               {"cpu", true},
               {"vulkan/cuda", true},
               {"cuda/vendor", true},
               {"vulkan/vendor", true},
               {"cuda/copy", true},
               {"vulkan/copy", true}});
  std::vector<const Subject*> seen;
  for (const Result& first : results.results) {
    if (std::ranges::any_of(seen, [&](const Subject* subject) { return *subject == first.subject; })) continue;
    seen.push_back(&first.subject);
    const Group group{results, first.subject};
    const std::vector<std::string> variants = group.variants();
    for (const std::string& variant : variants) {
      const auto other = [&](const char* route) {
        return time_cell(variant == variants.back() ? group.row(route) : nullptr);
      };
      const Result* cuda = group.row("cuda", variant);
      const Result* vulkan = group.row("vulkan", variant);
      table.add({first.subject.label(), variant, time_cell(cuda), time_cell(vulkan), other("fragment"), other("vendor"),
                 other("cpu"), group.ratio(variant, "vulkan", "cuda"), group.ratio(variant, "cuda", "vendor"),
                 group.ratio(variant, "vulkan", "vendor"), over_copy(cuda), over_copy(vulkan)});
    }
  }
  return "\n" + table.render();
}

std::string render_legend(const Results& results) {
  const auto any = [&](auto test) { return std::ranges::any_of(results.results, test); };
  if (!any([](const Result& row) { return row.timing && row.route != "cpu"; })) return "";
  std::string text =
      "Ratios are of times. A difference is clear if its whole 95% interval is over 0.5% from 1; ~ marks the rest.\n"
      "\"of copy\" is the share of the copy bandwidth, and \"× copy\" the time over that of copying as many bytes.\n";
  const std::array<std::pair<std::string, const char*>, 3> flags{{
      {"noisy", "the median is uncertain by more than 2%; a longer --max-time may steady it"},
      {"drift", "the times shifted during the run, as they do when a clock changes"},
      {"near-floor", "less than twice an empty kernel, so mostly the cost of a launch"},
  }};
  for (const auto& flag : flags) {
    if (any([&](const Result& row) { return row.timing && std::ranges::count(row.timing->flags, flag.first) != 0; })) {
      text += fmt::format("{}: {}.\n", flag.first, flag.second);
    }
  }
  if (any([](const Result& row) { return row.timing && row.route == "fragment"; })) {
    text += fmt::format("fragment: {}.\n", fragment_warning);
  }
  return "\n" + styled(text, Style::dim);
}

}  // namespace twinbench
