#include "twinbench/algorithm.hpp"

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "names.hpp"

namespace twinbench {

const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> all{
      add_algorithm(),     reduce_algorithm(),   scan_algorithm(),      transpose_algorithm(), stencil_algorithm(),
      unique_algorithm(),  sort_algorithm(),     histogram_algorithm(), gemv_algorithm(),      gather_algorithm(),
      scatter_algorithm(), convolve_algorithm(), bbox_algorithm(),      neighbors_algorithm(),
  };
  return all;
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
