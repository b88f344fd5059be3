// PTX's loads, stores, atomics and asynchronous copies.
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

std::optional<Scope> take_scope(Builder& builder) {
  const std::optional<size_t> scope = builder.take_one_of({"cta", "gpu", "sys"});
  return scope ? std::optional(scope == 0U ? Scope::workgroup : Scope::device) : std::nullopt;
}

uint8_t take_vector_size(Builder& builder) {
  const std::optional<size_t> size = builder.take_one_of({"v2", "v4"});
  return size ? static_cast<uint8_t>(2 << *size) : 1;
}

// A scalar parameter is a register.
void access_parameter(Builder& builder, const ParameterHome& home, const Argument& address, Scalar type, bool loads) {
  if (address.parts[0].number.bits != 0) builder.refuse();
  if (loads) return builder.write_result(home.in_register, type);
  builder.emit({.op = Op::move, .type = type, .out = {home.in_register}, .in = {builder.read(1, type)}});
}

void lower_load_or_store(Builder& builder) {
  const bool loads = builder.name() != "st";
  const Argument& address = builder.argument(loads ? 1 : 0);
  const Scalar type = builder.take_type();
  const uint8_t count = take_vector_size(builder);
  take_address_space(builder);
  builder.ignore({"L1::", "L2::"});
  const ParameterHome* const home = builder.parameter_at(address);
  if (home != nullptr && home->in_register.present()) {
    if (count != 1) builder.refuse();
    return access_parameter(builder, *home, address, type, loads);
  }
  Instruction access = builder.access_to(address);
  access.op = loads ? Op::load : Op::store;
  access.type = type;
  access.count = count;
  if (access.alignment == 0) access.alignment = home != nullptr ? 1 : static_cast<uint8_t>(bytes_of(type) * count);
  if (const std::optional<size_t> order = builder.take_one_of({"relaxed", "acquire", "release"})) {
    access.flags = Flag::is_atomic | (order == 2U ? Flag::release : 0);
    access.scope = take_scope(builder).value_or(Scope::device);
  } else if (builder.take_one_of({"volatile", "cv"})) {
    access.flags = Flag::is_volatile;
  }
  builder.take_one_of({"weak", "ca", "cg", "cs", "lu", "wb", "wt"});
  builder.take("nc");
  const std::vector<Argument> values = builder.elements(builder.argument(loads ? 0 : 1), count);
  for (uint32_t i = 0; i < count; ++i) {
    if (loads) access.out[i] = builder.linker.program.add_register();
    if (!loads) access.in[i + 1] = builder.read(values[i], type);
  }
  builder.emit(access);
  for (uint32_t i = 0; i < count && loads; ++i) builder.write(values[i], access.out[i], type);
}

