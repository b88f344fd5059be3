#include "harness/problems/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/base/lists.hpp"
#include "harness/base/numbers.hpp"
#include "harness/base/text.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// Reads a value of the kind that it is called with.
struct ValueParser {
  std::string flag;
  std::string_view text;

  [[noreturn]] void refuse(const std::string& why) const { throw Error(Failure::usage, flag + why); }
  template <class T>
  T naming_flag(T (*parse)(std::string_view)) const {
    try {
      return parse(text);
    } catch (const Error& error) {
      refuse(std::string(": ") + error.what());
    }
  }

  OptionValue operator()(bool) const {
    if (text != "true" && text != "false") refuse(fmt::format(" is true or false, not '{}'", text));
    return text == "true";
  }
  OptionValue operator()(uint32_t) const {
    const uint64_t count = naming_flag(parse_count);
    if (count == 0 || count > UINT32_MAX) refuse(fmt::format(" takes 1 to {}, not {}", UINT32_MAX, count));
    return uint32_t(count);
  }
  OptionValue operator()(uint64_t) const { return naming_flag(parse_count); }
  OptionValue operator()(double) const {
    const double distance = naming_flag(parse_real);
    if (distance < 0) refuse(" cannot be negative");
    return distance;
  }
  OptionValue operator()(std::array<double, 2>) const {
    const std::vector<std::string> pair = split(text, ',');
    if (pair.size() != 2) refuse(" takes the centre's and a neighbour's, as in -4,1");
    return std::array{parse_real(pair[0]), parse_real(pair[1])};
  }
  OptionValue operator()(const Shape&) const { return parse_shape(text); }
  OptionValue operator()(Type) const { return parse_type(text); }
  OptionValue operator()(Op) const { return parse_op(text); }
  OptionValue operator()(Boundary) const { return parse_boundary(text); }
};

/// Empty for a switch that is off and for a distance of 0, which are not recorded.
struct ValueFormatter {
  std::string operator()(bool on) const { return on ? "true" : ""; }
  std::string operator()(uint32_t count) const { return std::to_string(count); }
  std::string operator()(uint64_t count) const { return std::to_string(count); }
  std::string operator()(double distance) const { return distance != 0 ? fmt::format("{}", distance) : ""; }
  std::string operator()(std::array<double, 2> pair) const { return fmt::format("{},{}", pair[0], pair[1]); }
  std::string operator()(const Shape& shape) const { return to_string(shape); }
  std::string operator()(auto choice) const { return std::string(name(choice)); }
};

std::string default_text(const OptionInfo& option) {
  return option.has_default ? std::visit(ValueFormatter(), option.fallback) : "";
}

std::string value_text(const OptionInfo& option, const Task& task) {
  const auto given = task.options.find(option.name);
  return given != task.options.end() ? std::visit(ValueFormatter(), given->second) : default_text(option);
}

/// The distinct values that `text` gives.
std::vector<OptionValue> parse_values(const OptionInfo& option, const std::string& text) {
  std::vector<OptionValue> values;
  for (const std::string& item : std::holds_alternative<Op>(option.fallback) ? split(text, ',') : std::vector{text}) {
    add_once(values, std::visit(ValueParser{fmt::format("--{}", option.name), item}, option.fallback));
  }
  return values;
}

}  // namespace

std::vector<const OptionInfo*> all_options() {
  std::vector<const OptionInfo*> all;
  for (const Algorithm& algorithm : algorithms()) {
    for (const OptionInfo* option : algorithm.options) add_once(all, option);
  }
  return all;
}

std::vector<std::string> algorithms_with(const OptionInfo& option) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.has(option)) names.push_back(algorithm.name);
  }
  return names;
}

void require_options_apply(const OptionTexts& texts, const std::vector<const Algorithm*>& among) {
  const std::vector<const OptionInfo*> known = all_options();
  for (const auto& text : texts) {
    const auto option = std::ranges::find(known, text.first, &OptionInfo::name);
    if (option == known.end()) throw Error(Failure::usage, "no algorithm has the option " + text.first);
    if (std::ranges::any_of(among, [&](const Algorithm* algorithm) { return algorithm->has(**option); })) continue;
    throw Error(Failure::usage, "--" + text.first + " applies only to " + join(algorithms_with(**option), " and "));
  }
}

std::vector<Task> apply_options(const OptionTexts& texts, const Algorithm& algorithm, const Task& base) {
  std::vector<Task> tasks{base};
  for (const OptionInfo* option : algorithm.options) {
    const auto text = texts.find(std::string(option->name));
    if (text == texts.end()) continue;
    for (Task& task : std::exchange(tasks, {})) {
      for (const OptionValue& value : parse_values(*option, text->second)) {
        task.options[option->name] = value;
        tasks.push_back(task);
      }
    }
  }
  return tasks;
}

OptionTexts describe_options(const Algorithm& algorithm, const Task& task) {
  OptionTexts texts;
  for (const OptionInfo* option : algorithm.options) {
    if (const std::string text = value_text(*option, task); !text.empty()) texts.emplace(option->name, text);
  }
  return texts;
}

std::string task_flags(const Algorithm& algorithm, const Task& task) {
  std::string flags = fmt::format("--type {} --size {}", name(task.type), to_string(task.shape));
  for (const OptionInfo* option : algorithm.options) {
    const std::string text = value_text(*option, task);
    if (text == default_text(*option)) continue;
    flags += fmt::format(" --{}", option->name);
    // A list of numbers may start with a minus sign, and would then be taken for a flag.
    if (!option->placeholder.empty()) flags += (text.find(',') != std::string::npos ? "=" : " ") + text;
  }
  return flags;
}

}  // namespace twinbench
