#include "twinbench/algorithm.hpp"

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "names.hpp"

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

bool Algorithm::has(const OptionInfo& option) const { return std::ranges::count(options, &option) != 0; }

Plan make_plan(const Algorithm& algorithm, const Variant& variant, const Task& task, const Capabilities& device,
               const Tuning& tuning) {
  std::vector<View> views;
  for (const Operand& operand : algorithm.operands(task)) views.push_back({uint32_t(views.size()), 0, operand.bytes()});
  if (std::find(variant.types.begin(), variant.types.end(), task.type) == variant.types.end()) {
    std::string types;
    for (const Type type : variant.types) types.append(types.empty() ? "" : ", ").append(name(type));
    throw Error(Failure::unsupported,
                algorithm.name + " " + variant.name + " takes " + types + ", not " + std::string(name(task.type)));
  }
  require_compute_type(task[option::value_type]);
  require_compute_type(task[option::index_type]);
  PlanBuilder builder(device, tuning);
  variant.plan(builder, task, views);
  return builder.finish();
}

}  // namespace twinbench
