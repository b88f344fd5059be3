// Bounds on the integers of one function, so that plain `%` and shifts can stay where they are safe.
#pragma once

#include <map>

#include "translator/tree/tree.hpp"

namespace twinbench::translator {

struct Range {
  long double low = 0;
  long double high = 0;
};

class Ranges {
 public:
  explicit Ranges(const Function& function);
  [[nodiscard]] Range of(const Expr& expression) const;

 private:
  void add_counter(const Stmt& loop, const std::map<const Variable*, int>& writes);
  [[nodiscard]] Range of_operation(const Node& node) const;

  std::map<const Variable*, Range> variables_;
};

}  // namespace twinbench::translator
