#include "harness/run/inputs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "harness/base/convert.hpp"
#include "harness/base/host_memory.hpp"
#include "harness/run/numpy_rules.hpp"
#include "twinbench/error.hpp"
#include "twinbench/options.hpp"

namespace twinbench {
namespace {

struct Given {
  std::string text;
  bool typed = false;
};

/// A word of several values is an array. So is a run of words of one value each, or of words inside brackets.
std::vector<Given> group_words(const std::vector<std::string>& words, const Problem& problem) {
  std::vector<Given> groups;
  bool joinable = false;
  ptrdiff_t depth = 0;
  for (const std::string& word : words) {
    const bool inside = depth > 0;
    const bool typed = inside || (is_typed_values(word) && access(word.c_str(), F_OK) != 0);
    const bool single = typed && !word.starts_with('[') && word.find_first_of(" ,;") >= word.size() - 1;
    if (inside || (single && joinable && words.size() != problem.least_inputs)) {
      groups.back().text += " " + word;
    } else {
      groups.push_back({word, typed});
    }
    if (typed) depth += std::ranges::count(word, '[') - std::ranges::count(word, ']');
    joinable = single && !inside;
  }
  if (std::ranges::count(words, "-") > 1) throw Error(Failure::usage, "only one input can come from standard input");
  if (groups.size() >= problem.least_inputs && groups.size() <= problem.most_inputs) return groups;

  const std::string range =
      fmt::format("{}{}", problem.least_inputs,
                  problem.most_inputs == problem.least_inputs ? "" : fmt::format(" or {}", problem.most_inputs));
  throw Error(Failure::usage,
              fmt::format("{} takes {} input{}, not {}; each is a file, - for standard input, or values such as 1,2,3",
                          problem.name, range, problem.most_inputs == 1 ? "" : "s", groups.size()));
}

// The operands of a task with these three types show which of them each operand has.
constexpr Type task_mark = Type::f64;
constexpr Type value_mark = Type::f32;
constexpr Type index_mark = Type::i64;

std::vector<Operand> marked_operands(const Algorithm& algorithm, const Shape& shape) {
  return algorithm.operands({task_mark, shape, {option::value_type(value_mark), option::index_type(index_mark)}});
}

bool takes_a_list(const Algorithm& algorithm) {
  try {
    marked_operands(algorithm, {9});
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// NumPy's rule.
Type promote(Type a, Type b) {
  if (a == b) return a;
  if (is_float(a) || is_float(b)) return Type::f64;
  if (a != Type::u64 && b != Type::u64) return Type::i64;
  return a == Type::u32 || b == Type::u32 ? Type::u64 : Type::f64;
}

/// Whether `type` holds every value. An integer type that is narrower must also hold any sum of them, so that nothing
/// wraps that would not have.
bool holds(const std::vector<Array*>& arrays, Type type) {
  long double magnitude = 0;
  for (const Array* array : arrays) {
    if (array->type() == type) continue;
    if (!convert(*array, type).exact()) return false;
    if (is_float(type) || size_of(type) >= size_of(array->type())) continue;
    with_type(array->type(), [&]<class T>(T) {
      for (const T value : array->as<T>()) magnitude += std::abs(static_cast<long double>(value));
    });
  }
  return magnitude <= (type == Type::i32 ? INT32_MAX : UINT32_MAX);
}

}  // namespace

void choose_type(const Algorithm& algorithm, const std::vector<Type>& types, Inputs& inputs, const Progress& progress) {
  std::vector<Array*> arrays;
  arrays.reserve(inputs.of_task_type.size());
  for (const size_t index : inputs.of_task_type) arrays.push_back(&inputs.arrays[index]);
  Type natural = arrays[0]->type();
  for (const Array* array : arrays) natural = promote(natural, array->type());
  const std::array candidates = is_float(natural)
                                    ? std::array{natural, Type::f64, Type::f32, Type::i64, Type::i32, Type::u32}
                                    : std::array{natural, Type::i64, Type::i32, Type::u32, Type::f64, Type::f32};
  const auto is_allowed = [&](Type type) { return std::ranges::count(types, type) != 0; };
  // Integers become floats only for an algorithm that takes nothing else.
  const bool keep_integers = !is_float(natural) && !std::ranges::all_of(types, is_float);
  const auto* const chosen = std::ranges::find_if(candidates, [&](Type type) {
    return is_allowed(type) && !(keep_integers && is_float(type)) && holds(arrays, type);
  });

  std::string allowed;
  for (const Type type : types) allowed.append(allowed.empty() ? "" : ", ").append(name(type));
  if (chosen == candidates.end()) {
    throw Error(
        Failure::usage,
        fmt::format(
            "here {} takes {}, and none of those is sure to hold the input, which is {}; choose one with --type",
            algorithm.name, allowed, name(natural)));
  }
  for (size_t i = 0; i < arrays.size(); ++i) {
    Array& array = *arrays[i];
    if (array.type() == *chosen) continue;
    progress.notice(fmt::format("input {}: converted {} to {} exactly, {}", inputs.of_task_type[i] + 1,
                                name(array.type()), name(*chosen),
                                *chosen == natural ? "to match the other" : "since this variant takes " + allowed));
    array = convert(array, *chosen).array;
  }
}

Inputs read_inputs(const Algorithm& algorithm, const Task& task, const InputRequest& request,
                   const Progress& progress) {
  const std::vector<Given> given = group_words(request.words, find_problem(algorithm.name));
  if (request.shapes.size() > 1 && request.shapes.size() != given.size()) {
    throw Error(Failure::usage,
                fmt::format("--shape lists {} shapes for {} inputs", request.shapes.size(), given.size()));
  }
  Inputs inputs;
  Shape task_shape;
  for (size_t i = 0; i < given.size(); ++i) {
    ReadOptions options = request.reading;
    if (i < request.shapes.size()) options.shape = request.shapes[i];
    Type mark = task_mark;
    if (i == 0) {
      options.matrix = !takes_a_list(algorithm);
    } else {
      const Operand operand = marked_operands(algorithm, task_shape).at(i);
      mark = operand.type;
      options.matrix = operand.shape.size() == 2;
      // A matrix beside a matrix is a filter, which has no channels to choose from.
      if (options.matrix && algorithm.has(option::filter)) options.columns.clear();
      // Only an algorithm that takes any shape has inputs that must be alike.
      if (request.shapes.size() == 1 && request.shapes[0].size() > 1 && operand.shape == task_shape &&
          takes_a_list(algorithm))
        options.shape = operand.shape;
    }
    if (mark != task_mark) options.type.reset();  // Flags keep the file's type.
    if (mark == value_mark) options.type = task.given(option::value_type);
    if (mark == index_mark) options.type = task.given(option::index_type);
    options.indices = mark == index_mark;
    options.room = available_host_bytes();
    options.paired = given.size() > 1;
    options.unordered = ignores_order(algorithm);
    options.on_note = progress.notice;
    ArrayFile file =
        given[i].typed ? ArrayFile{read_typed_values(given[i].text, options)} : read_array_file(given[i].text, options);
    if (i == 0) task_shape = file.array.shape();
    if (i == 0 && file.has_channels && works_on_planes(algorithm)) {
      inputs.channels = task_shape.back();
      task_shape.pop_back();
    }
    inputs.arrays.push_back(std::move(file.array));
    if (mark == task_mark) inputs.of_task_type.push_back(i);
  }
  return inputs;
}

}  // namespace twinbench
