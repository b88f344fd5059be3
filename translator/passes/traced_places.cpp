// Tracing pointers: from a place in memory to an object of the shader's. A buffer can be declared once for each type
// that it is read as. Other memory has one type, so a value of another is put together from its parts.
#include <algorithm>
#include <numeric>

#include "translator/passes/tracer.hpp"

namespace twinbench::translator {
namespace {

constexpr size_t most_parts = 256;
constexpr uint64_t most_table_bytes = 32768;

Type word_type(uint64_t size) { return integer_type(size, false); }

struct Walked {
  Expr object;  ///< Null if the way there is not known.
  Offset rest;
};

/// Goes down into `object` until it meets `wanted` or a scalar.
Walked walk(const Expr& object, Type type, const Offset& offset, int64_t multiple, Type wanted) {
  if (!is_aggregate(type) || (wanted != nullptr && same(type, wanted))) return {object, offset};
  const std::optional<int64_t> known = offset.known();
  if (is_struct(type)) {
    size_t field = 0;
    while (known && field + 1 < type->fields.size() && int64_t(type->fields[field + 1].offset) <= *known) ++field;
    if (!known && type->fields.size() != 1) return {};
    const auto start = int64_t(type->fields[field].offset);
    return walk(member(object, field), type->fields[field].type, known ? Offset{{}, *known - start} : offset,
                known ? *known - start : multiple, wanted);
  }
  const auto size = int64_t(type->element->size);
  const auto at = [&](const Expr& position) {
    return is_vector(type) ? element(object, position) : make({Node::index, type->element, {object, position}});
  };
  if (is_array(type->element)) pin(type->element);
  if (multiple % size == 0) return walk(at(offset.in_units(size)), type->element, {}, 0, wanted);
  const int64_t within = (offset.constant % size + size) % size;
  if (const Offset whole = offset.plus(-within); whole.multiple() % size == 0) {
    return walk(at(whole.in_units(size)), type->element, {{}, within}, within, wanted);
  }
  if (known)
    return walk(at(integer(int_type, *known / size)), type->element, {{}, *known % size}, *known % size, wanted);
  if (is_aggregate(type->element)) return {};
  return {at(offset.in_units(size)),
          Offset().plus(binary("%", convert(offset.in_units(1), uint_type), integer(uint_type, size)), 1)};
}

void add_scalars(const Expr& whole, Type carrier, std::vector<Expr>& scalars) {
  if (same(whole->type, carrier) || !is_aggregate(whole->type)) return scalars.push_back(whole);
  for (size_t i = 0; i < part_count(whole->type); ++i) add_scalars(part_of(whole, i), carrier, scalars);
}

Expr shifted(const std::string& op, const Expr& word, const Offset& bytes) {
  if (bytes.known() == 0) return word;
  Offset in_bits = {bytes.terms, bytes.constant * 8};
  for (Offset::Term& term : in_bits.terms) term.scale *= 8;
  Node node = *binary(op, word, in_bits.in_units(1));
  node.is_implicit = true;  // Its count is within the word.
  return make(std::move(node));
}

/// As an unsigned number that arithmetic can act on.
Expr widened(const Expr& scalar, uint64_t size) {
  return convert(bits_as(scalar, word_type(scalar->type->size)), word_type(std::max<uint64_t>(size, 4)));
}

}  // namespace

Tracer::Root& Tracer::new_root(const void* key, Variable variable, Root::Kind kind) {
  Variable* made = program_.add(std::move(variable));
  Root& root = roots_[{key, made}] = {.kind = kind, .type = made->type, .variable = made, .bytes = made->type->size};
  return *(by_variable_[made] = &root);
}

Tracer::Root& Tracer::root_of(Variable* source) {
  const bool is_dynamic = source->storage == Variable::shared && is_array(source->type) && source->type->length == 0;
  if (is_dynamic && dynamic_shared_ != nullptr) return *dynamic_shared_;
  const bool is_own = source->storage == Variable::local && !source->captured;
  const auto [found, is_new] = roots_.try_emplace({is_own ? instance_ : nullptr, source});
  Root& root = found->second;
  if (!is_new) return root;
  root = {.type = source->type, .variable = source, .owner = instance_, .bytes = source->type->size};
  if (source->storage != Variable::constant) root.variable = program_.add(*source);
  by_variable_[root.variable] = &root;
  Variable& variable = *root.variable;
  if (variable.storage == Variable::local) variable.file_scope = source->captured;
  if (variable.file_scope && variable.storage == Variable::local)
    variable.remark = "// GLSL: at file scope, for a lambda";
  if (is_pointer(source->type)) variable.suffix = "at";
  const auto input = std::ranges::find(program_.inputs, source, &Input::value);
  if (input != program_.inputs.end()) root.input = &*input;
  root.kind = variable.storage == Variable::local      ? Root::local
              : variable.storage == Variable::shared   ? Root::shared
              : variable.storage == Variable::argument ? Root::argument
                                                       : Root::constant;
  if (is_dynamic) {
    dynamic_shared_ = &root;
    root.is_flat = true;
    program_.shared_bytes =
        program_.add({"SHARED_BYTES", uint_type, Variable::constant,
                      integer(uint_type, int64_t(request_.shared_bytes != 0 ? request_.shared_bytes : 16384))});
    program_.shared_bytes->file_scope = program_.shared_bytes->specialisable = true;
    program_.shared_bytes->remark = "// GLSL: the launch's third argument";
  }
  if (variable.storage != Variable::device) return root;
  const auto given = request_.variables.find(input->variable);
  const bool is_small = !holds(source->type, TypeInfo::array) && source->type->size <= 32 && !request_.lists_variables;
  // A long table is better read from a buffer than spelt out.
  if (variable.initial && source->type->size <= most_table_bytes) {
    variable.storage = Variable::constant;
    variable.file_scope = true;
  } else if (holds(source->type, TypeInfo::pointer) ||
             (given != request_.variables.end() ? !given->second : is_small)) {
    root.kind = Root::argument;
    variable.storage = Variable::argument;
  } else {
    note_write(&root);
  }
  return root;
}

void Tracer::note_write(Root* root) {
  learn(root->written, true);
  if (root->kind != Root::argument && root->kind != Root::constant) return;
  forgets_slots_ = true;
  Variable& variable = *root->variable;
  if (root->input != nullptr && !root->input->variable.empty()) {
    root->kind = Root::buffer;
    root->resource =
        &program_.resources.emplace_back(Resource{.name = variable.name, .element = innermost(root->type)});
    if (variable.in_constant_space) root->resource->stated_bytes = root->type->size;
    variable = {variable.name, uint64_type, Variable::argument};
  } else if (root->kind == Root::argument) {
    root->kind = Root::local;
    root->owner = &kernel_;
    root->pushed = std::exchange(root->variable, program_.add({.name = variable.name, .type = root->type}));
    root->variable->suffix = is_pointer(root->type) ? "at" : "own";
    by_variable_[root->variable] = root;
  } else {
    forgets_slots_ = false;
    refuse("the constant " + variable.name + " is written, or passed as something that may be");
  }
}

Expr Tracer::name_of(Root& root) {
  Variable& variable = *root.variable;
  if (root.kind == Root::local && root.owner != instance_ && !variable.file_scope) {
    learn(variable.file_scope, true);
    variable.remark = "// GLSL: at file scope, since another function has a pointer to it";
  }
  if (variable.file_scope) publish(root.type);
  if (root.is_flat && root.carrier != nullptr) {
    const auto size = int64_t(root.carrier->size);
    Expr length;
    if (&root == dynamic_shared_) {
      const Expr divisor = convert(integer(int_type, size), uint_type, true);
      length = binary(
          "/", binary("+", use(program_.shared_bytes), convert(integer(int_type, size - 1), uint_type, true)), divisor);
    }
    variable.type = array_type(root.carrier, (root.bytes + root.carrier->size - 1) / root.carrier->size, length);
  } else if (root.kind != Root::argument) {
    variable.type = stored_type(root.type, slots_[{&root, nullptr}]);
  }
  return make({.kind = Node::variable, .type = root.is_flat ? variable.type : root.type, .named = &variable});
}

void Tracer::flatten_root(Root& root, Type carrier) {
  if (carrier == bool_type) carrier = byte_type;
  if (root.kind == Root::argument) return note_write(&root);
  if (holds(root.type, TypeInfo::pointer) || holds(carrier, TypeInfo::pointer)) {
    return refuse(root.variable->name + " holds pointers, and is also used as another type. Keep the pointers apart");
  }
  if (root.is_flat && root.carrier != nullptr && !is_aggregate(root.carrier) &&
      (root.has_atomics || carrier->size >= root.carrier->size))
    return;
  if (root.kind == Root::constant) {
    std::vector<Expr> scalars;
    add_scalars(root.variable->initial, carrier, scalars);
    if (!std::ranges::all_of(scalars, [&](const Expr& each) { return same(each->type, carrier); })) {
      return refuse("the constant " + root.variable->name + " is read as another type. Declare it as that type");
    }
    root.variable = program_.add(*root.variable);
    root.variable->initial = construct(array_type(carrier, scalars.size()), scalars);
    by_variable_[root.variable] = &root;
  }
  pin(root.type);
  if (&root != dynamic_shared_ && root.variable->remark.empty()) {
    root.variable->remark = "// GLSL: one row of one type, since a pointer moves through it";
  }
  learn(root.is_flat, true);
  learn(root.carrier, carrier);
}

Tracer::Location Tracer::locate(const Expr& source, bool resolves) {
  const Expr first = source->operands.empty() ? nullptr : source->operands[0];
  Location result{.type = source->type};
  if (source->kind == Node::variable) {
    Root& root = root_of(source->named);
    result.at = start_of(root);
    if (root.kind != Root::buffer && !root.is_flat && root.pool == nullptr) result.direct = name_of(root);
  } else if (source->kind == Node::deref) {
    result.at = pointer(first);
    result.at.is_volatile = result.at.is_volatile || source->is_volatile;
    result.at.alignment = source->integer != 0 ? uint64_t(source->integer) : source->type->alignment;
  } else if (source->kind == Node::member || source->kind == Node::index) {
    const Location whole = locate(first, resolves);
    const auto part = size_t(source->integer);
    const Expr position = source->kind == Node::index ? value(source->operands[1]) : nullptr;
    result.at = whole.at.plus(position ? 0 : int64_t(part_offset(first->type, part)));
    if (position) {
      result.at.offset = whole.at.offset.plus(position, int64_t(source->type->size));
      result.at.alignment = std::min(whole.at.alignment, source->type->alignment);
      if (is_array(source->type)) result.at.strides.push_back(source->type);
    }
    if (whole.direct) result.direct = position ? element(whole.direct, position) : part_of(whole.direct, part);
  } else if (source->kind == Node::sequence) {
    append(*before_, block(source->statements));
    return locate(first, resolves);
  } else if (is_place(source) && !is_pointer(source->type)) {
    keep_effects(assignment(source, &result), *before_);
    return result;
  } else if (source->kind == Node::select && is_place(source->operands[1]) && is_place(source->operands[2])) {
    Slot& slot = slots_[{instance_, source.get()}];
    const auto arm = [&](const Expr& object) {
      return scoped([&] { return flow(slot, locate(object, false).at, source->type); });
    };
    const Expr condition = value(first);
    const Expr yes = arm(source->operands[1]);
    const Expr no = arm(source->operands[2]);
    result.at = held_by(slot, yes->type == no->type && !is_none(yes->type) ? select(condition, yes, no) : nothing());
  } else {
    const auto [found, is_new] = roots_.try_emplace({instance_, source.get()});
    Root& root = found->second;
    if (is_new)
      root = {.type = source->type,
              .variable = program_.add("value", source->type),
              .owner = instance_,
              .bytes = source->type->size};
    by_variable_[root.variable] = &root;
    initialise(root, value_for(slots_[{&root, nullptr}], source), *before_);
    result.at = start_of(root);
  }
  if (!result.direct && resolves) result.direct = resolve(result.at, result.type);
  return result;
}

Expr Tracer::view(const Pointer& at, Type type) {
  const bool fits =
      packs_as_in_cuda(type, Packing::scalar) || (at.root != &anywhere_ && packs_as_in_cuda(type, Packing::std430));
  if (is_array(type) || !fits) return nullptr;
  if (at.root == &anywhere_) {
    if (at.alignment < type->alignment) return nullptr;
    return make(
        {.kind = Node::deref, .type = type, .operands = {at.offset.as_address()}, .is_volatile = at.is_volatile});
  }
  if (at.multiple() % int64_t(type->size) != 0) return nullptr;
  Resource& resource = *at.root->resource;
  resource.is_volatile = resource.is_volatile || at.is_volatile;
  auto found =
      std::ranges::find_if(resource.views, [&](const Variable* each) { return same(each->type->element, type); });
  if (found == resource.views.end()) {
    found = resource.views.insert(found, program_.add({resource.name, array_type(type, 0), Variable::view}));
  }
  return element(use(*found), at.offset.in_units(int64_t(type->size)));
}

Expr Tracer::resolve(const Pointer& at, Type type) {
  if (at.root == nullptr) return nullptr;
  Root& root = *at.root;
  if (root.kind == Root::buffer || root.kind == Root::anywhere) {
    for (const Type array : at.strides) pin(array);
    return view(at, type);
  }
  if (root.is_flat && root.carrier == nullptr && !is_array(type)) flatten_root(root, type);
  if (root.kind == Root::image || (root.is_flat && (root.carrier == nullptr || is_array(type)))) return nullptr;
  for (const Type array : at.strides) pin(array);
  const Expr whole = name_of(root);
  const Walked found = walk(whole, whole->type, at.offset, at.multiple(), type);
  if (found.object && same(found.object->type, type) && found.rest.known().value_or(0) == 0) return found.object;
  if (!found.object && !root.is_flat && same(innermost(root.type), type)) flatten_root(root, type);
  return nullptr;
}

std::pair<Expr, Offset> Tracer::scalar_at(const Pointer& at, Type type, bool stores) {
  Root& root = *at.root;
  if (root.kind == Root::buffer || root.kind == Root::anywhere) {
    const int64_t known = root.kind == Root::buffer ? at.multiple() : int64_t(at.alignment);
    return {view(at, word_type(uint64_t(std::gcd(known, int64_t(type->size))))), {}};
  }
  if (root.kind == Root::image) return {};
  if (root.is_flat && root.carrier == nullptr) flatten_root(root, type);
  const Expr whole = name_of(root);
  const Walked found = walk(whole, whole->type, at.offset, at.multiple(), nullptr);
  const uint64_t size = found.object ? found.object->type->size : 0;
  // Threads that store parts of one shared word would race.
  const bool too_wide = size > type->size && (root.kind == Root::shared ? stores || root.is_flat : root.is_flat);
  const bool is_raw = size == 1 && type->size > 1 && !root.is_flat && root.kind == Root::shared;
  if (size == 0 || too_wide || is_raw || is_pointer(found.object->type)) flatten_root(root, type);
  if (too_wide && stores && root.has_atomics) {
    refuse(root.variable->name + " has atomics, and stores that are narrower than those. Give each an array");
  }
  return {size != 0 && is_pointer(found.object->type) ? nullptr : found.object, found.rest};
}

Tracer::Location Tracer::steadied(Location location) {
  if (location.direct) {
    if (!has_effects(location.direct)) return location;
    location.direct = stable(program_, location.direct, *before_);
    return location;
  }
  for (Offset::Term& term : location.at.offset.terms) {
    if (!known_integer(term.count)) term.count = saved(program_, term.count, "position", *before_);
  }
  return location;
}

Expr Tracer::load(const Location& location) {
  if (location.direct) return location.direct;
  if (location.at.root == nullptr || is_none(location.type)) return zero(location.type);
  const bool once =
      !is_aggregate(location.type) && std::ranges::none_of(location.at.offset.terms, has_effects, &Offset::Term::count);
  return load_parts(once ? location.at : steadied(location).at, location.type);
}

Expr Tracer::load_parts(const Pointer& at, Type type) {
  if (Expr direct = resolve(at, type)) return direct;
  if (part_count(type) > most_parts) refuse("this array is too long to be copied as another type. Copy it in a loop");
  if (is_aggregate(type) && part_count(type) <= most_parts) {
    std::vector<Expr> parts;
    for (size_t i = 0; i < part_count(type); ++i) {
      const Pointer part = at.plus(int64_t(part_offset(type, i)));
      const Type held = part_type(type, i);
      if (is_array(held) && is_pointer(innermost(held)))
        refuse("an array of pointers cannot be copied whole. Copy its elements");
      parts.push_back(is_struct(type) && is_pointer(held)
                          ? flow(field_slot(type->fields[i]),
                                 {&anywhere_, Offset().plus(load_parts(part, uint64_type), 1)}, held->element)
                          : load_parts(part, held));
    }
    return construct(type, std::move(parts));
  }
  const auto [scalar, within] =
      is_aggregate(type) || is_pointer(type) ? std::pair<Expr, Offset>() : scalar_at(at, type, false);
  if (!scalar) return zero(type);
  const uint64_t size = scalar->type->size;
  if (size == type->size) return bits_as(scalar, type);
  Expr word = shifted(">>", widened(scalar, std::max(size, type->size)), within);
  for (auto byte = int64_t(size); byte < int64_t(type->size); byte += int64_t(size)) {
    word =
        binary("|", word, shifted("<<", widened(load_parts(at.plus(byte), word_type(size)), type->size), {{}, byte}));
  }
  return bits_as(convert(word, word_type(type->size)), type);
}

Expr Tracer::store(const Location& location, const Expr& value) {
  if (location.direct) return assign(location.direct, value);
  if (location.at.root == nullptr) return value;
  const bool is_split =
      is_aggregate(location.type) || (location.type->size > 1 && location.at.root->kind != Root::buffer);
  Expr kept = is_split || has_effects(value) ? saved(program_, value, "value", *before_) : value;
  store_parts(
      is_aggregate(location.type) || has_effects(location.at.offset.in_units(1)) ? steadied(location).at : location.at,
      location.type, kept);
  return kept;
}

void Tracer::store_parts(const Pointer& at, Type type, const Expr& value) {
  if (const Expr direct = resolve(at, type)) return before_->push_back(evaluate(assign(direct, value)));
  if (part_count(type) > most_parts)
    return refuse("this array is too long to be copied as another type. Copy it in a loop");
  for (size_t i = 0; i < part_count(type); ++i) {
    const Type held = part_type(type, i);
    Expr part = part_of(value, i);
    if (is_struct(type) && is_pointer(held)) part = as_integer(held_by(field_slot(type->fields[i]), part));
    store_parts(at.plus(int64_t(part_offset(type, i))), is_pointer(held) ? uint64_type : held, part);
  }
  const auto [scalar, within] = is_aggregate(type) ? std::pair<Expr, Offset>() : scalar_at(at, type, true);
  if (!scalar) return;
  const uint64_t size = scalar->type->size;
  if (size < type->size) {
    const Expr word = saved(program_, widened(value, type->size), "word", *before_);
    for (int64_t byte = 0; byte < int64_t(type->size); byte += int64_t(size)) {
      store_parts(at.plus(byte), word_type(size), convert(shifted(">>", word, {{}, byte}), word_type(size)));
    }
    return;
  }
  Expr word = value;
  if (size > type->size) {
    const Expr old = widened(scalar, size);
    Node mask = *integer(old->type, int64_t((uint64_t{1} << 8 * type->size) - 1));
    mask.is_hex = true;
    word = binary("|", binary("&", old, unary("~", shifted("<<", make(mask), within))),
                  shifted("<<", widened(value, size), within));
    word = convert(word, word_type(size));
  }
  before_->push_back(evaluate(assign(scalar, bits_as(word, scalar->type))));
}

Expr Tracer::assignment(const Expr& source, Location* target) {
  Expr given = source->kind == Node::assign ? value(source->operands[1]) : convert(integer(int_type, 1), source->type);
  if (is_pointer(innermost(source->type))) refuse("an array of pointers cannot be copied whole. Copy its elements");
  Location location = locate(source->operands[0]);
  if (location.at.root != nullptr) note_write(location.at.root);
  const bool in_lock_step =
      location.at.is_volatile && location.at.root != nullptr && location.at.root->kind == Root::shared;
  const std::string op = source->text.substr(0, source->kind == Node::assign ? 2 : 1);
  const bool as_it_is = location.direct && !in_lock_step;
  if (target != nullptr || (!as_it_is && !op.empty())) location = steadied(location);
  if (target != nullptr) *target = location;
  if (as_it_is)
    return source->kind == Node::assign ? assign(location.direct, given, op)
                                        : increment(location.direct, source->text, source->is_postfix);
  const Expr old = op.empty()           ? nullptr
                   : source->is_postfix ? saved(program_, load(location), "before", *before_)
                                        : load(location);
  if (old) given = binary(op, old, given);
  // Code that has a warp talk through volatile memory counts on each lane's reading before any writes.
  if (in_lock_step) {
    given = saved(program_, given, "value", *before_);
    before_->push_back(evaluate(builtin("warp_barrier", no_type)));
    keep_effects(store(location, given), *before_);
    before_->push_back(evaluate(builtin("warp_barrier", no_type)));
  } else {
    given = store(location, given);
  }
  return source->is_postfix ? old : given;
}

}  // namespace twinbench::translator
