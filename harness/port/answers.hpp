// The right answers that a pair states, and its rules for comparing with them.
#pragma once

#include "harness/port/contents.hpp"
#include "harness/problems/problem.hpp"

namespace twinbench::port {

class Answers {
 public:
  /// Reads, works out or looks up each answer. `sized` must outlive it.
  Answers(const SizedPair& sized, const Contents& contents, ArrayFiles& files, uint64_t seed);

  /// Null for a buffer that has none.
  [[nodiscard]] const Expected* expected(size_t buffer) const;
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
};

}  // namespace twinbench::port
