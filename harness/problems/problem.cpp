#include "harness/problems/problem.hpp"

#include <fmt/core.h>

#include "algorithms/list.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/base/text.hpp"
#include "names.hpp"

namespace twinbench {

#define TWINBENCH_DECLARE(name, group) Problem name##_problem();
TWINBENCH_ALGORITHMS(TWINBENCH_DECLARE)
#undef TWINBENCH_DECLARE

namespace {

Problem completed(Problem problem, const Algorithm& algorithm) {
  problem.name = algorithm.name;
  for (const Type type : task_types) {
    const auto takes_it = [&](const Variant& variant) { return is_among(type, variant.types); };
    if (std::ranges::any_of(algorithm.variants, takes_it)) problem.types.push_back(type);
  }
  const std::vector<Operand> operands = algorithm.operands({problem.default_type, problem.shape_for(1)});
  problem.least_inputs = size_t(std::ranges::count(operands, false, &Operand::output));
  problem.most_inputs = problem.least_inputs + problem.optional_inputs;
  return problem;
}

void require_type(const Problem& problem, Type wanted) {
  if (is_among(wanted, problem.types)) return;
  const auto names = map_each(problem.types, [](Type type) { return std::string(name(type)); });
  throw Error(Failure::unsupported, fmt::format("{} takes {}, not {}", problem.name, join(names, ", "), name(wanted)));
}

void add_count(Instance& instance) {
  const std::optional<uint64_t> count = instance.task.given(option::count);
  if (count) instance.inputs.push_back(Array::of<uint32_t>({uint32_t(*count)}, {}));
}

}  // namespace

const std::vector<Problem>& problems() {
#define TWINBENCH_ENTRY(name, group) completed(name##_problem(), find_algorithm(#name)),
  static const std::vector<Problem> all{TWINBENCH_ALGORITHMS(TWINBENCH_ENTRY)};
#undef TWINBENCH_ENTRY
  return all;
}

const Problem& find_problem(std::string_view wanted) {
  return find_named(problems(), wanted, "algorithm", [](const Problem& problem) { return problem.name; });
}

Instance generate_inputs(const Problem& problem, Task task, Input input) {
  const std::vector<Operand> operands = find_algorithm(problem.name).operands(task);
  for (const Operand& operand : operands) element_count(operand.shape);
  require_type(problem, task.type);
  Instance instance{std::move(task), {}, true};
  if (problem.generate != nullptr) problem.generate(instance, input);
  for (size_t i = 0; problem.generate == nullptr && i < problem.least_inputs; ++i) {
    const Input own = i == 0 ? input : input.stream(i);
    instance.inputs.push_back(generate_array(operands[i].type, operands[i].shape, own, problem.use));
  }
  add_count(instance);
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
  require_type(problem, options.type);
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
  add_count(instance);
  return instance;
}

Instance counted_part(const Problem& problem, const Instance& instance) {
  const Algorithm& algorithm = find_algorithm(problem.name);
  Instance part{algorithm.with_count_on_host(instance.task), {}, instance.generated, instance.shuffled};
  const std::vector<Operand> operands = algorithm.operands(instance.task);
  for (size_t i = 0; i + 1 < instance.inputs.size(); ++i) {
    const Array& whole = instance.inputs[i];
    const Shape shape =
        operands[i].counted ? Shape{std::min(instance.task[option::count], whole.size())} : whole.shape();
    part.inputs.push_back(
        Array::copy_of(whole.type(), shape, whole.bytes().first(element_count(shape) * size_of(whole.type()))));
  }
  return part;
}

Task with_size(const Problem& problem, Task task, const Shape& size) {
  task.shape = size;
  if (size.size() != 1 || problem.default_shape == nullptr) return task;
  const auto operands = [&] { find_algorithm(problem.name).operands(task); };
  if (error_of(operands, Failure::usage)) task.shape = problem.default_shape(size[0]);
  return task;
}

}  // namespace twinbench
