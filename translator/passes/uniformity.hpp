// Where the threads of a workgroup may part on their way to a barrier or a warp operation, here called a meeting.
#pragma once

#include <map>

#include "translator/tree/query.hpp"

namespace twinbench::translator {

/// The widest meeting inside a compound statement, apart from its own condition.
Togetherness meetings_inside(const Stmt& statement);

/// A region is a function's body, or the body of a branch or a loop that some threads only walk through. The threads
/// that would not be there in CUDA are idle: they attend the meetings, and have no other effect.
class Uniformity {
 public:
  /// The functions that have meetings, each after those that it calls.
  explicit Uniformity(const std::vector<Function*>& functions);

  /// Whether threads may take a branch differently, or leave a loop at different turns.
  [[nodiscard]] bool diverges(const Stmt& statement) const { return divergent_.contains(&statement); }
  /// Whether some threads skip the rest of a loop's turn while others go on with it.
  [[nodiscard]] bool skips(const Stmt& loop) const { return skipping_.contains(&loop); }
  /// Whether a jump must make its threads idle, rather than take them past a meeting.
  [[nodiscard]] bool idles(const Stmt& jump) const { return idling_.contains(&jump); }
  /// Whether idle threads may call it.
  [[nodiscard]] bool has_idle_callers(const Function& function) const { return masked_.contains(&function); }
  /// Whether idle threads can run a simple statement too. They must, if it sets a variable that all threads agree on.
  [[nodiscard]] bool is_harmless(const Stmt& statement, const Stmt* region) const;
  [[nodiscard]] bool is_harmless(const Expr& expression, const Stmt* region) const;
  [[nodiscard]] bool sets_uniform(const Stmt& statement) const;

 private:
  struct Context {
    const Stmt* region = nullptr;  ///< Null for the function's.
    bool masked = false;           ///< Some threads may be idle.
    bool apart = false;            ///< Inside a statement without meetings, which only some threads run.
    bool meeting_follows = false;  ///< In the function.
    const Stmt* breakable = nullptr;
    const Stmt* loop = nullptr;
    std::vector<const Stmt*> loops;  ///< Around it, with meetings.
    const Stmt* loop_region = nullptr;
  };

  void walk(const Block& block, Context& context);
  void walk_jump(const Stmt& jump, Context& context);
  void walk_compound(const Stmt& statement, Context& context);
  void walk_expression(const Expr& expression, const Context& context, bool guarded);
  [[nodiscard]] bool varies(const Expr& expression, bool masked) const;
  template <class T>
  void add(std::set<const T*>& set, const T* item) {
    changed_ = set.insert(item).second || changed_;
  }

  std::set<const Variable*> varying_;
  std::map<const Variable*, const Stmt*> homes_;  ///< The region that declares each.
  std::set<const Stmt*> divergent_;
  std::set<const Stmt*> skipping_;
  std::set<const Stmt*> idling_;
  std::set<const Function*> masked_;
  bool changed_ = false;
};

}  // namespace twinbench::translator
