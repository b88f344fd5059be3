// Subgroup operations, from the machine's shuffles, ballots and reductions.
#include "simulator/spirv/lowering.hpp"

namespace twinbench::sim::spirv {
namespace {

Number ballot_of(Emitter& e, Number truth) {
  return e.result(Scalar::u64, {.op = Op::ballot, .type = Scalar::boolean, .in = {truth.operand}});
}

Number lanes_at_work(Emitter& e) { return e.result(Scalar::u64, {.op = Op::active_lanes, .type = Scalar::u64}); }

Number highest_lane(Emitter& e, Number mask) { return e.apply(Op::highest_one, mask).as(Scalar::u32); }

Number lowest_lane(Emitter& e, Number mask) { return highest_lane(e, e.both(mask, e.subtract(e.u64(0), mask))); }

Value shuffled(Emitter& e, Value scalars, Number lane) {
  for (Number& number : scalars) number = e.apply(Op::shuffle, number, lane);
  return scalars;
}

/// `op` is from OpGroupNonUniformIAdd to OpGroupNonUniformLogicalXor.
Number combined(Emitter& e, spv::Op op, spv::GroupOperation operation, Number x, uint32_t cluster) {
  using enum Combine;
  constexpr Combine combines[] = {add,     add,     multiply, multiply, minimum, minimum, minimum, maximum,
                                  maximum, maximum, bit_and,  bit_or,   bit_xor, bit_and, bit_or,  bit_xor};
  if (operation > spv::GroupOperationClusteredReduce) not_implemented("partitioned subgroup operations");
  if (op == spv::OpGroupNonUniformSMin || op == spv::OpGroupNonUniformSMax) x = x.as_signed();
  if (op == spv::OpGroupNonUniformUMin || op == spv::OpGroupNonUniformUMax) x = x.as_unsigned();
  const bool logical = x.type == Scalar::boolean;
  if (logical) x = e.select(x, e.u32(1), e.u32(0));
  const Op kind = operation == spv::GroupOperationInclusiveScan   ? Op::inclusive_scan
                  : operation == spv::GroupOperationExclusiveScan ? Op::exclusive_scan
                                                                  : Op::reduce;
  const Number result = e.result(x.type, {.op = kind,
                                          .type = x.type,
                                          .in = {x.operand},
                                          .index = cluster,
                                          .combine = combines[op - spv::OpGroupNonUniformIAdd]});
  return logical ? e.compare(result, greater, 0) : result;
}

}  // namespace

Number lower_lanes(Emitter& e) {
  return e.subtract(e.apply(Op::shift_left, e.u64(1), e.special(Special::lane)), e.u64(1));
}

Value as_ballot(Emitter& e, Number mask) {
  Value words = reinterpret(e, {mask}, Scalar::u32);
  words.resize(4, e.u32(0));
  return words;
}

std::optional<Value> Lowering::lower_subgroup(const Statement& s) {
  if (s.op < spv::OpGroupNonUniformElect || s.op > spv::OpGroupNonUniformQuadSwap) return {};
  shader_.uses_subgroups = true;
  const uint32_t width = options_.subgroup_width;
  const auto lane = [&] { return e_.special(Special::lane); };
  const auto count = [&](Id id) { return e_.convert(scalar(id).as_unsigned(), Scalar::u32); };
  const auto mask_of = [&](Id id) {
    const Value words = value(id);
    return e_.both(reinterpret(e_, {words[0], words[1]}, Scalar::u64)[0], e_.u64(low_bits(width)));
  };
  const auto none = [&](Number mask) { return e_.compare(mask, equal, 0); };
  const auto has_bit = [&](Number mask, Number bit) {
    return e_.opposite(none(e_.both(e_.apply(Op::shift_right, mask, bit), e_.u64(1))));
  };
  switch (s.op) {
    case spv::OpGroupNonUniformElect:
      return Value{none(e_.both(lanes_at_work(e_), lower_lanes(e_)))};
    case spv::OpGroupNonUniformAll:
      return Value{none(ballot_of(e_, e_.opposite(scalar(s[1]))))};
    case spv::OpGroupNonUniformAny:
      return Value{e_.opposite(none(ballot_of(e_, scalar(s[1]))))};
    case spv::OpGroupNonUniformAllEqual: {
      const Value own = value(s[1]);
      const Value first = shuffled(e_, own, lowest_lane(e_, lanes_at_work(e_)));
      Number differs = e_.integer(Scalar::boolean, 0);
      for (size_t i = 0; i < own.size(); ++i) {
        differs = e_.either(e_.opposite(e_.compare(own[i], equal, first[i])), differs);
      }
      return Value{none(ballot_of(e_, differs))};
    }
    case spv::OpGroupNonUniformBroadcastFirst:
      return shuffled(e_, value(s[1]), lowest_lane(e_, lanes_at_work(e_)));
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformShuffle:
      return shuffled(e_, value(s[1]), count(s[2]));
    case spv::OpGroupNonUniformShuffleXor:
      return shuffled(e_, value(s[1]), e_.apply(Op::bit_xor, lane(), count(s[2])));
    case spv::OpGroupNonUniformShuffleUp:
      return shuffled(e_, value(s[1]), e_.subtract(lane(), count(s[2])));
    case spv::OpGroupNonUniformShuffleDown:
      return shuffled(e_, value(s[1]), e_.add(lane(), count(s[2])));
    case spv::OpGroupNonUniformQuadBroadcast:
      return shuffled(e_, value(s[1]), e_.either(e_.both(lane(), e_.u32(~3U)), count(s[2])));
    case spv::OpGroupNonUniformQuadSwap:
      return shuffled(e_, value(s[1]), e_.apply(Op::bit_xor, lane(), e_.u32(literal(s[2]) + 1)));
    case spv::OpGroupNonUniformBallot:
      return as_ballot(e_, ballot_of(e_, scalar(s[1])));
    case spv::OpGroupNonUniformInverseBallot:
      return Value{has_bit(mask_of(s[1]), lane())};
    case spv::OpGroupNonUniformBallotBitExtract:
      return Value{e_.undefined_if(has_bit(mask_of(s[1]), count(s[2])), e_.compare(count(s[2]), greater, width - 1),
                                   "a ballot's bit beyond the subgroup", count(s[2]))};
    case spv::OpGroupNonUniformBallotBitCount: {
      Number counted = e_.u64(~uint64_t{0});
      if (s[1] != spv::GroupOperationReduce) counted = lower_lanes(e_);
      if (s[1] == spv::GroupOperationInclusiveScan) counted = e_.either(counted, e_.add(counted, e_.u64(1)));
      return Value{e_.apply(Op::count_ones, e_.both(mask_of(s[2]), counted))};
    }
    case spv::OpGroupNonUniformBallotFindLSB:
    case spv::OpGroupNonUniformBallotFindMSB: {
      const Number mask = mask_of(s[1]);
      const Number found = s.op == spv::OpGroupNonUniformBallotFindLSB ? lowest_lane(e_, mask) : highest_lane(e_, mask);
      return Value{e_.undefined_if(found, none(mask), "the search for a bit in an empty ballot")};
    }
    default:
      break;
  }
  const uint32_t cluster = s[1] == spv::GroupOperationClusteredReduce ? literal(s[3]) : 0;
  Value result = value(s[2]);
  for (Number& number : result) {
    number = e_.undefined_if(combined(e_, s.op, spv::GroupOperation(s[1]), number, std::min(cluster, width)),
                             e_.integer(Scalar::boolean, cluster > width ? 1 : 0),
                             "a cluster that is wider than the subgroup", e_.u32(cluster));
  }
  return result;
}

}  // namespace twinbench::sim::spirv
