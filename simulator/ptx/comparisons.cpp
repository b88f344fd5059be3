// PTX's comparisons, selections and conversions.
#include "simulator/machine/floats.hpp"
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

uint16_t take_flush(Builder& builder) { return builder.take("ftz") ? Flag::flush_subnormals : 0; }

uint8_t take_relations(Builder& builder) {
  // Each name's position is the union of the relations for which it holds.
  const std::optional<size_t> relations = builder.take_one_of(
      {"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (relations) return static_cast<uint8_t>(*relations);
  constexpr uint8_t unsigned_relations[] = {Relation::less, Relation::less | Relation::equal, Relation::greater,
                                            Relation::greater | Relation::equal};
  const std::optional<size_t> on_unsigned = builder.take_one_of({"lo", "ls", "hi", "hs"});
  if (!on_unsigned) builder.refuse();
  return unsigned_relations[*on_unsigned];
}

// set and setp.
void lower_set(Builder& builder) {
  const bool to_predicate = builder.name() == "setp";
  const PackedType result = to_predicate ? PackedType{} : builder.take_packed_type();
  const PackedType source = builder.take_packed_type();
  const Scalar whole = source.count == 2 ? Scalar::u32 : source.type;
  Instruction comparison{
      .op = Op::compare, .type = source.type, .flags = take_flush(builder), .relations = take_relations(builder)};
  const std::optional<size_t> logic = builder.take_one_of({"and", "or", "xor"});
  std::vector<Operand> outcomes;
  for (uint32_t i = 0; i < source.count; ++i) {
    comparison.in = {builder.unpack(builder.read(1, whole), source.type, i),
                     builder.unpack(builder.read(2, whole), source.type, i)};
    outcomes.push_back(builder.compute(comparison));
  }
  if (to_predicate && source.count == 1) outcomes.push_back(builder.compute(Op::bit_not, Scalar::boolean, outcomes[0]));
  for (Operand& outcome : outcomes) {
    constexpr Op ops[] = {Op::bit_and, Op::bit_or, Op::bit_xor};
    if (logic) outcome = builder.compute(ops[*logic], Scalar::boolean, outcome, builder.read(3, Scalar::boolean));
  }
  if (to_predicate) {
    builder.write_result(outcomes[0], Scalar::boolean);
    return builder.write_predicate(outcomes[1]);
  }
  const Scalar element = source.count == 2 && !is_float(result.type) ? Scalar::u16 : result.type;
  const Operand truth = builder.constant(is_float(element) ? encode_float(1, element) : low_bits(bits_of(element)));
  for (Operand& outcome : outcomes) outcome = builder.compute(Op::select, element, truth, builder.constant(0), outcome);
  builder.write_result(builder.pack(outcomes, element), source.count == 2 ? Scalar::u32 : element);
}

// selp and slct.
void lower_selection(Builder& builder) {
  const Scalar type = builder.take_type();
  const Scalar tested = builder.name() == "selp" ? Scalar::boolean : builder.take_type();
  Operand condition = builder.read(3, tested);
  if (builder.name() == "slct") {
    condition = builder.compute({.op = Op::compare,
                                 .type = tested,
                                 .in = {condition, builder.constant(0)},
                                 .flags = take_flush(builder),
                                 .relations = Relation::greater | Relation::equal});
  }
  builder.write_result(builder.compute(Op::select, type, builder.read(1, type), builder.read(2, type), condition),
                       type);
}

void lower_float_test(Builder& builder) {
  const Scalar type = builder.take_type();
  const std::optional<size_t> test =
      builder.take_one_of({"finite", "infinite", "number", "notanumber", "subnormal", "normal"});
  if (!test || !is_float(type)) builder.refuse();
  const uint64_t infinity = infinity_bits(type);
  const uint64_t least_normal = uint64_t{1} << fraction_bits(type);
  const std::pair<uint64_t, uint64_t> ranges[] = {{0, infinity - 1},     {infinity, infinity},
                                                  {0, infinity},         {infinity + 1, sign_bit(type)},
                                                  {1, least_normal - 1}, {least_normal, infinity - 1}};
  const auto [lowest, highest] = ranges[*test];
  const Operand magnitude =
      builder.compute(Op::bit_and, Scalar::u64, builder.read(1, type), builder.constant(sign_bit(type) - 1));
  Operand holds = builder.compare(Relation::less | Relation::equal, Scalar::u64,
                                  builder.compute(Op::subtract, Scalar::u64, magnitude, builder.constant(lowest)),
                                  builder.constant(highest - lowest));
  if (test == 5U) {  // PTX counts zero as normal
    holds = builder.compute(Op::bit_or, Scalar::boolean, holds,
                            builder.compare(Relation::equal, Scalar::u64, magnitude, builder.constant(0)));
  }
  builder.write_result(holds, Scalar::boolean);
}

// To the 10 fraction bits of TF32, with ties away from zero.
void lower_tf32_conversion(Builder& builder) {
  constexpr Scalar u32 = Scalar::u32;
  if (!builder.take("rna") || builder.take_type() != Scalar::f32) builder.refuse();
  const Operand x = builder.read(1, Scalar::f32);
  const Operand finite =
      builder.compare(Relation::less, u32, builder.compute(Op::bit_and, u32, x, builder.constant(0x7fffffff)),
                      builder.constant(0x7f800000));
  const Operand rounded =
      builder.compute(Op::select, u32, builder.compute(Op::add, u32, x, builder.constant(0x1000)), x, finite);
  builder.write_result(builder.compute(Op::bit_and, u32, rounded, builder.constant(0xffffe000)), u32);
}

void lower_conversion(Builder& builder) {
  if (builder.take("tf32")) return lower_tf32_conversion(builder);
  const PackedType to = builder.take_packed_type();
  const Scalar from = builder.take_type();
  const std::optional<Rounding> to_whole = builder.take_rounding("i");
  Instruction conversion{.op = to_whole && is_float(to.type) ? Op::round : Op::convert, .type = to.type, .from = from};
  if ((conversion.op == Op::round && from != to.type) || (to.count == 2 && from != Scalar::f32)) builder.refuse();
  conversion.rounding = to_whole ? *to_whole : builder.take_rounding().value_or(Rounding::nearest_even);
  const uint16_t flush = take_flush(builder);
  const bool relu = builder.take("relu");
  // ".ftz" is about f32 alone.
  const bool only_f32 = (from == Scalar::f32 || !is_float(from)) && (to.type == Scalar::f32 || !is_float(to.type));
  conversion.flags = (builder.take("sat") ? Flag::saturate : 0) | (only_f32 ? flush : 0);
  const auto flushed = [&](Operand value, Scalar type) {
    if (flush == 0 || only_f32 || type != Scalar::f32) return value;
    return builder.compute({.op = Op::convert, .type = type, .in = {value}, .flags = flush, .from = type});
  };
  std::vector<Operand> results;
  for (uint32_t i = to.count; i > 0; --i) {
    conversion.in[0] = flushed(builder.read(i, from), from);
    Operand result = flushed(builder.compute(conversion), to.type);
    if (relu)
      result = builder.compute(
          {.op = Op::maximum, .type = to.type, .in = {result, builder.constant(0)}, .flags = Flag::propagate_nan});
    results.push_back(result);
  }
  builder.write_result(builder.pack(results, to.type), to.count == 2 ? Scalar::u32 : to.type);
}

}  // namespace

bool lower_comparison_or_conversion(Builder& builder) {
  if (builder.is_one_of({"set", "setp"})) {
    lower_set(builder);
  } else if (builder.is_one_of({"selp", "slct"})) {
    lower_selection(builder);
  } else if (builder.name() == "testp") {
    lower_float_test(builder);
  } else if (builder.name() == "cvt") {
    lower_conversion(builder);
  } else {
    return false;
  }
  return true;
}

}  // namespace twinbench::sim::ptx
