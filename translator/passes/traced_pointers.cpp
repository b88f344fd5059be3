// Tracing pointers: their values, and where those flow.
#include <numeric>

#include "translator/passes/tracer.hpp"

namespace twinbench::translator {
namespace {

Expr retyped(const Expr& object, Type type) {
  Node copy = *object;
  copy.type = type;
  return make(std::move(copy));
}

}  // namespace

Tracer::Pointer Tracer::Pointer::plus(int64_t bytes) const {
  Pointer moved = *this;
  moved.offset = offset.plus(bytes);
  if (bytes != 0) moved.alignment = uint64_t(std::gcd(int64_t(alignment), bytes));
  return moved;
}

int64_t Tracer::Pointer::multiple() const { return std::lcm(offset.multiple(), int64_t(alignment)); }

Type Tracer::Slot::type() const {
  if (root == nullptr || !moves || root->kind == Root::image) return no_type;
  return root->kind == Root::anywhere ? uint64_type : uint_type;
}

Type Tracer::stored_type(Type type, Slot& slot) {
  if (is_pointer(type)) return slot.type();
  if (!is_pointer(innermost(type))) return type;
  learn(slot.moves, true);
  const Type element = stored_type(type->element, slot);
  return is_none(element) ? element : array_type(element, type->length, type->stated_length);
}

Tracer::Slot& Tracer::field_slot(const Field& field) {
  Slot& slot = slots_[{nullptr, &field}];
  learn(field.stored, stored_type(field.type, slot));
  return slot;
}

Tracer::Slot& Tracer::slot_of(const Expr& direct) {
  if (direct->kind == Node::index) return slot_of(direct->operands[0]);
  if (direct->kind == Node::member && is_struct(direct->operands[0]->type)) {
    return field_slot(direct->operands[0]->type->fields[size_t(direct->integer)]);
  }
  return slots_[{by_variable_[direct->named], nullptr}];
}

Tracer::Pointer Tracer::start_of(Root& root) {
  if (root.pool != nullptr) return start_of(*root.pool).plus(int64_t(root.base));
  if (root.kind != Root::buffer || !root.resource->by_address) return {.root = &root, .alignment = 16};
  return {&anywhere_, Offset().plus(use(root.variable), 1)};
}

Tracer::Pointer Tracer::held_by(const Slot& slot, const Expr& index) const {
  Pointer result{slot.root, {{}, slot.offset}, slot.may_be_null};
  if (!is_none(slot.type()) && !is_none(index->type))
    result.offset = Offset().plus(retyped(index, slot.type()), slot.unit);
  return result;
}

Expr Tracer::flow(Slot& slot, const Pointer& pointer, Type target) {
  for (const Type array : pointer.strides) pin(array);
  learn(slot.may_be_null, slot.may_be_null || pointer.may_be_null);
  if (pointer.root == nullptr) return zero(slot.type());
  const std::optional<int64_t> known = pointer.offset.known();
  if (slot.root == nullptr) {
    learn(slot.root, pointer.root);
    slot.offset = known.value_or(0);
  }
  if (slot.root != pointer.root) merge(slot.root, pointer.root);
  learn(slot.moves, slot.moves || known != slot.offset || slot.root == &anywhere_);
  const int64_t multiple =
      std::gcd(std::lcm(pointer.offset.multiple(), int64_t(target->alignment)), int64_t(target->size));
  const Root& root = *slot.root;
  const Type held = root.kind == Root::buffer || root.type == nullptr ? no_type
                    : root.is_flat                                    ? root.carrier
                                                                      : innermost(root.type);
  learn(slot.unit, slot.root == &anywhere_
                       ? 1
                       : std::gcd(std::gcd(slot.unit, multiple), held != nullptr ? int64_t(held->size) : 0));
  if (is_none(slot.type())) return nothing();
  if (slot.root == &anywhere_) return pointer.offset.as_address();
  if (slot.unit == 0) learn(slot.unit, int64_t{16});
  return convert(pointer.offset.in_units(slot.unit), uint_type, true);
}

void Tracer::pass_by_address(Root& root) {
  if (root.kind == Root::constant && root.input != nullptr) return note_write(&root);
  if (root.kind != Root::buffer || root.resource->by_address) return;
  root.resource->by_address = true;
  forgets_slots_ = true;
}

void Tracer::merge(Root* a, Root* b) {
  const auto is_global = [](const Root* root) {
    return root->kind == Root::buffer || root->kind == Root::anywhere ||
           (root->kind == Root::constant && root->input != nullptr);
  };
  if (is_global(a) && is_global(b)) {
    pass_by_address(*a);
    return pass_by_address(*b);
  }
  if (a->pool != nullptr || b->pool != nullptr) return;  // They have been merged in this round.
  if (a->kind == Root::shared && b->kind == Root::shared && a != dynamic_shared_ && b != dynamic_shared_) {
    pin(a->type);
    pin(b->type);
    flatten_root(*a, innermost(a->type));
    b->pool = a;
    b->base = (a->bytes + 15) / 16 * 16;
    a->bytes = b->base + b->bytes;
    a->variable->remark = "// GLSL: also holds " + b->variable->name + ", since one pointer leads to both";
    forgets_slots_ = true;
    return;
  }
  const auto described = [](const Root* root) { return root->variable != nullptr ? root->variable->name : "a buffer"; };
  refuse("one pointer leads to both " + described(a) + " and " + described(b) +
         ", and GLSL has addresses only for buffers. Choose between the values instead, or put them in one array");
}

Tracer::Pointer Tracer::pointer(const Expr& source) {
  const Expr first = source->operands.empty() ? nullptr : source->operands[0];
  switch (source->kind) {
    case Node::literal:
    case Node::construct:
      return {.may_be_null = true};
    case Node::address:
      return locate(first, false).at;
    case Node::convert:
      if (is_pointer(first->type)) return pointer(first);
      if (source->type->element == image_type)
        refuse("an image must be a cudaTextureObject_t or cudaSurfaceObject_t, under that name");
      return {&anywhere_, Offset().plus(convert(value(first), uint64_type), 1)};
    case Node::binary: {
      Pointer moved = pointer(first);
      const Expr count = value(source->operands[1]);
      const Type target = source->type->element;
      if (is_array(target)) moved.strides.push_back(target);
      if (count->type->size == 8 && moved.root != nullptr && moved.root->kind == Root::buffer)
        program_.narrows_indices = true;
      moved.offset =
          moved.offset.plus(count, int64_t(std::max<uint64_t>(target->size, 1)) * (source->text == "-" ? -1 : 1));
      moved.alignment = 1;
      return moved;
    }
    case Node::assign:
    case Node::increment:
      return moved_pointer(source);
    case Node::sequence:
      append(*before_, block(source->statements));
      return pointer(first);
    case Node::select: {
      Slot& slot = slots_[{instance_, source.get()}];
      const Expr condition = value(first);
      const Expr yes = value_for(slot, source->operands[1]);
      const Expr no = value_for(slot, source->operands[2]);
      if (yes->type == no->type && !is_none(yes->type)) return held_by(slot, select(condition, yes, no));
      if (has_effects(condition) || has_effects(yes) || has_effects(no))
        keep_effects(select(condition, yes, no), *before_);
      return held_by(slot, nothing());
    }
    case Node::call: {
      Instance* called = nullptr;
      const Expr result = function_call(source, &called);
      if (is_none(result->type)) keep_effects(result, *before_);
      return held_by(slots_[{called, nullptr}], result);
    }
    default:
      break;
  }
  if (!is_place(source)) {
    const Expr whole = plain_value(first);
    if (source->kind == Node::member && is_struct(first->type) && whole->kind != Node::construct) {
      return held_by(field_slot(first->type->fields[size_t(source->integer)]), member(whole, size_t(source->integer)));
    }
  }
  const Location location = locate(source);
  Root* const root = location.at.root;
  if (root == nullptr) return {};
  if (root->kind == Root::argument && is_pointer(root->type)) return start_of(*input_roots_.at(root->input->value)[0]);
  if (location.direct) return held_by(slot_of(location.direct), location.direct);
  if (source->type->element == image_type)
    refuse("an image cannot be read from memory. Pass each as an argument of its own");
  return {&anywhere_, Offset().plus(load_parts(location.at, uint64_type), 1)};
}

Tracer::Pointer Tracer::moved_pointer(const Expr& source) {
  const Type target = source->type->element;
  const bool replaces = source->kind == Node::assign && source->text.empty();
  Pointer given = replaces ? pointer(source->operands[1]) : Pointer();
  const Location location = steadied(locate(source->operands[0]));
  if (location.at.root == nullptr) return {};
  note_write(location.at.root);
  Slot in_memory{&anywhere_, 0, true, 1};
  Slot& slot = location.direct ? slot_of(location.direct) : in_memory;
  const Expr object = location.direct ? retyped(location.direct, slot.type()) : load_parts(location.at, uint64_type);
  const Pointer old = held_by(slot, object);
  if (!replaces) {
    const Expr count = source->kind == Node::assign ? value(source->operands[1]) : integer(int_type, 1);
    const int64_t scale = int64_t(std::max<uint64_t>(target->size, 1)) * (source->text[0] == '-' ? -1 : 1);
    if (is_array(target)) pin(target);
    given = old;
    given.offset = old.offset.plus(count, scale);
    flow(slot, given, target);
    if (location.direct && !is_none(slot.type()) && object->type == slot.type()) {
      if (source->kind == Node::increment && std::abs(scale) == slot.unit) {
        return held_by(slot, increment(object, source->text, source->is_postfix));
      }
      const Offset step = Offset().plus(count, std::abs(scale));
      const Expr distance =
          slot.root == &anywhere_ ? step.as_address() : convert(step.in_units(slot.unit), uint_type, true);
      before_->push_back(evaluate(assign(object, distance, scale < 0 ? "-" : "+")));
      return source->is_postfix ? old.plus(-scale) : old;
    }
  }
  const Expr index = flow(slot, given, target);
  if (!location.direct) store_parts(location.at, uint64_type, convert(index, uint64_type));
  if (location.direct && !is_none(index->type))
    before_->push_back(evaluate(assign(retyped(object, index->type), index)));
  return held_by(slot, object).plus(source->is_postfix ? int64_t(target->size) * (source->text == "++" ? -1 : 1) : 0);
}

Expr Tracer::is_set(const Pointer& pointer) {
  Root* const root = pointer.root;
  if (root == nullptr) return truth(false);
  if (root == &anywhere_) return binary("!=", pointer.offset.as_address(), convert(zero(int_type), uint64_type, true));
  const bool from_host = root->kind == Root::buffer && holds(root->input->type, TypeInfo::pointer);
  if (root->kind == Root::buffer && (from_host || pointer.may_be_null)) {
    pass_by_address(*root);
  } else if (pointer.may_be_null) {
    refuse("only a pointer to a buffer can be null in GLSL. Keep a bool beside this one");
  }
  return truth(true);
}

Expr Tracer::as_integer(const Pointer& pointer) {
  if (pointer.root != nullptr) merge(pointer.root, &anywhere_);
  return pointer.offset.as_address();
}

Expr Tracer::comparison(const Expr& source) {
  const Pointer a = pointer(source->operands[0]);
  const Pointer b = pointer(source->operands[1]);
  const std::string& op = source->text;
  if (a.root == nullptr || b.root == nullptr) {
    const Expr set = is_set(a.root == nullptr ? b : a);
    return op == "==" ? negated(set) : op == "-" ? zero(source->type) : set;
  }
  if (a.root != b.root) merge(a.root, b.root);
  const auto size = int64_t(std::max<uint64_t>(source->operands[0]->type->element->size, 1));
  const int64_t unit = a.root == &anywhere_ ? 1 : std::gcd(std::gcd(a.offset.multiple(), b.offset.multiple()), size);
  const auto position = [&](const Pointer& each) {
    if (each.root == &anywhere_) return each.offset.as_address();
    // A pointer may lie just before its array, but an index in bytes needs all 32 bits.
    return convert(each.offset.in_units(unit), unit == 1 && a.root->kind == Root::buffer ? uint_type : int_type);
  };
  if (a.root != b.root) return zero(source->type);
  if (op != "-") return binary(op, position(a), position(b));
  const Expr apart = binary("-", convert(position(a), int64_type), convert(position(b), int64_type));
  return unit == size ? apart : binary("/", apart, integer(int64_type, size / unit));
}

}  // namespace twinbench::translator
