// From paths and typed values to an algorithm's input arrays, in a type that its variants take.
#pragma once

#include "harness/base/progress.hpp"
#include "harness/files/files.hpp"
#include "harness/problems/problem.hpp"

namespace twinbench {

struct InputRequest {
  std::vector<std::string> words;  ///< Paths, "-" and typed values.
  /// Its type is for the inputs that have the task's type. The rest applies to each file that it can.
  ReadOptions reading;
  std::vector<Shape> shapes;  ///< One for each input. One alone is the first's, and of any other that must match it.
};

struct Inputs {
  Arrays arrays;
  std::vector<size_t> of_task_type;  ///< Those that are neither indices nor values that sort carries along.
  uint64_t channels = 0;             ///< Of the first, if it is an image that goes through one channel at a time.
};

/// `task` may state the types of indices and of carried values.
Inputs read_inputs(const Algorithm& algorithm, const Task& task, const InputRequest& request, const Progress& progress);

/// Gives the arrays of the task's type one of `types`, and changes no value. Throws a usage error if none will do.
void choose_type(const Algorithm& algorithm, const std::vector<Type>& types, Inputs& inputs, const Progress& progress);

}  // namespace twinbench
