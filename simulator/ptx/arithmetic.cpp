// PTX's integer and float arithmetic.
#include "simulator/machine/floats.hpp"
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

struct SimpleOperation {
  std::string_view name;
  Op op;
  size_t operands;
};

constexpr SimpleOperation float_operations[] = {{"add", Op::add, 2},
                                                {"sub", Op::subtract, 2},
                                                {"mul", Op::multiply, 2},
                                                {"fma", Op::multiply_add, 3},
                                                {"mad", Op::multiply_add, 3},
                                                {"div", Op::divide, 2},
                                                {"rcp", Op::divide, 1},
                                                {"abs", Op::absolute, 1},
                                                {"neg", Op::negate, 1},
                                                {"min", Op::minimum, 2},
                                                {"max", Op::maximum, 2},
                                                {"sqrt", Op::sqrt, 1},
                                                {"rsqrt", Op::reciprocal_sqrt, 1},
                                                {"sin", Op::sin, 1},
                                                {"cos", Op::cos, 1},
                                                {"lg2", Op::log2, 1},
                                                {"ex2", Op::exp2, 1},
                                                {"tanh", Op::tanh, 1}};

constexpr SimpleOperation integer_operations[] = {
    {"add", Op::add, 2},      {"sub", Op::subtract, 2}, {"div", Op::divide, 2},  {"rem", Op::remainder, 2},
    {"abs", Op::absolute, 1}, {"neg", Op::negate, 1},   {"min", Op::minimum, 2}, {"max", Op::maximum, 2}};

template <size_t Size>
const SimpleOperation* find_operation(const SimpleOperation (&operations)[Size], std::string_view name) {
  for (const SimpleOperation& operation : operations) {
    if (operation.name == name) return &operation;
  }
  return nullptr;
}

Scalar without_sign(Scalar type) { return is_signed(type) ? static_cast<Scalar>(static_cast<int>(type) - 4) : type; }

// Applies the instruction to each half of packed operands, or once to plain ones.
void apply_to_elements(Builder& builder, Instruction instruction, const PackedType& packed, size_t operands) {
  const Scalar type = packed.type;
  const Scalar whole = packed.count == 2 ? Scalar::u32 : type;
  const bool relu = builder.take("relu");
  if (builder.argument_count() != operands + 1) builder.refuse();
  std::vector<Operand> results;
  for (uint32_t element = 0; element < packed.count; ++element) {
    for (size_t i = 0; i < operands; ++i) instruction.in[i] = builder.unpack(builder.read(i + 1, whole), type, element);
    if (builder.name() == "rcp") instruction.in = {builder.constant(encode_float(1, type)), instruction.in[0]};
    Operand result = builder.compute(instruction);
    if (relu)
      result = builder.compute(
          {.op = Op::maximum, .type = type, .in = {result, builder.constant(0)}, .flags = Flag::propagate_nan});
    results.push_back(result);
  }
  builder.write_result(builder.pack(results, type), whole);
}

// It multiplies by the reciprocal, which is zero for a divisor above 2^126.
void lower_approximate_division(Builder& builder, Instruction division) {
  constexpr Scalar f32 = Scalar::f32;
  const Operand divisor = builder.read(2, f32);
  const Operand huge = builder.compare(Relation::greater, f32, builder.compute(Op::absolute, f32, divisor),
                                       builder.constant(encode_float(0x1p126, f32)));
  const Operand infinite = builder.compute(Op::multiply, f32, divisor, builder.constant(infinity_bits(f32)));
  division.in = {builder.read(1, f32), builder.compute(Op::select, f32, infinite, divisor, huge)};
  builder.write_result(builder.compute(division), f32);
}

void lower_float(Builder& builder, const SimpleOperation& operation, const PackedType& packed) {
  Instruction instruction{.op = operation.op, .type = packed.type};
  const std::optional<Rounding> rounding = builder.take_rounding();
  instruction.rounding = rounding.value_or(Rounding::nearest_even);
  const bool approximate = builder.take("approx");
  if (approximate || builder.take("full")) instruction.flags |= Flag::approximate;
  if (builder.take("ftz")) instruction.flags |= Flag::flush_subnormals;
  if (builder.take("sat")) instruction.flags |= Flag::saturate;
  if (builder.take("NaN")) instruction.flags |= Flag::propagate_nan;
  if (!rounding && (operation.op == Op::add || operation.op == Op::subtract || operation.op == Op::multiply))
    instruction.flags |= Flag::may_fuse;
  if (approximate && operation.name == "div" && packed.type == Scalar::f32)
    return lower_approximate_division(builder, instruction);
  apply_to_elements(builder, instruction, packed, operation.operands);
}

// Adds or subtracts with the carry flag, in and out as the opcode says.
void finish_with_carry(Builder& builder, Op op, Scalar type, Operand a, Operand b) {
  type = without_sign(type);
  const auto overflows = [&](Operand before, Operand after) {
    return builder.compare(op == Op::add ? Relation::less : Relation::greater, type, after, before);
  };
  const Operand partial = builder.compute(op, type, a, b);
  const Operand result = builder.name().ends_with('c')
                             ? builder.compute(op, type, partial, builder.convert(type, Scalar::boolean, builder.carry))
                             : partial;
  if (builder.take("cc")) {
    builder.emit({.op = Op::bit_or,
                  .type = Scalar::boolean,
                  .out = {builder.carry},
                  .in = {overflows(a, partial), overflows(partial, result)}});
  }
  builder.write_result(result, type);
}

