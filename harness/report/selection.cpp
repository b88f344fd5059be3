#include "harness/report/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/base/numbers.hpp"
#include "twinbench/error.hpp"

namespace twinbench::report {
namespace {

const std::vector<std::string> fixed_keys{"gpu", "algorithm", "type", "size", "input", "variant", "route"};

struct Condition {
  std::string key;
  std::string relation;
  std::vector<std::string> values;

  [[nodiscard]] bool holds(const MachineInfo& machine, const Subject& subject, const std::string& variant,
                           const std::string& route) const {
    if (relation == ">=") return element_count(subject.shape) >= parse_count(values[0]);
    if (relation == "<=") return element_count(subject.shape) <= parse_count(values[0]);
    // A library stands beside every variant, so an empty variant or route meets any condition.
    if ((key == "variant" && variant.empty()) || (key == "route" && route.empty())) return true;
    const auto matches = [&](const std::string& value) {
      if (key == "gpu") return lower_case(machine.gpu).find(lower_case(value)) != std::string::npos;
      if (key != "size")
        return value == (key == "variant" ? variant : key == "route" ? route : value_of_key(subject, key));
      const Shape wanted = parse_shape(value);
      return wanted == subject.shape || wanted == Shape{element_count(subject.shape)};
    };
    return std::ranges::any_of(values, matches) == (relation == "=");
  }
};

std::vector<Condition> parse_conditions(const std::vector<std::string>& words) {
  std::vector<Condition> conditions;
  for (const std::string& word : words) {
    const size_t start = word.find_first_of("=!<>");
    if (start == std::string::npos && !conditions.empty() && conditions.back().relation.find_first_of("<>") != 0) {
      conditions.back().values.push_back(word);
      continue;
    }
    const size_t end = std::min(word.find_first_not_of("=!<>", start), word.size());
    const std::string relation = start == std::string::npos ? "" : word.substr(start, end - start);
    const bool orders = (relation == ">=" || relation == "<=") && word.starts_with("size" + relation);
    if (!orders && relation != "=" && relation != "!=") {
      throw Error(Failure::usage,
                  "--where takes KEY=VALUE, KEY!=VALUE, size>=COUNT or size<=COUNT, not '" + word + "'");
    }
    conditions.push_back({word.substr(0, start), relation, {word.substr(end)}});
  }
  return conditions;
}

}  // namespace

void require_key(const std::string& key, std::span<const Results> runs) {
  std::set<std::string> options;
  for (const Results& run : runs) {
    for (const Result& row : run.results) {
      for (const auto& option : row.subject.options) options.insert(option.first);
    }
  }
  if (std::ranges::count(fixed_keys, key) != 0 || options.contains(key)) return;
  std::vector<std::string> keys = fixed_keys;
  keys.insert(keys.end(), options.begin(), options.end());
  throw Error(Failure::usage, fmt::format("these results have no key '{}'; they have {}", key, join(keys, ", ")));
}

std::string value_of_key(const Subject& subject, const std::string& key) {
  if (key == "algorithm") return subject.algorithm;
  if (key == "type") return subject.type;
  if (key == "size") return to_string(subject.shape);
  if (key == "input") return subject.input;
  return subject.options.contains(key) ? subject.options.at(key) : "";
}

std::vector<Results> select_rows(std::vector<Results> runs, const std::vector<std::string>& words) {
  if (words.empty()) return runs;
  const std::vector<Condition> conditions = parse_conditions(words);
  for (const Condition& condition : conditions) require_key(condition.key, runs);
  for (Results& run : runs) {
    const auto fails = [&](const Subject& subject, const std::string& variant, const std::string& route) {
      return !std::ranges::all_of(
          conditions, [&](const Condition& each) { return each.holds(run.machine, subject, variant, route); });
    };
    std::set<Subject> has_variant;
    for (const Result& row : run.results) {
      if (!fails(row.subject, row.variant, "")) has_variant.insert(row.subject);
    }
    std::erase_if(run.results, [&](const Result& row) {
      return !has_variant.contains(row.subject) || fails(row.subject, row.is_twin() ? row.variant : "", row.route);
    });
    std::erase_if(run.ratios, [&](const RatioResult& row) {
      return fails(row.subject, row.variant, row.numerator) || fails(row.subject, row.variant, row.denominator);
    });
    std::erase_if(run.twins, [&](const TwinResult& row) {
      return fails(row.subject, row.variant, "cuda") || fails(row.subject, row.variant, "vulkan");
    });
  }
  std::erase_if(runs, [](const Results& run) { return run.results.empty(); });
  if (runs.empty()) throw Error(Failure::usage, "no row meets --where " + join(words, ","));
  return runs;
}

}  // namespace twinbench::report
