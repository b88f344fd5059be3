// Pointers, loads, stores, atomics and barriers.
#include <algorithm>

#include "simulator/spirv/lowering.hpp"

namespace twinbench::sim::spirv {
namespace {

constexpr uint32_t releasing = uint32_t{spv::MemorySemanticsReleaseMask} | spv::MemorySemanticsAcquireReleaseMask |
                               spv::MemorySemanticsSequentiallyConsistentMask;

std::optional<Combine> combine_of_atomic(spv::Op op) {
  switch (op) {
    // clang-format off
    case spv::OpAtomicIAdd: case spv::OpAtomicISub: case spv::OpAtomicIIncrement: case spv::OpAtomicIDecrement:
    case spv::OpAtomicFAddEXT: return Combine::add;
    case spv::OpAtomicSMin: case spv::OpAtomicUMin: case spv::OpAtomicFMinEXT: return Combine::minimum;
    case spv::OpAtomicSMax: case spv::OpAtomicUMax: case spv::OpAtomicFMaxEXT: return Combine::maximum;
    case spv::OpAtomicAnd: return Combine::bit_and;
    case spv::OpAtomicOr: return Combine::bit_or;
    case spv::OpAtomicXor: return Combine::bit_xor;
    case spv::OpAtomicExchange: return Combine::exchange;
    case spv::OpAtomicCompareExchange: return Combine::compare_exchange;
    default: return {};
      // clang-format on
  }
}

}  // namespace

Value Lowering::value(Id id) {
  if (const auto constant = module_.constants.find(id); constant != module_.constants.end()) {
    Value made;
    for (const Scalar type : scalar_types(module_, module_.type_of(id))) {
      made.push_back(e_.integer(type, constant->second.at(made.size())));
    }
    return made;
  }
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  const Place& pointer = places_.at(id);
  if (pointer.slot) not_implemented("pointers to local variables as values");
  return {e_.add(pointer.address, e_.u64(uint64_t(pointer.layout.offset)))};
}

Place Lowering::place(Id pointer) {
  if (!values_.contains(pointer) && places_.contains(pointer)) return places_.at(pointer);
  return {.layout = {module_.type(module_.type_of(pointer)).element}, .address = scalar(pointer)};
}

Place Lowering::part(Place whole, Number index) {
  const DataType& type = module_.type(whole.layout.type);
  const std::optional<uint64_t> fixed = e_.bits(e_.bits(index) ? e_.convert(index.as_signed(), Scalar::s64) : index);
  Place made = whole;
  made.whole_variable = false;
  if (type.kind == spv::OpTypeStruct) {
    const Field& field = type.fields.at(fixed.value());
    made.name += (made.name.empty() ? "" : ".") + field.name;
    made.coherent = made.coherent || field.coherent;
  } else {
    if (type.kind != spv::OpTypeRuntimeArray && !whole.whole_variable)
      e_.check_index(index, e_.u64(type.length), whole.name);
    made.name += fixed ? "[" + std::to_string(int64_t(*fixed)) + "]" : "[]";
  }
  if (whole.slot) {
    const bool inside = type.kind == spv::OpTypeStruct || fixed.value() < type.length;
    const auto [before, inner] = part_of(module_, whole.layout.type, inside ? fixed.value() : 0);
    made.slot = *whole.slot + before;
    made.layout.type = inner;
    return made;
  }
  made.layout = part_of(module_, whole.layout, fixed.value_or(0));
  if (fixed) return made;
  const Number wide = e_.convert(index.as_signed(), Scalar::s64).as_unsigned();
  made.address = e_.apply(Op::multiply_add, wide, e_.u64(stride_of(module_, whole.layout)), whole.address);
  return made;
}

Instruction Lowering::access(Op op, const Place& at, std::span<const uint32_t> memory_operands) const {
  constexpr uint32_t seen_by_others = uint32_t{spv::MemoryAccessVolatileMask} |
                                      spv::MemoryAccessMakePointerAvailableMask |
                                      spv::MemoryAccessMakePointerVisibleMask;
  const uint32_t mask = memory_operands.empty() ? 0 : memory_operands[0];
  Instruction made{.op = op, .in = {at.address.operand}, .offset = at.layout.offset};
  if (at.coherent || (mask & seen_by_others) != 0) made.flags = Flag::is_volatile;
  const spv::Op kind = module_.type(at.layout.type).kind;
  const bool one_run = kind == spv::OpTypeInt || kind == spv::OpTypeFloat || kind == spv::OpTypeVector;
  if ((mask & spv::MemoryAccessAlignedMask) != 0 && one_run && !at.layout.row_major) {
    // No hardware needs more alignment than an access has bytes.
    const uint64_t bytes = size_in_memory(module_, at.layout.type);
    made.alignment = uint8_t(std::min<uint64_t>({memory_operands[1], bytes & (0 - bytes), 16}));
  }
  return made;
}

Value Lowering::load(const Place& from, std::span<const uint32_t> memory_operands) {
  Value loaded;
  const size_t count = scalar_types(module_, from.layout.type).size();
  if (from.slot) {
    for (size_t slot = *from.slot; loaded.size() < count; ++slot) {
      if (!known_[slot].present()) known_[slot] = e_.apply(Op::move, slots_[slot]).operand;
      loaded.push_back({known_[slot], slots_[slot].type});
    }
    return loaded;
  }
  for_each_run(module_, from.layout, [&](int64_t offset, Scalar type, uint32_t run) {
    Instruction made = access(Op::load, from, memory_operands);
    made.type = type == Scalar::boolean ? Scalar::u32 : type;
    made.offset = offset;
    made.count = uint8_t(run);
    for (uint32_t i = 0; i < run; ++i) made.out[i] = program_.add_register();
    e_.emit(made);
    for (uint32_t i = 0; i < run; ++i) {
      const Number number{made.out[i], made.type};
      loaded.push_back(type == Scalar::boolean ? e_.compare(number, greater, 0) : number);
    }
  });
  return loaded;
}

void Lowering::store(const Place& to, const Value& scalars, std::span<const uint32_t> memory_operands) {
  size_t next = 0;
  if (to.slot) {
    for (size_t slot = *to.slot; next < scalars.size(); ++slot) {
      known_[slot] = scalars[next++].operand;
      e_.emit({.op = Op::move, .type = slots_[slot].type, .out = {slots_[slot].operand}, .in = {known_[slot]}});
    }
    return;
  }
  for_each_run(module_, to.layout, [&](int64_t offset, Scalar type, uint32_t run) {
    Instruction made = access(Op::store, to, memory_operands);
    made.type = type == Scalar::boolean ? Scalar::u32 : type;
    made.offset = offset;
    made.count = uint8_t(run);
    for (uint32_t i = 0; i < run; ++i) {
      const Number number = scalars.at(next++);
      made.in[1 + i] = (type == Scalar::boolean ? e_.select(number, e_.u32(1), e_.u32(0)) : number).operand;
    }
    e_.emit(made);
  });
}

Scope Lowering::scope_of(Id scope) const {
  if (literal(scope) == spv::ScopeWorkgroup) return Scope::workgroup;
  return literal(scope) == spv::ScopeSubgroup || literal(scope) == spv::ScopeInvocation ? Scope::subgroup
                                                                                        : Scope::device;
}

void Lowering::atomic(const Statement& s) {
  const Place at = place(s[0]);
  if (at.slot) not_implemented("atomics on a local variable");
  Instruction made = access(Op::atomic, at, {});
  Number model{{}, scalar_type(module_, at.layout.type)};
  if (s.op == spv::OpAtomicSMin || s.op == spv::OpAtomicSMax) model = model.as_signed();
  if (s.op == spv::OpAtomicUMin || s.op == spv::OpAtomicUMax) model = model.as_unsigned();
  made.type = model.type;
  made.scope = scope_of(s[1]);
  made.flags = (literal(s[2]) & releasing) != 0 ? Flag::release : 0;
  if (const auto combine = combine_of_atomic(s.op)) {
    made.combine = *combine;
  } else {
    made.op = s.op == spv::OpAtomicLoad ? Op::load : Op::store;
    made.flags |= Flag::is_atomic;
  }
  if (s.op == spv::OpAtomicCompareExchange) {
    made.in[1] = scalar(s[5]).operand;
    made.in[2] = scalar(s[4]).operand;
  } else if (s.op == spv::OpAtomicIIncrement || s.op == spv::OpAtomicIDecrement) {
    made.in[1] = e_.like(model, s.op == spv::OpAtomicIIncrement ? 1 : -1).operand;
  } else if (s.op != spv::OpAtomicLoad) {
    made.in[1] = (s.op == spv::OpAtomicISub ? e_.apply(Op::negate, scalar(s[3])) : scalar(s[3])).operand;
  }
  if (s.op == spv::OpAtomicStore) return e_.emit(made);
  values_[s.result] = {e_.result(scalar_type(module_, s.type), made)};
}

void Lowering::fence(Id scope, Id semantics) {
  constexpr uint32_t buffers = uint32_t{spv::MemorySemanticsUniformMemoryMask} | spv::MemorySemanticsImageMemoryMask;
  if (literal(semantics) == 0) return;
  const Scope widest = (literal(semantics) & buffers) != 0 ? Scope::device : Scope::workgroup;
  e_.emit({.op = Op::fence, .scope = std::min(scope_of(scope), widest)});
}

bool Lowering::lower_access(const Statement& s) {
  if (combine_of_atomic(s.op) || s.op == spv::OpAtomicLoad || s.op == spv::OpAtomicStore) {
    atomic(s);
    return true;
  }
  switch (s.op) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: {
      Place reached = place(s[0]);
      for (const Id index : s.operands.subspan(1)) reached = part(std::move(reached), scalar(index));
      places_[s.result] = std::move(reached);
      return true;
    }
    case spv::OpCopyObject:
      if (values_.contains(s[0]) || !places_.contains(s[0])) return false;
      places_[s.result] = place(s[0]);
      return true;
    case spv::OpLoad:
      values_[s.result] = load(place(s[0]), s.operands.subspan(1));
      return true;
    case spv::OpStore:
      store(place(s[0]), value(s[1]), s.operands.subspan(2));
      return true;
    case spv::OpCopyMemory:
      store(place(s[0]), load(place(s[1])));
      return true;
    case spv::OpArrayLength: {
      const Layout array = part_of(module_, place(s[0]).layout, s[1]);
      const Number start = e_.add(place(s[0]).address, e_.u64(uint64_t(array.offset)));
      const Number length = e_.divide(e_.apply(Op::bytes_after, start), e_.u64(stride_of(module_, array)));
      values_[s.result] = {e_.convert(length, Scalar::u32)};
      return true;
    }
    case spv::OpMemoryBarrier:
      fence(s[0], s[1]);
      return true;
    case spv::OpControlBarrier: {
      const bool whole_group = literal(s[0]) == spv::ScopeWorkgroup;
      if (scope_of(s[1]) > scope_of(s[0])) fence(s[1], s[2]);
      e_.emit({.op = whole_group ? Op::barrier : Op::subgroup_barrier});
      shader_.uses_subgroups = shader_.uses_subgroups || !whole_group;
      return true;
    }
    default:
      return false;
  }
}

}  // namespace twinbench::sim::spirv
