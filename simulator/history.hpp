// Says why an output is wrong, by following its elements back through the operations that made them.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "simulator/finding.hpp"
#include "simulator/instruction.hpp"

namespace twinbench::sim {

/// Some wrong elements of an output. A cause is named only if it accounts for all of them, so a few are better than
/// one.
struct TracedOutput {
  std::string name;  ///< Of its binding. The two sides must give their inputs the same names too.
  Scalar type = Scalar::f32;
  uint64_t count = 0;  ///< Of the whole output.
  std::vector<uint64_t> elements;
};

class History;

/// `run_all` must set the memory up afresh, and make the launches with `Launch::history` set to its argument. It is
/// called twice: to find the workgroups that write the elements, and to record those.
std::shared_ptr<const History> record_history(const TracedOutput& output, const std::function<void(History&)>& run_all);

struct Explanation {
  enum class Cause : uint8_t {
    unknown,  ///< The text, if there is any, says only where the value comes from.
    fusion,
    precision,  ///< Of a literal, an accumulator or another intermediate value.
    order,      ///< The same sum, rounded in another order.
    rounding,   ///< The direction of a rounding, a conversion or a division.
    signedness,
    ties,
    lost_elements,
    unwritten,
  };
  Cause cause = Cause::unknown;
  SourceLine where;
  std::string text;  ///< Whole sentences. Empty if the history is too long to have been kept.
};

/// `expected` has the right value of each traced element.
Explanation explain_against(const History& history, std::span<const long double> expected);

/// Names the first place where the sides part. The histories must trace the same elements. The names are as a sentence
/// would have them: "the CUDA kernel", "the shader".
Explanation explain_difference(const History& first, const std::string& first_name, const History& second,
                               const std::string& second_name);

}  // namespace twinbench::sim
