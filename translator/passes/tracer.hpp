// The pass that traces pointers. It rewrites the whole kernel on the best of assumptions, notes each that fails, and
// starts again until none does. What it notes only ever gets worse, so that ends.
#pragma once

#include <map>

#include "translator/passes/offset.hpp"
#include "translator/request.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {

class Tracer {
 public:
  Tracer(Program& program, const Request& request) : program_(program), request_(request) {}
  void run();

 private:
  struct Instance;

  /// A piece of memory that a pointer may lead into.
  struct Root {
    enum Kind { local, argument, constant, shared, buffer, image, anywhere };
    Kind kind = local;
    Type type = nullptr;           ///< In CUDA.
    Variable* variable = nullptr;  ///< In the shader. For a buffer, the push constant that has its address.
    Resource* resource = nullptr;
    Instance* owner = nullptr;
    Input* input = nullptr;
    Variable* pushed = nullptr;  ///< Of an argument that has a local copy.
    bool written = false;
    /// It is declared as one row of `carrier`, since its own type does not fit the way that it is used.
    bool is_flat = false;
    Type carrier = nullptr;
    bool has_atomics = false;
    uint64_t bytes = 0;
    Root* pool = nullptr;  ///< The shared array that it has become a part of, from byte `base`.
    uint64_t base = 0;
  };

  struct Pointer {
    Root* root = nullptr;  ///< Null for a null pointer.
    Offset offset;
    bool may_be_null = false;
    bool is_volatile = false;
    uint64_t alignment = 1;
    std::vector<Type> strides;  ///< The arrays whose sizes went into the offset.

    [[nodiscard]] Pointer plus(int64_t bytes) const;
    [[nodiscard]] int64_t multiple() const;
  };

  /// What is known of all the values of one pointer variable, field or result.
  struct Slot {
    Root* root = nullptr;
    int64_t offset = 0;  ///< Unless it moves. A pointer that never does needs no variable.
    bool moves = false;
    int64_t unit = 0;  ///< The bytes that its index counts in.
    bool may_be_null = false;

    [[nodiscard]] Type type() const;
  };

  struct Location {
    Expr direct;  ///< The same object in the shader, if there is one.
    Pointer at;
    Type type = nullptr;
  };

  /// How a pointer or a reference reaches a function: as an index into `root`, or as a copy of an `object`.
  struct Passing {
    Root* root = nullptr;
    Type object = nullptr;
    auto operator<=>(const Passing&) const = default;
  };

  struct Instance {
    const Function* source = nullptr;
    std::vector<Passing> passing;
    Function* function = nullptr;
    std::vector<Variable*> takers;  ///< For each of the source's parameters; null if it is left out.
    int round = 0;
  };

  // tracing.cpp
  void start_kernel(Block& body);
  void give_resources(Input& input, Type type, const std::string& name, Slot* slot, std::vector<Root*>& roots);
  Block block(const Block& source);
  void declaration(const Stmt& source, Block& block);
  void initialise(Root& root, const Expr& value, Block& block, bool declared = false);
  Expr value(const Expr& source);
  Expr plain_value(const Expr& source);
  Expr value_for(Slot& slot, const Expr& source);
  Expr atomic(const Expr& source);
  Expr image(const Expr& source);
  Expr scoped(const std::function<Expr()>& work);
  void refuse(const std::string& text);
  template <class T>
  void learn(T& fact, const T& value) {
    changed_ = changed_ || fact != value;
    fact = value;
  }

  // traced_calls.cpp
  Expr function_call(const Expr& source, Instance** called = nullptr);
  /// Whether a struct of that type has a pointer to one of the instance's own variables.
  bool leads_into(Type type, const Instance& instance);
  void rewrite_instance(Instance& instance);

  // traced_pointers.cpp
  Pointer pointer(const Expr& source);
  Pointer moved_pointer(const Expr& source);
  Pointer start_of(Root& root);
  Pointer held_by(const Slot& slot, const Expr& index) const;
  /// Records that the slot takes this pointer. Returns its index, or nothing if the slot needs none.
  Expr flow(Slot& slot, const Pointer& pointer, Type target);
  Slot& slot_of(const Expr& direct);
  Slot& field_slot(const Field& field);
  Type stored_type(Type type, Slot& slot);
  void merge(Root* a, Root* b);
  void pass_by_address(Root& root);
  Expr comparison(const Expr& source);
  Expr is_set(const Pointer& pointer);
  Expr as_integer(const Pointer& pointer);

  // traced_places.cpp
  Root& root_of(Variable* source);
  Root& new_root(const void* key, Variable variable, Root::Kind kind);
  Expr name_of(Root& root);
  Location locate(const Expr& source, bool resolves = true);
  Expr resolve(const Pointer& at, Type type);
  Expr view(const Pointer& at, Type type);
  /// The scalar that holds the first byte of a `type`, and the byte's number in it.
  std::pair<Expr, Offset> scalar_at(const Pointer& at, Type type, bool stores);
  void flatten_root(Root& root, Type carrier);
  void note_write(Root* root);
  Location steadied(Location location);
  Expr load(const Location& location);
  Expr load_parts(const Pointer& at, Type type);
  Expr store(const Location& location, const Expr& value);
  void store_parts(const Pointer& at, Type type, const Expr& value);
  Expr assignment(const Expr& source, Location* target = nullptr);

  Program& program_;
  const Request& request_;
  std::map<std::pair<const void*, const void*>, Root> roots_;
  std::map<const Variable*, Root*> by_variable_;
  std::map<std::pair<const void*, const void*>, Slot> slots_;
  std::map<std::pair<const Function*, std::vector<Passing>>, Instance> instances_;
  std::set<const Variable*> not_copied_;  ///< Parameters that cannot take a copy of their object.
  std::map<const Variable*, std::vector<Root*>> input_roots_;
  std::vector<Variable*> input_sources_;
  Root anywhere_{Root::anywhere};
  Root* dynamic_shared_ = nullptr;
  Instance kernel_;

  int round_ = 0;
  bool changed_ = false;
  bool forgets_slots_ = false;  ///< A root has changed its kind, so that what is known of pointers no longer holds.
  std::set<Refusal> refusals_;
  Instance* instance_ = nullptr;
  Block* before_ = nullptr;  ///< Statements that the expression at hand needs.
  SourceLine line_;
};

/// Whether it names an object, however indirectly.
bool is_place(const Expr& expression);

}  // namespace twinbench::translator
