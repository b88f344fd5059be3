#include "harness/problems/problem.hpp"

#include <fmt/core.h>

#include "algorithms/list.hpp"
#include "names.hpp"

namespace twinbench {

#define TWINBENCH_DECLARE(name, group) Problem name##_problem();
TWINBENCH_ALGORITHMS(TWINBENCH_DECLARE)
#undef TWINBENCH_DECLARE

const std::vector<Problem>& problems() {
#define TWINBENCH_ENTRY(name, group) name##_problem(),
  static const std::vector<Problem> all{TWINBENCH_ALGORITHMS(TWINBENCH_ENTRY)};
#undef TWINBENCH_ENTRY
  return all;
}

const Problem& find_problem(std::string_view wanted) {
  return find_named(problems(), wanted, "algorithm", [](const Problem& problem) { return problem.name; });
}

Instance generate_inputs(const Problem& problem, Task task, Input input) {
  for (const Operand& operand : find_algorithm(problem.name).operands(task)) element_count(operand.shape);
  Instance instance{std::move(task), {}, true};
  problem.generate(instance, input);
  return instance;
}

Instance adopt_inputs(const Problem& problem, Task options, Arrays inputs) {
  if (inputs.size() < problem.least_inputs || inputs.size() > problem.most_inputs) {
    const std::string range = problem.least_inputs == problem.most_inputs
                                  ? std::to_string(problem.most_inputs)
                                  : fmt::format("{} or {}", problem.least_inputs, problem.most_inputs);
    throw Error(Failure::usage, fmt::format("{} takes {} input{}, not {}", problem.name, range,
                                            problem.most_inputs == 1 ? "" : "s", inputs.size()));
  }
  options.type = inputs.front().type();
  options.shape = inputs.front().shape();
  Instance instance{std::move(options), std::move(inputs)};
  if (problem.adopt != nullptr) problem.adopt(instance);

  const std::vector<Operand> operands = find_algorithm(problem.name).operands(instance.task);
  for (size_t i = 0; i < instance.inputs.size(); ++i) {
    const Array& given = instance.inputs[i];
    const Operand& wanted = operands.at(i);
    if (given.type() == wanted.type && given.shape() == wanted.shape) continue;
    throw Error(Failure::usage, fmt::format("input {} of {} ({}) must be {} of shape {}, but is {} of shape {}", i + 1,
                                            problem.name, wanted.name, name(wanted.type), to_string(wanted.shape),
                                            name(given.type()), to_string(given.shape())));
  }
  return instance;
}

Task with_size(const Problem& problem, Task task, const Shape& size) {
  task.shape = size;
  if (size.size() != 1 || problem.default_shape == nullptr) return task;
  try {
    find_algorithm(problem.name).operands(task);
  } catch (const Error& error) {
    if (error.failure() != Failure::usage) throw;
    task.shape = problem.default_shape(size[0]);
  }
  return task;
}

}  // namespace twinbench