// atom and red.
void lower_atomic(Builder& builder) {
  const size_t first = builder.name() == "atom" ? 1 : 0;
  Instruction atomic = builder.access_to(builder.argument(first));
  const std::optional<size_t> combine =
      builder.take_one_of({"add", "", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  if (!combine) builder.refuse();
  const PackedType packed = builder.take_packed_type();
  const Scalar whole = packed.count == 2 ? Scalar::u32 : packed.type;
  const uint8_t count = take_vector_size(builder);
  take_address_space(builder);
  builder.ignore({"L2::", "noftz"});
  atomic.op = Op::atomic;
  atomic.type = packed.type;
  atomic.combine = static_cast<Combine>(*combine);
  atomic.scope = take_scope(builder).value_or(Scope::device);
  if (builder.take_one_of({"relaxed", "acquire", "release", "acq_rel"}) >= 2U) atomic.flags |= Flag::release;
  if (atomic.type == Scalar::f32) atomic.flags |= Flag::flush_subnormals;
  if (atomic.combine == Combine::compare_exchange) atomic.in[2] = builder.read(first + 2, whole);

  // Each element is atomic by itself.
  atomic.alignment = static_cast<uint8_t>(bytes_of(whole) * count);
  std::vector<Operand> results;
  for (const Argument& value : builder.elements(builder.argument(first + 1), count)) {
    std::vector<Operand> olds;
    for (uint32_t i = 0; i < packed.count; ++i) {
      atomic.in[1] = builder.unpack(builder.read(value, whole), packed.type, i);
      olds.push_back(builder.compute(atomic));
      atomic.offset = static_cast<int64_t>(static_cast<uint64_t>(atomic.offset) + bytes_of(packed.type));
      atomic.alignment = 0;
      atomic.flags |= Flag::synthetic;
    }
    results.push_back(builder.pack(olds, packed.type));
  }
  for (uint32_t i = 0; i < count && first == 1; ++i)
    builder.write(builder.elements(builder.argument(0), count)[i], results[i], whole);
}

// The copy is made at once, so a wait that is missing is not found.
void lower_asynchronous_copy(Builder& builder) {
  if (!builder.take("async")) builder.refuse();
  if (builder.take_one_of({"commit_group", "wait_group", "wait_all"})) return;
  if (!builder.take_one_of({"ca", "cg"})) builder.refuse();
  take_address_space(builder);
  take_address_space(builder);
  const size_t hints = builder.take("L2::cache_hint") ? 1 : 0;
  builder.ignore({"L2::"});
  const uint64_t bytes = builder.argument(2).number.bits;
  if (bytes != 4 && bytes != 8 && bytes != 16) builder.refuse();
  Instruction load = builder.access_to(builder.argument(1));
  Instruction store = builder.access_to(builder.argument(0));
  load.op = Op::load;
  store.op = Op::store;
  load.count = store.count = static_cast<uint8_t>(bytes / 4);
  load.alignment = store.alignment = static_cast<uint8_t>(bytes);
  for (uint32_t i = 0; i < load.count; ++i) {
    load.out[i] = store.in[i + 1] = builder.linker.program.add_register();
    builder.emit({.out = {load.out[i]}, .in = {builder.constant(0)}});
  }
  if (builder.argument_count() == 3 + hints) {
    builder.emit(load);
    return builder.emit(store);
  }
  // Fewer bytes may be read, and the rest are zero.
  Operand wanted = builder.read(3, Scalar::u32);
  if (builder.is_predicate(builder.argument(3)))
    wanted = builder.compute(Op::select, Scalar::u32, builder.constant(0), builder.constant(bytes), wanted);
  builder.emit_if(builder.compare(Relation::greater | Relation::equal, Scalar::u32, wanted, builder.constant(bytes)),
                  {load});
  for (uint64_t i = 0; i + 1 < bytes; ++i) {
    const Operand byte = builder.linker.program.add_register();
    const Operand to = load.out[i / 4];
    const Operand beyond = builder.compute(Op::subtract, Scalar::u32, wanted, builder.constant(i + 1));
    builder.emit_if(
        builder.compare(Relation::less, Scalar::u32, beyond, builder.constant(bytes - i - 1)),
        {{.op = Op::load,
          .type = Scalar::u8,
          .out = {byte},
          .in = {load.in[0]},
          .offset = static_cast<int64_t>(static_cast<uint64_t>(load.offset) + i),
          .flags = Flag::synthetic},
         {.op = Op::insert_bits, .out = {to}, .in = {to, byte, builder.constant(i % 4 * 8), builder.constant(8)}}});
  }
  builder.emit(store);
}

void lower_space_test(Builder& builder) {
  const std::optional<size_t> space =
      builder.take_one_of({"global", "const", "shared", "local", "shared::cta", "shared::cluster"});
  if (!space) builder.refuse();
  const auto index = static_cast<uint32_t>(*space < 4 ? static_cast<Space>(*space) : Space::shared);
  builder.write_result(builder.compute({.op = Op::is_in_space, .in = {builder.read(1, Scalar::u64)}, .index = index}),
                       Scalar::boolean);
}

}  // namespace

void take_address_space(Builder& builder) {
  builder.take_one_of({"global", "shared", "shared::cta", "local", "const", "param", "param::entry", "param::func"});
}

bool lower_memory(Builder& builder) {
  if (builder.is_one_of({"ld", "ldu", "st"})) {
    lower_load_or_store(builder);
  } else if (builder.is_one_of({"atom", "red"})) {
    lower_atomic(builder);
  } else if (builder.name() == "cvta") {
    builder.take("to");
    take_address_space(builder);
    const Scalar type = builder.take_type();
    builder.write_result(builder.read(1, type), type);
  } else if (builder.name() == "isspacep") {
    lower_space_test(builder);

  } else if (builder.name() == "cp") {
    lower_asynchronous_copy(builder);
  } else if (builder.name() == "fence" || builder.name() == "membar") {
    builder.take_one_of({"sc", "acq_rel", "acquire", "release"});
    const std::optional<Scope> scope = builder.take("gl") ? Scope::device : take_scope(builder);
    if (!scope) builder.refuse();
    builder.emit({.op = Op::fence, .scope = *scope});
  } else if (builder.is_one_of({"prefetch", "prefetchu", "nanosleep", "griddepcontrol", "pmevent"})) {
    builder.ignore({""});  // these change only when things happen
  } else {
    return false;
  }
  return true;
}

}  // namespace twinbench::sim::ptx
