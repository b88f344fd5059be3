// `twinbench list`: what exists.
#include <fmt/core.h>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/cli/flags.hpp"
#include "harness/problems/problem.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

std::string other_variant(Route route, const Algorithm& algorithm) {
  const Variant* variant = route_variant(route, algorithm.name);
  return variant != nullptr ? variant->name : "";
}

std::string list_of_algorithms() {
  Table table({{"algorithm"}, {"result"}, {"variants"}, {"fragment"}, {"vendor"}});
  for (const Algorithm& algorithm : algorithms()) {
    table.add({{algorithm.name, Style::bold},
               algorithm.summary,
               join(map_each(algorithm.variants, &Variant::name), " "),
               other_variant(Route::fragment, algorithm),
               other_variant(Route::vendor, algorithm)});
  }
  return table.render() +
         "\nRoutes: cuda, vulkan (compute shaders), fragment (the graphics pipeline), vendor (NVIDIA's libraries), "
         "cpu (the reference).\n`twinbench list ALGORITHM` gives each variant's idea, types and settings.\n";
}

/// The settings that a variant consults for a large task on a roomy GPU.
std::vector<Setting> typical_settings(const Algorithm& algorithm, const Variant& variant) {
  const Problem& problem = find_problem(algorithm.name);
  const Capabilities roomy{.api = Api::cuda, .nvidia = true, .multiprocessors = 128, .limits = Limits::none()};
  Plan plan;  // stays empty if the task depends on data, since there is none here
  error_of([&] { plan = make_plan(algorithm, variant, {problem.default_type, problem.shape_for(1 << 24)}, roomy); });
  return plan.settings;
}

std::string details(const Algorithm& algorithm) {
  Table variants({{"variant"}, {"types"}, {"idea"}});
  Table settings({{"variant"}, {"setting"}, {"values"}});
  for (const Variant& variant : algorithm.variants) {
    const auto types = map_each(variant.types, [](Type type) { return std::string(name(type)); });
    variants.add({variant.name, join(types, " "), variant.idea});
    for (const Setting& setting : typical_settings(algorithm, variant)) {
      const auto values = map_each(setting.candidates, [](uint32_t value) { return std::to_string(value); });
      settings.add({variant.name, setting.name, join(values, " ")});
    }
  }
  const std::string rows = settings.render("  ");
  return fmt::format("{}: {}\n{}{}{}", styled(algorithm.name, Style::bold), algorithm.summary, variants.render("  "),
                     rows.empty() ? "" : "\n", rows);
}

int list(const Arguments& arguments) {
  std::vector<std::string> sections;
  for (const Algorithm* algorithm : read_algorithms(arguments)) sections.push_back(details(*algorithm));
  print(sections.empty() ? list_of_algorithms() : join(sections, "\n"));
  return exit_ok;
}

}  // namespace

Command list_command() {
  return {"list",
          "Show the algorithms, variants and routes",
          {"twinbench list", "twinbench list reduce scan"},
          {"ALGORITHM...", "Show these in detail", 0, Positionals::many, algorithm_names()},
          {},
          list};
}

}  // namespace twinbench
