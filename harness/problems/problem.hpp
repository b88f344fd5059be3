// What the harness knows of an algorithm: its inputs, its right answer and its test cases. Never an API or a variant.
#pragma once

#include "harness/problems/comparison.hpp"
#include "harness/problems/generate.hpp"
#include "harness/problems/options.hpp"

namespace twinbench {

/// A task with its data.
struct Instance {
  Task task;
  Arrays inputs;           ///< In operand order.
  bool generated = false;  ///< Rounding errors in generated data are unrelated, which allows tighter bounds.
  bool shuffled = false;   ///< Terms in random order, for the built-in routes alone: `reduce`'s bound is tighter still.
};

/// A row of the conformance table.
struct TableCase {
  Task task;
  Distribution distribution = Distribution::uniform;
};

/// How many cases a type gets, and how large they are. Each level includes the ones before it.
enum class Depth {
  brief,     ///< A few, for a type whose kernels differ from those of a thoroughly checked type by `T` alone.
  thorough,  ///< Every edge, at sizes that a software device runs in moments.
  large,     ///< Also up to about 2^24 elements, for a real GPU.
};

struct Problem {
  Type default_type = Type::u32;
  /// The shape of the first input for about `count` elements. Null means one dimension.
  Shape (*default_shape)(uint64_t count) = nullptr;
  /// Default sizes are smaller by this factor, where each element makes much output or much work.
  uint64_t size_divisor = 1;

  /// What the generated floats are for.
  Use use = Use::keys;
  /// Makes the inputs of `instance.task`, and sets any options that the task leaves to the data. Null means an array
  /// of the chosen distribution for each input operand.
  void (*generate)(Instance& instance, Input input) = nullptr;
  /// How many further arrays a user may give, as sort's values.
  size_t optional_inputs = 0;
  /// Sets what the task takes from a user's arrays, beyond the type and shape of the first, and throws a usage error
  /// for data that the algorithm refuses. May be null. `adopt_inputs` then compares types and shapes with the operands.
  void (*adopt)(Instance& instance) = nullptr;

  /// The right answer for each output, as `settle` leaves it. Uses all cores. It may set `option::capacity`.
  std::vector<Expected> (*reference)(Instance& instance) = nullptr;
  /// Cuts outputs to the lengths that the device reported, and orders whatever may come in any order. It must bear
  /// any garbage. May be null.
  void (*settle)(const Task& task, Arrays& outputs) = nullptr;
  /// Null means each input read once and each expected output written once.
  uint64_t (*useful_bytes)(const Instance& instance, const std::vector<Expected>& expected) = nullptr;
  /// The floating-point operations of a problem that is bound by arithmetic. May be null.
  uint64_t (*operations)(const Task& task) = nullptr;

  /// The cases to check in one of the types that the algorithm takes.
  std::vector<TableCase> (*cases)(Type type, Depth depth) = nullptr;

  // These follow from the algorithm, and `problems()` fills them in.
  std::string name;
  std::vector<Type> types;  ///< Those that any variant takes.
  size_t least_inputs = 0;  ///< How many arrays a user may give.
  size_t most_inputs = 0;

  [[nodiscard]] Shape shape_for(uint64_t count) const { return default_shape ? default_shape(count) : Shape{count}; }
};

/// In the order of `algorithms()`.
const std::vector<Problem>& problems();
/// Throws a usage error that lists the algorithms.
const Problem& find_problem(std::string_view wanted);

/// Throws a usage error, before it allocates, for a task that makes no sense.
Instance generate_inputs(const Problem& problem, Task task, Input input);
/// The instance for a user's arrays. `options` gives what the arrays cannot; its type and shape are ignored.
/// Throws a usage error that names the array that does not fit. Nothing is converted.
Instance adopt_inputs(const Problem& problem, Task options, Arrays inputs);

/// For an instance with `option::count`: a copy of the elements that count, as an instance with no such option.
Instance counted_part(const Problem& problem, const Instance& instance);

/// `task` at a size that `--size` gave. A bare count is one dimension if the algorithm takes that, and else stands for
/// its default shape.
Task with_size(const Problem& problem, Task task, const Shape& size);

}  // namespace twinbench
