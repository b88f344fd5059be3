// The algorithms' own options, as one table: from a flag into a task, and from a task into a result.
#include <fmt/core.h>

#include <algorithm>

#include "harness/cli/flags.hpp"
#include "harness/cli/numbers.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

struct Option {
  Flag flag;
  std::vector<std::string> algorithms;
  void (*read)(const Arguments&, Task&);
  std::string (*describe)(const Task&);  ///< Empty if the option is not set.

  [[nodiscard]] bool applies_to(const Algorithm& algorithm) const {
    return std::find(algorithms.begin(), algorithms.end(), algorithm.name) != algorithms.end();
  }
};

std::string given(const Arguments& arguments, const std::string& flag) { return arguments.text(flag).value_or(""); }

uint32_t positive(const Arguments& arguments, const std::string& flag) {
  return uint32_t(arguments.integer(flag, 1, UINT32_MAX).value_or(1));
}

void read_weights(const Arguments& arguments, Task& task) {
  const std::vector<std::string> weights = arguments.list("--weights");
  if (weights.size() != 2) throw Error(Failure::usage, "--weights takes the centre's and a neighbour's, as in -4,1");
  task.weights = {parse_real(weights[0]), parse_real(weights[1])};
}

void read_radius(const Arguments& arguments, Task& task) {
  task.radius = arguments.real("--radius").value_or(0);
  if (task.radius < 0) throw Error(Failure::usage, "--radius cannot be negative");
}

const std::vector<Option>& options() {
  using Text = std::string;
  static const std::vector<Option> all{
      {{"--op", "LIST", "Of sum (the default), min, max"},
       {"reduce", "scan"},
       [](const Arguments&, Task&) {},  // each operator makes a task of its own
       [](const Task& task) { return Text(name(task.op)); }},
      {{"--exclusive", "", "Leave each element out of its own prefix"},
       {"scan"},
       [](const Arguments&, Task& task) { task.exclusive = true; },
       [](const Task& task) { return Text(task.exclusive ? "true" : ""); }},
      {{"--weights", "C,N", "Of the centre and of each neighbour (default: the mean)"},
       {"stencil"},
       read_weights,
       [](const Task& task) {
         return task.weights ? fmt::format("{},{}", (*task.weights)[0], (*task.weights)[1]) : Text();
       }},
      {{"--boundary", "RULE", "clamp (the default), zero or periodic"},
       {"stencil", "convolve"},
       [](const Arguments& arguments, Task& task) { task.boundary = parse_boundary(given(arguments, "--boundary")); },
       [](const Task& task) { return Text(name(task.boundary)); }},
      {{"--steps", "N", "How often it is applied (default 1)"},
       {"stencil"},
       [](const Arguments& arguments, Task& task) { task.steps = positive(arguments, "--steps"); },
       [](const Task& task) { return std::to_string(task.steps); }},
      {{"--values", "TYPE", "Carry values of this type with the keys"},
       {"sort"},
       [](const Arguments& arguments, Task& task) { task.value_type = parse_type(given(arguments, "--values")); },
       [](const Task& task) { return task.value_type ? Text(name(*task.value_type)) : Text(); }},
      {{"--bins", "N", "Count the values below this (default 256)"},
       {"histogram"},
       [](const Arguments& arguments, Task& task) { task.bins = positive(arguments, "--bins"); },
       [](const Task& task) { return std::to_string(task.bins); }},
      {{"--index-type", "TYPE", "Of the indices (default u32)"},
       {"gather", "scatter"},
       [](const Arguments& arguments, Task& task) { task.index_type = parse_type(given(arguments, "--index-type")); },
       [](const Task& task) { return Text(name(task.index_type)); }},
      {{"--length", "N", "Of the result"},
       {"gather", "scatter"},
       [](const Arguments& arguments, Task& task) { task.length = arguments.integer("--length"); },
       [](const Task& task) { return task.length ? std::to_string(*task.length) : Text(); }},
      {{"--filter", "RxC", "The generated filter's size (default 5x5)"},
       {"convolve"},
       [](const Arguments& arguments, Task& task) { task.filter = parse_shape(given(arguments, "--filter")); },
       [](const Task& task) { return to_string(task.filter); }},
      {{"--radius", "R", "How far apart neighbours may be"},
       {"neighbors"},
       read_radius,
       [](const Task& task) { return task.radius > 0 ? fmt::format("{}", task.radius) : Text(); }},
  };
  return all;
}

}  // namespace

Flags option_flags() {
  Flags flags;
  for (const Option& option : options()) {
    flags.push_back(option.flag);
    flags.back().help = join(option.algorithms, ", ") + ": " + option.flag.help;
  }
  return flags;
}

void require_options_apply(const Arguments& arguments, const std::vector<const Algorithm*>& among) {
  for (const Option& option : options()) {
    const auto has_it = [&](const Algorithm* algorithm) { return option.applies_to(*algorithm); };
    if (arguments.has(option.flag.name) && std::none_of(among.begin(), among.end(), has_it)) {
      throw Error(Failure::usage, option.flag.name + " applies only to " + join(option.algorithms, " and "));
    }
  }
}

std::vector<Task> read_options(const Arguments& arguments, const Algorithm& algorithm, const Task& base) {
  Task task = base;
  for (const Option& option : options()) {
    if (option.applies_to(algorithm) && arguments.has(option.flag.name)) option.read(arguments, task);
  }
  if (!arguments.has("--op") || !options().front().applies_to(algorithm)) return {task};
  std::vector<Task> tasks;
  for (const std::string& op : arguments.list("--op")) {
    task.op = parse_op(op);
    if (std::none_of(tasks.begin(), tasks.end(), [&](const Task& known) { return known.op == task.op; })) {
      tasks.push_back(task);
    }
  }
  return tasks;
}

Options describe_options(const Algorithm& algorithm, const Task& task) {
  Options described;
  for (const Option& option : options()) {
    if (!option.applies_to(algorithm)) continue;
    if (std::string text = option.describe(task); !text.empty()) described[option.flag.name.substr(2)] = text;
  }
  return described;
}

}  // namespace twinbench
