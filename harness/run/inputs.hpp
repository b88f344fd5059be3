// From the words of a command line to an algorithm's input arrays, in a type that its variants take.
#pragma once

#include "harness/files/files.hpp"
#include "harness/problems/problem.hpp"

namespace twinbench {

struct InputRequest {
  std::vector<std::string> words;  ///< Paths, "-" and typed values.
  /// Its type is for the inputs that have the task's type. The rest applies to each file that it can.
  ReadOptions reading;
  std::optional<Type> value_type;
  std::optional<Type> index_type;
  std::vector<Shape> shapes;  ///< One for each input. One alone is the first's, and of any other that must match it.
  std::vector<Type> types;    ///< Those that the task may have. Without a stated type, the data is moved into one.
};

Arrays read_inputs(const Algorithm& algorithm, const Problem& problem, const InputRequest& request);

}  // namespace twinbench
