// PTX's moves, logic, shifts and operations on bit fields.
#include "simulator/machine/floats.hpp"
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

constexpr Scalar bit_word = Scalar::u32;

// "mov.b64 d, {low, high}" packs, and "mov.b64 {low, high}, a" unpacks.
void lower_move(Builder& builder, Scalar type) {
  const bool unpacks = builder.argument(0).parts.size() > 1;
  const std::vector<Argument>& parts = builder.argument(unpacks ? 0 : 1).parts;
  if (parts.size() < 2) return builder.write_result(builder.read(1, type), type);
  const std::optional<Scalar> part = scalar_named("b" + std::to_string(bits_of(type) / parts.size()));
  if (!part || (parts.size() != 2 && parts.size() != 4)) builder.refuse();
  std::vector<Operand> values;
  for (uint32_t i = 0; i < parts.size(); ++i) {
    values.push_back(unpacks ? builder.unpack(builder.read(1, type), *part, i) : builder.read(parts[i], *part));
  }
  if (!unpacks) return builder.write_result(builder.pack(values, *part), type);
  for (uint32_t i = 0; i < parts.size(); ++i) builder.write(parts[i], values[i], *part);
}

// The function of three words that a table of 2^count bits gives, split on the last `count` of them.
Operand look_up_table(Builder& builder, uint64_t table, uint32_t count) {
  const uint32_t half = (1U << count) / 2;
  table &= low_bits(1U << count);
  if (table == 0 || table == low_bits(1U << count)) return builder.constant(table == 0 ? 0 : low_bits(32));
  const Operand if_clear = look_up_table(builder, table, count - 1);
  if (table >> half == (table & low_bits(half))) return if_clear;
  const Operand input = builder.read(4 - count, bit_word);
  return builder.compute(
      Op::bit_or, bit_word,
      builder.compute(Op::bit_and, bit_word, input, look_up_table(builder, table >> half, count - 1)),
      builder.compute(Op::bit_and, bit_word, builder.compute(Op::bit_not, bit_word, input), if_clear));
}

// A count of bits, which ".wrap" takes modulo 32 and ".clamp" limits to 32.
Operand bit_count(Builder& builder, size_t argument, bool clamps) {
  return builder.compute(clamps ? Op::minimum : Op::bit_and, bit_word, builder.read(argument, bit_word),
                         builder.constant(clamps ? 32 : 31));
}

bool take_clamping(Builder& builder) {
  const std::optional<size_t> mode = builder.take_one_of({"wrap", "clamp"});
  if (!mode) builder.refuse();
  return mode == 1U;
}

Operand funnel_shift(Builder& builder) {
  const bool left = builder.take_one_of({"l", "r"}) == 0U;
  const Operand count = bit_count(builder, 3, take_clamping(builder));
  const Operand both = builder.pack({builder.read(1, bit_word), builder.read(2, bit_word)}, bit_word);
  return builder.unpack(builder.compute(left ? Op::shift_left : Op::shift_right, Scalar::u64, both, count), bit_word,
                        left ? 1 : 0);
}

Operand find_bit(Builder& builder, Scalar type) {
  const Operand position = builder.compute(Op::highest_one, type, builder.read(1, type));
  if (builder.name() == "bfind" && !builder.take("shiftamt")) return position;
  const Operand from_top = builder.compute(Op::subtract, bit_word, builder.constant(bits_of(type) - 1), position);
  if (builder.name() == "clz") return from_top;
  return builder.compute(Op::select, bit_word, position, from_top,
                         builder.compare(Relation::less, Scalar::s32, position, builder.constant(0)));
}

