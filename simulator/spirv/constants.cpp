// A module's constants, and the expressions that it works out from specialisation constants.
#include "simulator/spirv/module.hpp"
#include "twinbench/error.hpp"

namespace twinbench::sim::spirv {
namespace {

uint64_t cut_to(uint64_t value, uint32_t bits) { return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1); }
int64_t sign_extended(uint64_t value, uint32_t bits) { return int64_t(value << (64 - bits)) >> (64 - bits); }

uint32_t scalar_bits(const Module& module, Id type) {
  const DataType& whole = module.type(type);
  return whole.kind == spv::OpTypeVector ? module.type(whole.element).bits : whole.bits;
}

/// One component of an integer or logical expression. Each operand has `bits` bits.
uint64_t fold_scalar(spv::Op op, uint64_t a, uint64_t b, uint32_t bits) {
  const int64_t x = sign_extended(a, bits);
  const int64_t y = sign_extended(b, bits);
  // The result of a division by zero is undefined, but a shader may well not use it.
  const int64_t remainder = y == 0 || y == -1 ? 0 : x % y;
  switch (op) {
    // clang-format off
    case spv::OpUConvert: return a;
    case spv::OpSConvert: return uint64_t(x);
    case spv::OpSNegate: return 0 - a;
    case spv::OpNot: case spv::OpLogicalNot: return ~a;
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv: return b == 0 ? 0 : a / b;
    case spv::OpUMod: return b == 0 ? 0 : a % b;
    case spv::OpSDiv: return y == 0 ? 0 : y == -1 ? 0 - a : uint64_t(x / y);
    case spv::OpSRem: return uint64_t(remainder);
    case spv::OpSMod: return uint64_t(remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder);
    case spv::OpShiftLeftLogical: return a << b % 64;
    case spv::OpShiftRightLogical: return a >> b % 64;
    case spv::OpShiftRightArithmetic: return uint64_t(x >> b % 64);
    case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return a & b;
    case spv::OpBitwiseOr: case spv::OpLogicalOr: return a | b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpIEqual: case spv::OpLogicalEqual: return a == b;
    case spv::OpINotEqual: case spv::OpLogicalNotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return x < y;
    case spv::OpSLessThanEqual: return x <= y;
    case spv::OpSGreaterThan: return x > y;
    case spv::OpSGreaterThanEqual: return x >= y;
    // clang-format on
    default:
      not_implemented(op_name(op) + " in the expression of a specialisation constant");
  }
}

}  // namespace

void Module::add_constant(const Statement& statement, const Specialisation& specialisation) {
  const Statement& s = statement;
  std::vector<uint64_t> scalars;
  switch (s.op) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue:
      scalars = {1};
      break;
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
      scalars = {0};
      break;
    case spv::OpConstant:
    case spv::OpSpecConstant:
      scalars = {cut_to(s[0] | (s.operands.size() > 1 ? uint64_t{s[1]} << 32 : 0), type(s.type).bits)};
      break;
    case spv::OpConstantNull:
      if (type(s.type).scalars > 1 << 20) not_implemented("constants of more than 2^20 numbers");
      scalars.resize(type(s.type).scalars);
      break;
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
      for (const Id part : s.operands) {
        // An OpUndef is no constant, and may be anything.
        const auto found = constants.find(part);
        if (found != constants.end()) scalars.insert(scalars.end(), found->second.begin(), found->second.end());
        if (found == constants.end()) scalars.resize(scalars.size() + type(type_of(part)).scalars);
      }
      break;
    case spv::OpSpecConstantOp:
      scalars = evaluate(s);
      break;
    default:
      not_implemented(op_name(s.op));
  }
  if (const auto id = decoration(s.result, spv::DecorationSpecId); id && specialisation.contains(*id)) {
    const uint32_t bits = type(s.type).bits;
    scalars = {bits == 1 ? uint64_t{specialisation.at(*id) != 0} : cut_to(specialisation.at(*id), bits)};
  }
  constants[s.result] = std::move(scalars);
}

std::vector<uint64_t> Module::evaluate(const Statement& statement) const {
  const Statement& s = statement;
  const auto op = spv::Op(s[0]);
  const std::vector<uint64_t>& first = constants.at(s[1]);
  std::vector<uint64_t> result(type(s.type).scalars);
  if (op == spv::OpCompositeExtract) {
    uint64_t start = 0;
    Id part = type_of(s[1]);
    for (const uint32_t index : s.operands.subspan(2)) {
      const auto [before, inner] = part_of(*this, part, index);
      start += before;
      part = inner;
    }
    for (uint64_t& scalar : result) scalar = first.at(start++);
    return result;
  }
  if (op == spv::OpCompositeInsert) not_implemented("OpCompositeInsert in the expression of a specialisation constant");
  const std::vector<uint64_t>& second = s.operands.size() > 2 ? constants.at(s[2]) : first;
  for (size_t i = 0; i < result.size(); ++i) {
    if (op == spv::OpVectorShuffle) {
      const uint32_t from = s[3 + i];
      result[i] = from < first.size()                   ? first[from]
                  : from - first.size() < second.size() ? second[from - first.size()]
                                                        : 0;
    } else if (op == spv::OpSelect) {
      result[i] = first[i % first.size()] != 0 ? second[i] : constants.at(s[3])[i];
    } else {
      result[i] =
          cut_to(fold_scalar(op, first[i], second[i], scalar_bits(*this, type_of(s[1]))), scalar_bits(*this, s.type));
    }
  }
  return result;
}

}  // namespace twinbench::sim::spirv
