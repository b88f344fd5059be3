// PTX's barriers, shuffles, votes and special registers.
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

constexpr Scalar lane_word = Scalar::u32;

Operand members(Builder& builder, size_t argument) {
  return builder.compute(Op::move, lane_word, builder.read(argument, lane_word));
}

void lower_shuffle(Builder& builder) {
  const std::optional<size_t> mode = builder.take_one_of({"up", "down", "bfly", "idx"});
  if (!mode || bits_of(builder.take_type()) != 32) builder.refuse();
  const auto both = [&](Operand a, Operand b) { return builder.compute(Op::bit_and, lane_word, a, b); };
  const Operand lane = builder.special(Special::lane);
  const Operand lane_bits = builder.constant(31);
  const Operand b = both(builder.read(2, lane_word), lane_bits);
  const Operand c = builder.read(3, lane_word);
  const Operand segment = both(builder.compute(Op::shift_right, lane_word, c, builder.constant(8)), lane_bits);
  const Operand within = builder.compute(Op::bit_xor, lane_word, segment, lane_bits);
  const Operand first = both(lane, segment);
  const Operand limit = builder.compute(Op::bit_or, lane_word, first, both(c, within));
  constexpr Op ops[] = {Op::subtract, Op::add, Op::bit_xor};
  const Operand wanted = mode == 3U ? builder.compute(Op::bit_or, lane_word, first, both(b, within))
                                    : builder.compute(ops[*mode], lane_word, lane, b);
  const Operand valid =
      builder.compare(Relation::equal | (mode == 0U ? Relation::greater : Relation::less), Scalar::s32, wanted, limit);
  const Operand source = builder.compute(Op::select, lane_word, wanted, lane, valid);
  builder.write_result(
      builder.compute(Op::shuffle, lane_word, builder.read(1, lane_word), source, {}, members(builder, 4)), lane_word);
  builder.write_predicate(valid);
}

void lower_vote(Builder& builder) {
  const std::optional<size_t> mode = builder.take_one_of({"ballot", "any", "all", "uni"});
  const Scalar type = builder.take_type();
  if (!mode) builder.refuse();
  const Operand vote = builder.read(1, Scalar::boolean);
  const auto ballot = [&](Operand predicate) {
    return builder.compute(Op::ballot, Scalar::boolean, predicate, {}, {}, members(builder, 2));
  };
  const auto nobody = [&](Operand predicate) {
    return builder.compare(Relation::equal, lane_word, ballot(predicate), builder.constant(0));
  };
  const auto negation = [&](Operand predicate) { return builder.compute(Op::bit_not, Scalar::boolean, predicate); };
  if (mode == 0U) return builder.write_result(ballot(vote), type);
  if (mode == 1U) return builder.write_result(negation(nobody(vote)), type);
  const Operand all = nobody(negation(vote));
  builder.write_result(mode == 2U ? all : builder.compute(Op::bit_or, Scalar::boolean, all, nobody(vote)), type);
}

void lower_match(Builder& builder) {
  const std::optional<size_t> mode = builder.take_one_of({"any", "all"});
  const Scalar type = builder.take_type();
  if (!mode) builder.refuse();
  const Operand mask = members(builder, 2);
  const Operand same = builder.compute(Op::match, type, builder.read(1, type), {}, {}, mask);
  if (mode == 0U) return builder.write_result(same, lane_word);
  const Operand all =
      builder.compare(Relation::equal, lane_word, same, builder.compute(Op::active_lanes, lane_word, {}, {}, {}, mask));
  builder.write_result(builder.compute(Op::select, lane_word, same, builder.constant(0), all), lane_word);
  builder.write_predicate(all);
}

void lower_warp_reduction(Builder& builder) {
  const std::optional<size_t> combine = builder.take_one_of({"add", "", "min", "max", "and", "or", "xor"});
  const Scalar type = builder.take_type();
  if (!combine || is_float(type)) builder.refuse();
  const Instruction reduction{.op = Op::reduce,
                              .type = type,
                              .in = {builder.read(1, type), {}, {}, members(builder, 2)},
                              .combine = static_cast<Combine>(*combine)};
  builder.write_result(builder.compute(reduction), type);
}

