// Tracing pointers: the rounds, the kernel's inputs, statements and values.
#include <algorithm>
#include <bit>

#include "translator/passes/passes.hpp"
#include "translator/passes/tracer.hpp"

namespace twinbench::translator {

void Tracer::run() {
  kernel_ = {program_.kernel, {}, &program_.functions.emplace_back(*program_.kernel)};
  for (const Input& input : program_.inputs) input_sources_.push_back(input.value);
  do {
    if (std::exchange(forgets_slots_, false)) slots_.clear();
    ++round_;
    changed_ = false;
    refusals_.clear();
    program_.narrows_indices = false;
    instance_ = &kernel_;
    line_ = program_.line;
    Block body;
    start_kernel(body);
    append(body, block(kernel_.source->body));
    kernel_.function->body = std::move(body);
  } while (changed_ || forgets_slots_);

  for (size_t i = 0; i < program_.inputs.size(); ++i) {
    Input& input = program_.inputs[i];
    Root& root = root_of(input_sources_[i]);
    input.value = root.pushed != nullptr ? root.pushed : root.kind == Root::argument ? root.variable : nullptr;
    if (root.kind == Root::buffer) input.resources = {root.resource};
    if (root.kind == Root::buffer && root.resource->by_address) input.value = root.variable;
  }
  program_.kernel = kernel_.function;
  program_.refusals.merge(refusals_);
  forget_conduct();
}

void Tracer::refuse(const std::string& text) { refusals_.insert({line_, text}); }

void Tracer::give_resources(Input& input, Type type, const std::string& name, Slot* slot, std::vector<Root*>& roots) {
  if (!holds(type, TypeInfo::pointer)) return;
  for (size_t i = 0; i < part_count(type); ++i) {
    const Field* field = is_struct(type) ? &type->fields[i] : nullptr;
    give_resources(input, part_type(type, i), field != nullptr ? field->name : name + std::to_string(i),
                   field != nullptr ? &field_slot(*field) : slot, roots);
  }
  if (!is_pointer(type)) return;
  const size_t number = input.resources.size();
  if (number == roots.size()) {
    Root& made = new_root(&roots, {name, uint64_type, Variable::argument},
                          type->element == image_type ? Root::image : Root::buffer);
    made.type = type->element;
    made.input = &input;
    made.resource = &program_.resources.emplace_back(Resource{.name = name, .is_image = made.kind == Root::image});
    made.resource->by_address = request_.by_address && made.kind == Root::buffer;
    made.resource->is_restrict = input.value->is_restrict;
    made.resource->element = type->element;
    roots.push_back(&made);
  }
  Root& root = *roots[number];
  input.resources.push_back(root.resource);
  if (type == input.type) return;
  flow(*slot, start_of(root), type->element);
  // A struct in the push constants has no room for an index.
  if (slot->moves) pass_by_address(root);
}

void Tracer::start_kernel(Block& body) {
  before_ = &body;
  for (Input& input : program_.inputs) {
    Root& root = root_of(input.value);
    if (root.kind != Root::argument && root.pushed == nullptr) continue;
    std::vector<Root*>& roots = input_roots_[input.value];
    input.resources.clear();
    give_resources(input, input.type, input.value->name, &slots_[{&root, nullptr}], roots);
    Variable* pushed = root.pushed != nullptr ? root.pushed : root.variable;
    if (is_pointer(input.type)) {
      pushed->type = roots[0]->resource->by_address ? uint64_type : no_type;
      roots[0]->variable = pushed;
    } else {
      pushed->type = stored_type(input.type, slots_[{&root, nullptr}]);
    }
    if (root.pushed == nullptr) continue;
    const size_t first = body.size();
    initialise(
        root,
        is_pointer(input.type) ? flow(slots_[{&root, nullptr}], start_of(*roots[0]), input.type->element) : use(pushed),
        body);
    if (first < body.size() && root.variable->remark.empty())
      body[first].remark = "// GLSL: push constants cannot be changed";
  }
}

Block Tracer::block(const Block& source) {
  Block result;
  for (const Stmt& each : source) {
    if (!each.line.file.empty()) line_ = each.line;
    const size_t first = result.size();
    if (each.kind == Stmt::declaration) {
      declaration(each, result);
    } else if (each.kind == Stmt::expression) {
      keep_effects(value(each.value), result);
    } else if (each.kind == Stmt::finish && each.value) {
      Expr returned = value_for(slots_[{instance_, nullptr}], each.value);
      if (is_none(returned->type)) keep_effects(std::exchange(returned, nullptr), result);
      result.push_back(jump(Stmt::finish, returned));
    } else {
      Stmt& copy = result.emplace_back(Stmt{.kind = each.kind, .text = each.text});
      if (each.kind == Stmt::loop) copy.other = block(each.other);
      if (each.value) copy.value = value(each.value);
      if (each.step) copy.step = value(each.step);
      copy.body = block(each.body);
      if (each.kind != Stmt::loop) copy.other = block(each.other);
    }
    for (size_t i = first; i < result.size(); ++i) result[i].line = each.line;
    if (first == result.size() && !each.remark.empty()) result.push_back({.kind = Stmt::comment, .text = each.remark});
    if (first == result.size()) continue;
    result[first].spaced = each.spaced;
    result[first].joined = each.joined;
    if (!each.remark.empty() && result.back().text != each.remark) result.back().remark = each.remark;
  }
  return result;
}

void Tracer::declaration(const Stmt& source, Block& block) {
  if (source.variable->storage == Variable::constant) return block.push_back(source);
  Block* const outer = std::exchange(before_, &block);
  Root& root = root_of(source.variable);
  initialise(root, source.value ? value_for(slots_[{&root, nullptr}], source.value) : nullptr, block);
  before_ = outer;
}

void Tracer::initialise(Root& root, const Expr& value, Block& block, bool declared) {
  const Expr whole = name_of(root);
  Variable* variable = root.variable;
  if (is_none(variable->type)) return keep_effects(value, block);
  const bool at_once = !root.is_flat && !variable->file_scope && !declared;
  if (!at_once || root.written) variable->is_const = false;
  if (is_pointer(root.type) && slots_[{&root, nullptr}].root->kind != Root::anywhere) {
    const Root& target = *slots_[{&root, nullptr}].root;
    variable->remark =
        "// GLSL: an index into " + (target.resource != nullptr ? target.resource->name : target.variable->name);
    if (slots_[{&root, nullptr}].unit != int64_t(root.type->element->size)) {
      const int64_t unit = slots_[{&root, nullptr}].unit;
      variable->remark += unit == 1 ? ", in bytes" : ", in units of " + std::to_string(unit) + " bytes";
    }
  }
  if (!variable->file_scope && !declared) block.push_back(declare(variable, at_once ? value : nullptr));
  if (at_once || !value) return;
  keep_effects(scoped([&] {
                 return store({root.is_flat ? nullptr : whole, start_of(root), root.type}, value);
               }),
               block);
}

Expr Tracer::scoped(const std::function<Expr()>& work) {
  Block before;
  Block* const outer = std::exchange(before_, &before);
  Expr result = work();
  before_ = outer;
  return sequence(std::move(before), std::move(result));
}

Expr Tracer::value(const Expr& source) {
  return scoped([&] { return plain_value(source); });
}

Expr Tracer::value_for(Slot& slot, const Expr& source) {
  if (!is_pointer(innermost(source->type))) return value(source);
  return scoped([&] {
    if (is_pointer(source->type)) return flow(slot, pointer(source), source->type->element);
    const Type type = stored_type(source->type, slot);
    if (source->kind != Node::construct) {
      refuse("an array of pointers cannot be copied whole. Copy its elements");
      return zero(type);
    }
    std::vector<Expr> parts;
    for (const Expr& part : source->operands) parts.push_back(value_for(slot, part));
    return construct(type, std::move(parts));
  });
}

Expr Tracer::plain_value(const Expr& source) {
  if (is_pointer(source->type)) {
    for (const Offset::Term& term : pointer(source).offset.terms) keep_effects(term.count, *before_);
    return nothing();
  }
  const Expr first = source->operands.empty() ? nullptr : source->operands[0];
  const bool of_pointer = first && is_pointer(first->type);
  switch (source->kind) {
    case Node::variable:
    case Node::deref:
      return load(locate(source));
    case Node::member:
    case Node::index:
      if (is_place(source)) return load(locate(source));
      break;
    case Node::assign:
    case Node::increment:
      return assignment(source);
    case Node::call:
      return function_call(source);
    case Node::sequence:
      append(*before_, block(source->statements));
      return plain_value(first);
    case Node::convert:
      if (!of_pointer) break;
      return source->type == bool_type ? is_set(pointer(first)) : convert(as_integer(pointer(first)), source->type);
    case Node::binary: {
      if (of_pointer) return comparison(source);
      // A test of alignment needs only the offset, since every buffer starts at a multiple of 16 bytes.
      const int64_t bound = known_integer(source->operands[1]).value_or(-1) + (source->text == "&" ? 1 : 0);
      const bool masks =
          source->text == "&" ? bound > 0 && bound <= 16 : source->text == "%" && bound > 0 && 16 % bound == 0;
      if (!masks || first->kind != Node::convert || !is_pointer(first->operands[0]->type)) break;
      const Pointer at = pointer(first->operands[0]);
      return binary(source->text, convert(at.offset.in_units(1), source->type), value(source->operands[1]));
    }
    case Node::builtin:
      if (is_atomic(*source)) return atomic(source);
      if (source->type == image_type) return image(source);
      break;
    case Node::construct:
      if (!is_struct(source->type) || source->operands.empty()) break;
      {
        std::vector<Expr> parts;
        for (const Field& field : source->type->fields)
          parts.push_back(value_for(field_slot(field), source->operands[parts.size()]));
        return construct(source->type, std::move(parts));
      }
    default:
      break;
  }
  std::vector<Expr> operands;
  for (const Expr& operand : source->operands) operands.push_back(value(operand));
  return with_operands(source, std::move(operands));
}

Expr Tracer::atomic(const Expr& source) {
  const Location target = locate(source->operands[0]);
  Root* const root = target.at.root;
  if (root == nullptr) return zero(source->type);
  note_write(root);
  if (root->kind == Root::local) refuse("GLSL's atomics act only on buffers and shared memory");
  if (root->kind == Root::shared && !target.direct && !root->has_atomics) {
    flatten_root(*root, source->type);
    learn(root->carrier, source->type);
  } else if (!target.direct) {
    refuse("atomics of two types share one shared array, whose elements have one type in GLSL. Give each an array");
  }
  learn(root->has_atomics, true);
  if (!target.direct) return zero(source->type);
  std::vector<Expr> operands{target.direct};
  for (size_t i = 1; i < source->operands.size(); ++i) operands.push_back(value(source->operands[i]));
  return builtin(source->text, source->type, std::move(operands));
}

Expr Tracer::image(const Expr& source) {
  const Root* root = pointer(source->operands[0]).root;
  if (root == nullptr || root->kind != Root::image) {
    refuse("GLSL must know which image this is. Pass each as an argument of its own");
    return zero(image_type);
  }
  Resource& resource = *root->resource;
  if (resource.views.empty()) {
    resource.views.push_back(program_.add({resource.name, image_type, Variable::image}));
    resource.image_type = source->text;
  }
  if (resource.image_type != source->text)
    refuse(resource.name + " is used as two kinds of image. Pass it once for each");
  return use(resource.views[0]);
}

bool is_place(const Expr& expression) {
  const Expr& whole = whole_of(expression);
  if (whole->kind == Node::sequence) return is_place(whole->operands[0]);
  return is_object(whole) || whole->kind == Node::assign || (whole->kind == Node::increment && !whole->is_postfix);
}

void trace_pointers(Program& program, const Request& request) { Tracer(program, request).run(); }

}  // namespace twinbench::translator
