// Tracing pointers through calls. A reference to a thread's own object becomes an `inout` parameter. Any other pointer
// becomes an index, into memory that the function's copy names itself.
#include <algorithm>

#include "translator/passes/tracer.hpp"

namespace twinbench::translator {
namespace {

bool any_reached(const Function& function, const std::function<bool(const Function&)>& test) {
  std::set<const Function*> seen;
  const std::function<bool(const Function&)> search = [&](const Function& each) {
    return seen.insert(&each).second && (test(each) || contains(each.body, [&](const Expr& node) {
                                           return node->callee != nullptr && search(*node->callee);
                                         }));
  };
  return search(function);
}

/// Whether a pointer that it is given may outlive the call.
bool may_keep_pointers(const Function& function) {
  return holds(function.result, TypeInfo::pointer) || any_reached(function, [](const Function& each) {
           return contains(each.body, [](const Expr& node) {
             if (node->kind != Node::assign || !holds(node->type, TypeInfo::pointer)) return false;
             return node->operands[0]->kind != Node::variable || conduct_of(*node).writes;
           });
         });
}

/// Whether it writes nothing but its own variables, and what its parameters point to.
bool writes_only_parameters(const Function& function) {
  return !any_reached(function, [](const Function& each) {
    return contains(each.body, [&](const Expr& node) {
      if (node->kind == Node::call || !conduct_of(*node).writes) return false;
      const Expr whole = node->kind == Node::builtin ? node : whole_of(node->operands[0]);
      return whole->kind != Node::deref || std::ranges::count(each.parameters, whole->operands[0]->named) == 0;
    });
  });
}

/// Whether the function uses the pointer only to reach the one object that it points to.
bool is_like_reference(const Function& function, const Variable* parameter) {
  int other_uses = 0;
  visit(function.body, [&](const Expr& node) {
    other_uses += node->named == parameter ? 1 : 0;
    for (size_t i = 0; i < node->operands.size(); ++i) {
      if (node->operands[i]->named != parameter) continue;
      const bool passed_on = node->callee != nullptr && is_like_reference(*node->callee, node->callee->parameters[i]);
      other_uses -= node->kind == Node::deref || passed_on ? 1 : 0;
    }
  });
  return parameter->is_reference || other_uses == 0;
}

/// Whether two parts of one variable are certainly different parts.
bool are_apart(const Expr& a, const Expr& b) {
  const auto path = [](Expr object) {
    std::vector<std::optional<int64_t>> steps;
    for (; object->kind == Node::member || object->kind == Node::index; object = object->operands[0]) {
      steps.insert(steps.begin(), object->kind == Node::member ? object->integer : known_integer(object->operands[1]));
    }
    return steps;
  };
  const auto first = path(a);
  const auto second = path(b);
  for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    if (first[i] && second[i] && first[i] != second[i]) return true;
  }
  return false;
}

}  // namespace