void lower_barrier(Builder& builder) {
  if (builder.take("warp")) {
    builder.take("sync");
    return builder.emit({.op = Op::subgroup_barrier, .in = {Operand{}, {}, {}, members(builder, 0)}});
  }
  builder.take("cta");
  const std::optional<size_t> mode = builder.take_one_of({"sync", "arrive", "red"});
  if (!mode || builder.has("cluster")) builder.refuse();
  Instruction barrier{.op = Op::barrier};
  if (!builder.take("aligned") && builder.name() == "barrier") barrier.flags |= Flag::any_site;
  if (mode == 1U) barrier.flags |= Flag::arrive_only;
  const size_t first = mode == 2U ? 1 : 0;
  barrier.in[1] = builder.read(first, lane_word);
  if (builder.argument_count() > 1 + 2 * first) barrier.in[2] = builder.read(first + 1, lane_word);
  if (mode != 2U) return builder.emit(barrier);

  const std::optional<size_t> reduction = builder.take_one_of({"popc", "or", "and"});
  const Scalar type = builder.take_type();
  if (!reduction) builder.refuse();
  barrier.in[0] = builder.read(builder.argument_count() - 1, Scalar::boolean);
  if (reduction == 2U) barrier.in[0] = builder.compute(Op::bit_not, Scalar::boolean, barrier.in[0]);
  const Operand count = builder.compute(barrier);
  builder.write_result(reduction == 0U ? count
                                       : builder.compare(reduction == 1U ? Relation::greater : Relation::equal,
                                                         lane_word, count, builder.constant(0)),
                       type);
}

Operand lane_mask(Builder& builder, std::string_view relation) {
  const bool with_own = relation == "le" || relation == "gt";
  const Operand bit =
      builder.compute(Op::shift_left, lane_word, builder.constant(with_own ? 2 : 1), builder.special(Special::lane));
  if (relation == "eq") return bit;
  if (relation == "lt" || relation == "le") return builder.compute(Op::subtract, lane_word, bit, builder.constant(1));
  return relation == "ge" || relation == "gt" ? builder.compute(Op::subtract, lane_word, builder.constant(0), bit)
                                              : Operand{};
}

}  // namespace

Operand read_special_register(Builder& builder, std::string_view name) {
  constexpr std::string_view vectors[] = {"%tid.", "%ntid.", "%ctaid.", "%nctaid."};
  for (uint32_t i = 0; i < std::size(vectors); ++i) {
    if (name.size() == vectors[i].size() + 1 && name.starts_with(vectors[i]) && name.back() >= 'x' &&
        name.back() <= 'z') {
      return builder.special(static_cast<Special>(3 * i + (name.back() - 'x')));
    }
  }
  if (name == "%laneid") return builder.special(Special::lane);
  if (name == "%warpid") return builder.special(Special::subgroup);
  if (name == "%dynamic_smem_size") return builder.special(Special::dynamic_shared_bytes);
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer") return builder.special(Special::clock);
  if (name.starts_with("%lanemask_")) return lane_mask(builder, name.substr(10));
  // No launch is cooperative, so a kernel that synchronises its grid traps, as it does on a GPU.
  if (name == "%envreg1" || name == "%envreg2") return builder.constant(0);
  if (name == "%reserved_smem_offset_1") {
    static const Declaration reserved{.name = "(reserved by CUDA)", .space = "shared", .bytes = 1024};
    return builder.constant(builder.linker.address_of(reserved));
  }
  // The simulated GPU has one multiprocessor.
  if (name == "%smid") return builder.constant(0);
  if (name == "%nsmid") return builder.constant(1);
  if (name == "%nwarpid") return builder.constant(64);
  return name == "WARP_SZ" ? builder.constant(32) : Operand{};
}

bool lower_synchronisation(Builder& builder) {
  const std::string_view name = builder.name();
  if (name == "bar" || name == "barrier") {
    lower_barrier(builder);
  } else if (name == "activemask") {
    builder.write_result(builder.compute({.op = Op::active_lanes}), builder.take_type());
  } else if (builder.is_one_of({"shfl", "vote", "match", "redux"}) && builder.take("sync")) {
    if (name == "shfl") lower_shuffle(builder);
    if (name == "vote") lower_vote(builder);
    if (name == "match") lower_match(builder);
    if (name == "redux") lower_warp_reduction(builder);
  } else {
    return false;
  }
  return true;
}

}  // namespace twinbench::sim::ptx