// fns: the position of the nth one from a bit on, upwards or, for a negative n, downwards.
Operand find_nth_one(Builder& builder) {
  const auto compute = [&](Op op, Operand a, Operand b = {}, Operand c = {}) {
    return builder.compute(op, bit_word, a, b, c);
  };
  const Operand count = builder.read(3, bit_word);
  const Operand downwards = builder.compare(Relation::less, Scalar::s32, count, builder.constant(0));
  const auto mirrored = [&](Operand position) {
    return compute(Op::select, compute(Op::bit_xor, position, builder.constant(31)), position, downwards);
  };
  const Operand start = mirrored(builder.read(2, bit_word));
  const Operand mask = builder.read(1, bit_word);
  Operand ones = compute(Op::shift_right, compute(Op::select, compute(Op::reverse_bits, mask), mask, downwards), start);
  ones = compute(Op::select, compute(Op::bit_and, ones, builder.constant(1)), ones,
                 builder.compare(Relation::equal, bit_word, count, builder.constant(0)));
  const Operand wanted = compute(Op::maximum, builder.compute(Op::absolute, Scalar::s32, count), builder.constant(1));
  const auto too_few_in = [&](Operand bits) {
    return builder.compare(Relation::less, bit_word, compute(Op::count_ones, bits), wanted);
  };
  Operand passed = builder.constant(0);
  for (uint64_t stride = 16; stride != 0; stride /= 2) {
    const Operand further = compute(Op::add, passed, builder.constant(stride));
    passed =
        compute(Op::select, further, passed, too_few_in(compute(Op::extract_bits, ones, builder.constant(0), further)));
  }
  return compute(Op::select, builder.constant(low_bits(32)), mirrored(compute(Op::add, start, passed)),
                 too_few_in(ones));
}

Operand copy_sign(Builder& builder, Scalar type) {
  const Operand sign =
      builder.compute(Op::bit_and, Scalar::u64, builder.read(1, type), builder.constant(sign_bit(type)));
  return builder.compute(
      Op::bit_or, Scalar::u64, sign,
      builder.compute(Op::bit_and, Scalar::u64, builder.read(2, type), builder.constant(sign_bit(type) - 1)));
}

Operand integer_bits(Builder& builder, Scalar type) {
  const std::string_view name = builder.name();
  const auto operand = [&](size_t i) { return builder.read(i, type); };
  const auto position = [&](size_t i) {
    return builder.compute(Op::bit_and, bit_word, builder.read(i, bit_word), builder.constant(255));
  };
  if (name == "and" || name == "or" || name == "xor") {
    return builder.compute(name == "and"  ? Op::bit_and
                           : name == "or" ? Op::bit_or
                                          : Op::bit_xor,
                           type, operand(1), operand(2));
  }
  if (name == "not") return builder.compute(Op::bit_not, type, operand(1));
  if (name == "cnot") return builder.compare(Relation::equal, type, operand(1), builder.constant(0));
  if (name == "shl" || name == "shr")
    return builder.compute(name == "shl" ? Op::shift_left : Op::shift_right, type, operand(1),
                           builder.read(2, bit_word));
  if (name == "popc") return builder.compute(Op::count_ones, type, operand(1));
  if (name == "brev") return builder.compute(Op::reverse_bits, type, operand(1));
  if (name == "clz" || name == "bfind") return find_bit(builder, type);
  if (name == "bfe") return builder.compute(Op::extract_bits, type, operand(1), position(2), position(3));
  if (name == "bfi") return builder.compute(Op::insert_bits, type, operand(2), operand(1), position(3), position(4));
  if (bits_of(type) != 32) builder.refuse();
  if (name == "prmt") return builder.compute(Op::permute_bytes, bit_word, operand(1), operand(2), operand(3));
  if (name == "fns") return find_nth_one(builder);
  if (name == "shf") return funnel_shift(builder);
  if (name == "lop3") {
    if (builder.argument(4).kind != Argument::Kind::number) builder.refuse();
    return look_up_table(builder, builder.argument(4).number.bits, 3);
  }
  const bool clamps = take_clamping(builder);
  if (name == "szext")
    return builder.compute(Op::extract_bits, type, operand(1), builder.constant(0), bit_count(builder, 2, clamps));
  return builder.compute(Op::insert_bits, bit_word, builder.constant(0), builder.constant(low_bits(32)),
                         bit_count(builder, 1, clamps), bit_count(builder, 2, clamps));
}

}  // namespace

bool lower_bits(Builder& builder) {
  if (!builder.is_one_of({"mov",   "and", "or",  "xor",  "not", "cnot", "shl",   "shr",  "popc", "brev",    "clz",
                          "bfind", "bfe", "bfi", "prmt", "shf", "lop3", "szext", "bmsk", "fns",  "copysign"})) {
    return false;
  }
  const Scalar type = builder.take_type();
  if (builder.name() == "mov") {
    lower_move(builder, type);
  } else if (is_float(type) != (builder.name() == "copysign")) {
    builder.refuse();
  } else if (is_float(type)) {
    builder.write_result(copy_sign(builder, type), type);
  } else {
    builder.write_result(integer_bits(builder, type), builder.is_one_of({"popc", "clz", "bfind"}) ? bit_word : type);
  }
  return true;
}

}  // namespace twinbench::sim::ptx
