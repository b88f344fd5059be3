// A distance in bytes, as a sum that can be divided without a division.
#pragma once

#include "translator/tree/tree.hpp"

namespace twinbench::translator {

struct Offset {
  struct Term {
    Expr count;
    int64_t scale = 1;
  };
  std::vector<Term> terms;
  int64_t constant = 0;

  [[nodiscard]] Offset plus(const Expr& count, int64_t scale) const;
  [[nodiscard]] Offset plus(int64_t bytes) const { return {terms, constant + bytes}; }
  /// Its value, if all its terms are constants.
  [[nodiscard]] std::optional<int64_t> known() const;
  /// A number that always divides it; 0 if it is 0.
  [[nodiscard]] int64_t multiple() const;
  /// As a count of `unit` bytes, rounded down, in 32 bits. That reaches all of any binding.
  [[nodiscard]] Expr in_units(int64_t unit) const;
  [[nodiscard]] Expr as_address() const;
};

}  // namespace twinbench::translator
