#include "harness/measure/request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/lists.hpp"

namespace twinbench {

void Invocation::record(MachineInfo& machine) const {
  machine.command = command;
  machine.limits = limits;
  machine.settings = settings;
}

void CaseRequest::validate(const std::vector<const Algorithm*>& among) const {
  require_options_apply(options, among);
  for (const std::string& wanted : variants) {
    const auto has_it = [&](const Algorithm* algorithm) { return !select_variants(*algorithm, {wanted}, "").empty(); };
    if (std::ranges::none_of(among, has_it)) (void)among.at(0)->variant(wanted);  // throws, and lists the variants
  }
  for (const Algorithm* algorithm : among) apply_options(options, *algorithm);
}

std::vector<Task> CaseRequest::unsized_tasks(const Algorithm& algorithm) const {
  std::vector<Task> tasks;
  for (const Type type : or_else(types, {find_problem(algorithm.name).default_type})) {
    for (Task& task : apply_options(options, algorithm, {type})) tasks.push_back(std::move(task));
  }
  return tasks;
}

void WorkReport::keep_outcome(const Machine& machine, const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    stopped_by = std::current_exception();
  }
  validation_messages = machine.validation_messages();
}

std::vector<const Variant*> select_variants(const Algorithm& algorithm, const std::vector<std::string>& names,
                                            const std::string& fallback) {
  std::vector<const Variant*> chosen;
  for (const Variant& variant : algorithm.variants) {
    const auto selects = [&](const std::string& wanted) { return wanted == "all" || wanted == variant.name; };
    if (names.empty() ? selects(fallback) : std::ranges::any_of(names, selects)) chosen.push_back(&variant);
  }
  if (names.empty() && chosen.empty()) chosen = {&algorithm.variants.at(algorithm.variants.size() - 1)};
  return chosen;
}

Subject subject_of(const Algorithm& algorithm, const Task& task, std::string_view input) {
  return {algorithm.name, std::string(name(task.type)), task.shape, std::string(input),
          describe_options(algorithm, task)};
}

Result blank_row(const Contender& contender, Subject subject) {
  return {.subject = std::move(subject),
          .variant = contender.variant->name,
          .route = std::string(name(contender.route)),
          .library = contender.route == Route::vendor ? contender.variant->name : ""};
}

std::string format_settings(const Tuning& settings) {
  std::string text;
  for (const auto& [setting, value] : settings) text += fmt::format("{}{}={}", text.empty() ? "" : ",", setting, value);
  return text;
}

std::optional<std::string> unused_setting(const Tuning& settings, const Results& results) {
  for (const auto& setting : settings) {
    const auto consulted = [&](const Result& row) { return row.settings.contains(setting.first); };
    if (std::ranges::none_of(results.results, consulted)) return setting.first;
  }
  return std::nullopt;
}

}  // namespace twinbench