Expr Tracer::function_call(const Expr& source, Instance** called) {
  const Function& callee = *source->callee;
  const size_t count = callee.parameters.size();
  std::vector<Expr> values(count);
  std::vector<Location> places(count);
  std::vector<Passing> passing(count);
  const bool keeps = may_keep_pointers(callee);
  const auto is_own = [](const Root* root) {
    return root != nullptr && !root->variable->file_scope &&
           (root->kind == Root::local || root->kind == Root::argument);
  };

  for (size_t i = 0; i < count; ++i) {
    const Variable* taker = callee.parameters[i];
    const Expr& argument = source->operands[i];
    if (!is_pointer(taker->type)) {
      values[i] = value(argument);
      continue;
    }
    const Type target = taker->type->element;
    const bool may_copy = !keeps && !taker->captured && !not_copied_.contains(taker) && !is_pointer(innermost(target));
    const bool one_object = !is_none(target) && is_like_reference(callee, taker);
    const bool decays =
        argument->kind == Node::convert && argument->is_implicit && argument->operands[0]->kind == Node::address;
    const Expr object = decays && !one_object             ? argument->operands[0]->operands[0]
                        : argument->kind == Node::address ? argument->operands[0]
                                                          : nullptr;
    if (may_copy && one_object && object && !is_place(object) &&
        (object->kind != Node::select || taker->points_to_const)) {
      values[i] = value(object);
      passing[i].object = object->type;
      continue;
    }
    Location& place = places[i] = object ? locate(object, one_object) : Location{nullptr, pointer(argument), target};
    Root* const root = passing[i].root = place.at.root;
    if (!may_copy || root == nullptr || root == &anywhere_ ? !(may_copy && root == &anywhere_)
                                                           : root->kind == Root::image)
      continue;
    if (!object && one_object) place.at.alignment = target->alignment;
    if (root != &anywhere_ && is_own(root) && !is_pointer(innermost(root->type))) {
      if (!place.direct && one_object) place.direct = resolve(place.at, target);
      const bool as_named = place.direct && (one_object || is_array(place.type));
      if (!as_named && place.at.offset.known() == 0 && !root->is_flat) place = {name_of(*root), place.at, root->type};
      if (as_named || (place.direct && place.direct->kind == Node::variable) || (one_object && taker->points_to_const))
        passing[i].object = place.type;
    } else if (taker->is_reference && taker->points_to_const && !is_struct(target) && !is_array(target) &&
               writes_only_parameters(callee)) {
      passing[i].object = target;
    }
  }

  // A copy would not see what is written through another pointer.
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      if (i == j || passing[i].root == nullptr || passing[j].root == nullptr) continue;
      const auto is_global = [](const Root* root) {
        return root->kind == Root::buffer || root->kind == Root::anywhere;
      };
      const bool may_meet =
          passing[i].root == passing[j].root || (is_global(passing[i].root) && is_global(passing[j].root));
      const bool apart = passing[i].object != nullptr && places[i].direct && places[j].direct &&
                         are_apart(places[i].direct, places[j].direct);
      if (may_meet && !apart && (!callee.parameters[i]->points_to_const || !callee.parameters[j]->points_to_const))
        passing[i].object = nullptr;
    }
  }
  for (Passing& each : passing) {
    if (each.object != nullptr) pin((each = {nullptr, each.object}).object);
  }

  Instance& instance = instances_[{&callee, passing}];
  if (instance.function == nullptr) instance = {&callee, passing, &program_.functions.emplace_back(callee)};
  if (called != nullptr) *called = &instance;
  Instance* const caller = std::exchange(instance_, &instance);
  for (size_t i = 0; i < count; ++i) {
    Variable* taker = callee.parameters[i];
    if (is_pointer(taker->type) && passing[i].object == nullptr) {
      values[i] = flow(slots_[{&root_of(taker), nullptr}], places[i].at, taker->type->element);
    }
  }
  const SourceLine line = line_;
  if (instance.round != round_) rewrite_instance(instance);
  instance_ = caller;
  line_ = line;

  std::vector<Expr> arguments;
  for (size_t i = 0; i < count; ++i) {
    const Variable* taker = instance.takers[i];
    if (taker == nullptr) continue;
    if (!values[i]) {
      if (taker->is_inout) note_write(places[i].at.root);
      if (taker->is_inout && !places[i].direct) changed_ = not_copied_.insert(callee.parameters[i]).second || changed_;
      values[i] = load(places[i]);
    } else if (taker->is_inout) {
      Variable* temporary = program_.add(taker->name, taker->type);
      before_->push_back(declare(temporary, std::exchange(values[i], use(temporary))));
    }
    arguments.push_back(is_none(values[i]->type) ? zero(taker->type) : values[i]);
  }
  return call(instance.function, std::move(arguments));
}

bool Tracer::leads_into(Type type, const Instance& instance) {
  return std::ranges::any_of(innermost(type)->fields, [&](const Field& field) {
    if (!is_pointer(innermost(field.type))) return leads_into(field.type, instance);
    const Root* root = field_slot(field).root;
    return root != nullptr && root->kind == Root::local && root->owner == &instance;
  });
}

void Tracer::rewrite_instance(Instance& instance) {
  instance.round = round_;
  instance.takers.clear();
  const Function& source = *instance.source;
  Function& function = *instance.function;
  function.suffix = source.suffix;
  Block body;
  Block* const outer = std::exchange(before_, &body);
  for (size_t i = 0; i < source.parameters.size(); ++i) {
    Variable* const parameter = source.parameters[i];
    Root& root = root_of(parameter);
    const Passing& passing = instance.passing[i];
    if (passing.object != nullptr) {
      const auto [found, is_new] = roots_.try_emplace({&root, nullptr});
      Root& object = found->second;
      if (is_new)
        object = {.type = passing.object,
                  .variable = program_.add(parameter->name, passing.object),
                  .owner = &instance,
                  .bytes = passing.object->size};
      by_variable_[object.variable] = &object;
      if (object.is_flat || object.variable->file_scope) changed_ = not_copied_.insert(parameter).second || changed_;
      object.variable->is_inout = object.written;
      instance.takers.push_back(object.variable);
      initialise(root, flow(slots_[{&root, nullptr}], start_of(object), parameter->type->element), body);
      continue;
    }
    if (passing.root != nullptr && passing.root != &anywhere_) {
      function.suffix += (function.suffix.empty() ? "" : "_") + passing.root->variable->name;
    }
    name_of(root);
    Variable* taker = root.variable;
    if (!is_none(taker->type) && (root.is_flat || taker->file_scope)) {
      taker =
          program_.add({.name = parameter->name, .type = root.is_flat ? root.type : taker->type, .suffix = "given"});
      initialise(root, use(taker), body);
    }
    instance.takers.push_back(is_none(taker->type) ? nullptr : taker);
  }
  append(body, block(source.body));
  before_ = outer;
  if (leads_into(source.result, instance)) {
    refuse("the " + source.result->name +
           " that is made here points into itself, and GLSL copies it. Keep an index instead");
  }
  function.body = std::move(body);
  function.result = stored_type(source.result, slots_[{&instance, nullptr}]);
  function.parameters = instance.takers;
  std::erase(function.parameters, nullptr);
  forget_conduct();
}

}  // namespace twinbench::translator
