#include "harness/compare/resume.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/lists.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

const Result* find_row(const Results& results, const Subject& subject, const std::string& route,
                       const std::string& variant) {
  const auto found = std::ranges::find_if(results.results, [&](const Result& row) {
    return row.route == route && row.variant == variant && row.subject == subject;
  });
  return found != results.results.end() ? &*found : nullptr;
}

bool has_control(const Results& results, const Result& row) {
  return std::ranges::any_of(results.ratios, [&](const RatioResult& ratio) {
    return ratio.numerator == row.route && ratio.denominator == row.route && ratio.variant == row.variant &&
           ratio.subject == row.subject;
  });
}

std::vector<std::pair<std::string_view, std::string>> conditions(const MachineInfo& machine) {
  return {{"GPU", machine.gpu + " " + machine.uuid},
          {"drivers", join(map_each(machine.apis, &ApiInfo::driver), ", ")},
          {"commit", machine.commit},
          {"--seed", std::to_string(machine.seed)},
          {"--hot", machine.hot ? "on" : "off"},
          {"--max-time", fmt::format("{}", machine.max_seconds)},
          {"--precision", fmt::format("{:g}", 100 * machine.precision)},
          {"--set", machine.settings},
          {"--limit", machine.limits}};
}

}  // namespace

bool same_conditions(const MachineInfo& earlier, const MachineInfo& now) {
  return conditions(earlier) == conditions(now);
}

void require_same_conditions(const MachineInfo& earlier, const MachineInfo& now, const std::string& path) {
  const auto before = conditions(earlier);
  const auto after = conditions(now);
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].second == after[i].second) continue;
    throw Error(Failure::usage, fmt::format("cannot resume {}: it has {} '{}', and this run has '{}'", path,
                                            before[i].first, before[i].second, after[i].second));
  }
}

std::vector<CompareCase> unfinished(std::vector<CompareCase> cases, const Results& earlier,
                                    const MeasureOptions& options, bool with_cpu) {
  std::erase_if(cases, [&](const CompareCase& one) {
    bool any_ran = one.contenders.empty();
    for (const Contender& contender : one.contenders) {
      const Result wanted = one.blank_row(contender);
      const Result* row = find_row(earlier, one.subject, wanted.route, wanted.variant);
      if (row == nullptr || row->status == Status::error) return false;
      if (row->status != Status::pass) continue;
      if ((options.breakdown && !row->breakdown) || (options.control && !has_control(earlier, *row))) return false;
      any_ran = true;
    }
    return !with_cpu || !any_ran || find_row(earlier, one.subject, "cpu", one.variant) != nullptr;
  });
  std::stable_partition(cases.begin(), cases.end(), [&](const CompareCase& one) {
    return std::ranges::none_of(
        earlier.results, [&](const Result& row) { return row.status == Status::error && row.subject == one.subject; });
  });
  return cases;
}

void merge(Results& all, const Results& rows) {
  const auto redone = [&](const auto& old, const std::string& route) {
    return find_row(rows, old.subject, route, old.variant) != nullptr;
  };
  std::erase_if(all.results, [&](const Result& old) { return redone(old, old.route); });
  std::erase_if(all.ratios,
                [&](const RatioResult& old) { return redone(old, old.numerator) || redone(old, old.denominator); });
  std::erase_if(all.twins, [&](const TwinResult& old) { return redone(old, "cuda") || redone(old, "vulkan"); });
  all.results.insert(all.results.end(), rows.results.begin(), rows.results.end());
  all.ratios.insert(all.ratios.end(), rows.ratios.begin(), rows.ratios.end());
  all.twins.insert(all.twins.end(), rows.twins.begin(), rows.twins.end());
}

}  // namespace twinbench
