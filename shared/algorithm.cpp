#include "twinbench/algorithm.hpp"

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "names.hpp"
#include "placement.hpp"

namespace twinbench {

const std::vector<Algorithm>& algorithms() {
  const auto in_group = [](Algorithm algorithm, Group group) {
    algorithm.group = group;
    return algorithm;
  };
#define TWINBENCH_ENTRY(name, group) in_group(name##_algorithm(), Group::group),
  static const std::vector<Algorithm> all{TWINBENCH_ALGORITHMS(TWINBENCH_ENTRY)};
#undef TWINBENCH_ENTRY
  return all;
}

std::vector<const Algorithm*> algorithms_in(std::initializer_list<Group> groups) {
  std::vector<const Algorithm*> found;
  for (const Algorithm& algorithm : algorithms()) {
    if (std::ranges::count(groups, algorithm.group) != 0) found.push_back(&algorithm);
  }
  return found;
}

const Algorithm& find_algorithm(std::string_view wanted) {
  return find_named(algorithms(), wanted, "algorithm", [](const Algorithm& algorithm) { return algorithm.name; });
}

const Variant& Algorithm::variant(std::string_view wanted) const {
  return find_named(variants, wanted, name + " variant", [](const Variant& row) { return row.name; });
}

Task Algorithm::with_count_on_host(const Task& task) const {
  const std::vector<Operand> all = operands(task);
  const auto counted = std::ranges::find(all, true, &Operand::counted);
  const uint64_t count = std::min(task[option::count], element_count(counted->shape));
  Task cut = task;
  cut.options.erase(option::count.name);
  if (has(option::length))
    cut.set(option::length, all[0].counted ? task.given(option::length).value_or(task.shape[0]) : count);
  if (all[0].counted) cut.shape = {count};
  return cut;
}

bool Algorithm::has(const OptionInfo& option) const { return std::ranges::count(options, &option) != 0; }

const OptionInfo* Variant::lacking(const Task& task, std::span<const OptionInfo* const> options) const {
  for (const OptionInfo* option : options) {
    const auto given = task.options.find(option->name);
    if (complete || option->taught || given == task.options.end()) continue;
    if (!option->has_default || given->second != option->fallback) return option;
  }
  return nullptr;
}

Plan make_plan(const Algorithm& algorithm, const Variant& variant, const Task& task, const Capabilities& device,
               const Tuning& tuning, std::vector<View> placed) {
  const std::vector<Operand> operands = algorithm.operands(task);
  while (placed.size() < operands.size())
    placed.push_back({uint32_t(placed.size()), 0, operands[placed.size()].bytes()});
  const auto refuse = [&](const std::string& why) {
    throw Error(Failure::unsupported, algorithm.name + " " + variant.name + " " + why);
  };
  if (std::find(variant.types.begin(), variant.types.end(), task.type) == variant.types.end()) {
    std::string types;
    for (const Type type : variant.types) types.append(types.empty() ? "" : ", ").append(name(type));
    refuse("takes " + types + ", not " + std::string(name(task.type)));
  }
  if (const OptionInfo* option = variant.lacking(task, algorithm.options))
    refuse("has no --" + std::string(option->name));
  if (const std::string why = variant.obstacle != nullptr ? variant.obstacle(device) : ""; !why.empty()) refuse(why);
  require_compute_type(task[option::value_type]);
  require_compute_type(task[option::index_type]);
  PlanBuilder builder(device, tuning);
  plan_placed(builder, variant.plan, task, operands, std::move(placed));
  Plan plan = builder.finish();
  plan.title = algorithm.name;
  return plan;
}

}  // namespace twinbench