// mul, mad and madc.
void lower_product(Builder& builder, Scalar type, bool carries) {
  const std::optional<size_t> part = builder.take_one_of({"lo", "hi", "wide"});
  if (!part || (part == 2U && bits_of(type) == 64)) builder.refuse();
  constexpr Op ops[] = {Op::multiply, Op::multiply_high, Op::multiply_wide};
  const Scalar result = part == 2U ? static_cast<Scalar>(static_cast<int>(type) + 1) : type;
  const Operand a = builder.read(1, type);
  const Operand b = builder.read(2, type);
  if (builder.name() == "mul") return builder.write_result(builder.compute(ops[*part], type, a, b), result);
  const Operand c = builder.read(3, result);
  if (part == 0U && !carries) return builder.write_result(builder.compute(Op::multiply_add, type, a, b, c), type);
  const Operand product = builder.compute(ops[*part], type, a, b);
  if (carries) return finish_with_carry(builder, Op::add, result, product, c);
  builder.write_result(builder.compute({.op = Op::add,
                                        .type = result,
                                        .in = {product, c},
                                        .flags = builder.take("sat") ? uint16_t{Flag::saturate} : uint16_t{}}),
                       result);
}

// mul24 and mad24.
void lower_short_product(Builder& builder, Scalar type) {
  const std::optional<size_t> part = builder.take_one_of({"lo", "hi"});
  if (!part || bits_of(type) != 32) builder.refuse();
  const auto factor = [&](size_t i) {
    return builder.compute(Op::extract_bits, type, builder.read(i, type), builder.constant(0), builder.constant(24));
  };
  Operand result =
      builder.compute(Op::shift_right, Scalar::u64, builder.compute(Op::multiply_wide, type, factor(1), factor(2)),
                      builder.constant(16 * *part));
  if (builder.name() == "mad24") result = builder.compute(Op::add, type, result, builder.read(3, type));
  builder.write_result(result, type);
}

// dp4a and dp2a.
void lower_dot_product(Builder& builder, Scalar a_type) {
  const Scalar b_type = builder.take_type();
  const uint64_t terms = builder.name() == "dp4a" ? 4 : 2;
  const uint64_t first_byte = terms == 2 && builder.take_one_of({"lo", "hi"}) == 1U ? 2 : 0;
  Operand sum = builder.read(3, Scalar::u32);
  for (uint64_t i = 0; i < terms; ++i) {
    const Operand a = builder.compute(Op::extract_bits, a_type, builder.read(1, a_type),
                                      builder.constant(i * 32 / terms), builder.constant(32 / terms));
    const Operand b = builder.compute(Op::extract_bits, b_type, builder.read(2, b_type),
                                      builder.constant((first_byte + i) * 8), builder.constant(8));
    sum = builder.compute(Op::multiply_add, Scalar::u32, a, b, sum);
  }
  builder.write_result(sum, Scalar::u32);
}

void lower_absolute_difference(Builder& builder, Scalar type) {
  const Operand a = builder.read(1, type);
  const Operand b = builder.read(2, type);
  const Operand difference = builder.compute(Op::subtract, type, builder.compute(Op::maximum, type, a, b),
                                             builder.compute(Op::minimum, type, a, b));
  builder.write_result(builder.compute(Op::add, type, difference, builder.read(3, type)), type);
}

void lower_integer(Builder& builder, const PackedType& packed) {
  const std::string_view name = builder.name();
  const Scalar type = packed.type;
  const bool carries = name.ends_with('c') || builder.has("cc");
  const SimpleOperation* simple = find_operation(integer_operations, name);
  if (type == Scalar::boolean) builder.refuse();
  if (simple != nullptr && !carries) {
    const uint16_t flags = builder.take("sat") ? Flag::saturate : 0;
    return apply_to_elements(builder, {.op = simple->op, .type = type, .flags = flags}, packed, simple->operands);
  }
  if (packed.count != 1) builder.refuse();
  if (name == "mul" || name == "mad" || name == "madc") return lower_product(builder, type, carries);
  if (name == "mul24" || name == "mad24") return lower_short_product(builder, type);
  if (name == "dp4a" || name == "dp2a") return lower_dot_product(builder, type);
  if (name == "sad") return lower_absolute_difference(builder, type);
  if (!name.starts_with("add") && !name.starts_with("sub")) builder.refuse();
  finish_with_carry(builder, name.starts_with("add") ? Op::add : Op::subtract, type, builder.read(1, type),
                    builder.read(2, type));
}

}  // namespace

bool lower_arithmetic(Builder& builder) {
  const SimpleOperation* on_floats = find_operation(float_operations, builder.name());
  if (on_floats == nullptr &&
      !builder.is_one_of({"rem", "addc", "subc", "madc", "mul24", "mad24", "dp4a", "dp2a", "sad"}))
    return false;
  const PackedType packed = builder.take_packed_type();
  if (!is_float(packed.type)) {
    lower_integer(builder, packed);
  } else if (on_floats != nullptr) {
    lower_float(builder, *on_floats, packed);
  } else {
    builder.refuse();
  }
  return true;
}

}  // namespace twinbench::sim::ptx
