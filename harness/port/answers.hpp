// The right answers that a pair states, and its rules for comparing with them.
#pragma once

#include <set>

#include "harness/port/contents.hpp"
#include "harness/problems/problem.hpp"

namespace twinbench::port {

class Answers {
 public:
  /// Reads, works out or looks up each answer. `sized` must outlive it.
  Answers(const SizedPair& sized, const Contents& contents, ArrayFiles& files, const Dataset& dataset = {});

  /// Null for a buffer that has none.
  [[nodiscard]] const Expected* expected(size_t buffer) const;
  /// The answer's own, or for a built-in reference's sums, what the worst order of adding could do.
  [[nodiscard]] const Tolerance& widest_tolerance(size_t buffer) const;
  /// Whether a right kernel has nothing to round on its way to the buffer's answer, as far as that is evident.
  [[nodiscard]] bool needs_no_rounding(size_t buffer) const { return unrounded_.contains(buffer); }
  /// Whether that holds for every sum of a built-in reference.
  [[nodiscard]] bool sums_are_exact() const { return any_order_.empty(); }
  /// The work that its formulas took.
  [[nodiscard]] double operations() const { return operations_; }
  /// "y.npy", "its formula", "the reference of scan"
  [[nodiscard]] const std::string& source(size_t buffer) const { return sources_[buffer]; }

  /// The outputs among a run's slots, ready to compare: cut to their counts, and sorted if their order is free.
  /// A count that the buffer cannot hold adds a sentence to `faults`.
  [[nodiscard]] Contents comparable_outputs(const Arrays& slots, Names& faults) const;

  /// How far two runs or two sides may differ in a buffer, where one of them has `values`.
  [[nodiscard]] Tolerance tolerance(size_t buffer, const Array& values) const;
  /// "exact", "ulp = 1, in any order"
  [[nodiscard]] std::string rule(size_t buffer) const;

 private:
  struct Reference {
    const Problem* problem;
    Task task;
    std::vector<size_t> buffers;
    std::vector<Operand> outputs;
  };

  void add_reference(const Against& against, const Contents& contents);
  void apply_rules(size_t buffer, const NamedArrays& known);

  const SizedPair& sized_;
  std::vector<std::optional<Expected>> expected_;
  Names sources_;
  std::vector<Reference> references_;
  std::map<size_t, Tolerance> any_order_;
  std::set<size_t> unrounded_;
  double operations_ = 0;
};

/// The outputs whose answers hold for a trial on `dataset` or, with the stated data, at other sizes. A file, a list or
/// a constant is the answer for one case alone.
std::vector<size_t> outputs_that_follow(const Pair& pair, const Dataset& dataset);

}  // namespace twinbench::port
