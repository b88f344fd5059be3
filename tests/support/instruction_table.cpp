#include "tests/support/instruction_table.hpp"

#include <array>
#include <bit>

#include "simulator/machine/floats.hpp"

namespace twinbench::test {
namespace {

using sim::Scalar;

// Adds a row for each choice among the alternatives in "add.<rn|rz>.f32".
void expand_row(std::vector<InstructionRow>& rows, InstructionRow row) {
  const size_t open = row.code.find('<');
  if (open == std::string::npos) return rows.push_back(std::move(row));
  const std::string code = row.code;
  const size_t close = code.find('>');
  for (size_t start = open + 1; start <= close;) {
    const size_t end = code.find_first_of("|>", start);
    row.code = code.substr(0, open) + code.substr(start, end - start) + code.substr(close + 1);
    expand_row(rows, row);
    start = end + 1;
  }
}

constexpr const char* exact_rows[] = {
    "<add|sub|mul.lo|mul.hi|min|max>.<u16|s16> %H, %s1, %s2",
    "<add|sub|mul.lo|mul.hi|min|max|mul24.lo|mul24.hi>.<u32|s32> %R, %r1, %r2",
    "<add|sub|mul.lo|mul.hi|min|max>.<u64|s64> %L, %l1, %l2",
    "<add|sub>.sat.s32 %R, %r1, %r2",
    "<mad.lo|mad.hi|mad24.lo|mad24.hi|sad>.<u32|s32> %R, %r1, %r2, %r3",
    "mad.hi.sat.s32 %R, %r1, %r2, %r3",
    "mul.wide.<u16|s16> %R, %s1, %s2",
    "mad.wide.<u32|s32> %L, %r1, %r2, %l3",
    "mad.<lo|hi>.<u64|s64> %L, %l1, %l2, %l3",
    "setp.eq.u32 %q, %r2, 0; selp.b32 %t1, 7, %r2, %q; <div|rem>.<u32|s32> %R, %r1, %t1",
    "setp.eq.u64 %q, %l2, 0; selp.b64 %u, 7, %l2, %q; <div|rem>.<u64|s64> %L, %l1, %u",
    "add.cc.u32 %t1, %r1, %r2; addc.cc.u32 %t1, %r2, %r3; addc.u32 %R, %t1, %r1",
    "sub.cc.u32 %t1, %r1, %r2; subc.cc.u32 %t1, %r2, %r3; subc.u32 %R, %t1, %r1",
    "mad.lo.cc.u32 %t1, %r1, %r2, %r3; madc.hi.cc.u32 %t1, %r1, %r2, %r3; addc.u32 %R, %t1, 0",
    "<dp4a|dp2a.lo|dp2a.hi>.<u32|s32>.<u32|s32> %R, %r1, %r2, %r3",
    "<abs.s32|neg.s32|not.b32|cnot.b32|brev.b32|popc.b32|clz.b32> %R, %r1",
    "<abs.s64|neg.s64|not.b64|brev.b64> %L, %l1",
    "<popc|clz>.b64 %R, %l1",
    "bfind<|.shiftamt>.<u32|s32> %R, %r1",
    "bfind<|.shiftamt>.<u64|s64> %R, %l1",
    "<shl.b16|shr.u16|shr.s16> %H, %s1, %n2",
    "<shl.b32|shr.u32|shr.s32> %R, %r1, <%n2|%r2>",
    "<shl.b64|shr.u64|shr.s64> %L, %l1, %n2",
    "shf.<l|r>.<wrap|clamp>.b32 %R, %r1, %r3, %n2",
    "bfe.<u32|s32> %R, %r3, %n1, %n2",
    "bfe.<u64|s64> %L, %l3, %n1, %n2",
    "bfi.b32 %R, %r1, %r3, %n1, %n2",
    "bfi.b64 %L, %l1, %l3, %n1, %n2",
    "bmsk.<wrap|clamp>.b32 %R, %n1, %n2",
    "szext.<wrap|clamp>.<u32|s32> %R, %r1, %n2",
    "prmt.b32 %R, %r1, %r3, %r2",
    "and.b32 %t1, %n3, 31; rem.u32 %t2, %n2, 11; sub.s32 %t2, %t2, 5; fns.b32 %R, %r1, %t1, %t2",
    "lop3.b32 %R, %r1, %r2, %r3, <0x1e|0x96|0xca|0xf0|0x55>",
    "mov.b64 {%t1, %t2}, %l1; mov.b64 %L, {%t2, %r2}",
    "setp.<eq|ne|lt|le|gt|ge>.<s32|u32> %P, %r1, %r2",
    "setp.<lt.s64|hs.u64> %P, %l1, %l2",
    "setp.<eq|ne|lt|ge|equ|neu|ltu|geu|num|nan|lt.ftz>.f32 %P, %f1, %f2",
    "setp.<ne|leu>.f64 %P, %d1, %d2",
    "setp.<lt|neu>.f16 %P, %h1, %h2",
    "setp.lt.<and|or|xor>.s32 %q|%P, %r1, %r2, !%p3",
    "set.lt.u32.f32 %R, %f1, %f2",
    // In this table ptxas 13.0 widens the result of this one as if it were 1, so the row uses it as a float first.
    "set.lt.f32.f32 %t1, %f1, %f2; add.f32 %R, %t1, 0f3f000000",
    "set.<le|gtu>.<u32|f16x2>.f16x2 %R, %x1, %x2",
    "slct.b32.<s32 %R, %r2, %r3, %r1|f32 %R, %r2, %r3, %f1>",
    "testp.<finite|infinite|number|notanumber|normal|subnormal>.f32 %P, %f1",
    "<add|sub|mul|div>.<rn|rz|rm|rp><|.ftz>.f32 %R, %f1, %f2",
    "<add|mul>.rn.sat.f32 %R, %f1, %f2",
    "fma.<rn|rz|rm|rp><|.ftz|.sat>.f32 %R, %f1, %f2, %f3",
    "<sqrt|rcp>.<rn|rz|rm|rp><|.ftz>.f32 %R, %f1",
    "<min|max><|.NaN|.ftz>.f32 %R, %f1, %f2",
    "copysign.f32 %R, %f1, %f2",
    "<add.rn|sub.rn|mul.rn|add.rn.ftz|add.rn.sat|min|max|max.NaN>.f16 %H, %h1, %h2",
    "fma.rn<|.relu|.sat>.f16 %H, %h1, %h2, %h3",
    "<add.rn|mul.rn|min>.f16x2 %R, %x1, %x2",
    "fma.rn.f16x2 %R, %x1, %x2, %x3",
    "fma.rn<|.relu>.bf16 %H, %g1, %g2, %g3",
    "fma.rn.bf16x2 %R, %y1, %y2, %y3",
    "<min|max>.bf16 %H, %g1, %g2",
    "cvt.<rni|rzi|rmi|rpi>.<s32|u32|f32>.f32 %R, %f1",
    "cvt.<rni|rzi|rmi|rpi>.<s32|u32>.f64 %R, %d1",
    "cvt.<rni|rzi>.<s64|u64>.<f32 %L, %f1|f64 %L, %d1|f16 %L, %h1>",
    "cvt.<rni|rzi>.<s16|u16|s8|u8>.<f32 %H, %f1|f16 %H, %h1>",
    "cvt.rpi.ftz.s32.f32 %R, %f1",
    "cvt.<sat|ftz>.f32.f32 %R, %f1",
    "cvt.<rn|rz|rm|rp>.f32.<s32 %R, %r1|u32 %R, %r1|s64 %R, %l1|u64 %R, %l1>",
    "cvt.<rn|rz|rm|rp>.f64.<s64|u64> %L, %l1",
    "cvt.<rn|rz|rm|rp>.f16.<f32 %H, %f1|s32 %H, %r1>",
    "cvt.<rn|rz|rn.relu>.bf16.f32 %H, %f1",
    "cvt.rn.<f16x2|bf16x2>.f32 %R, %f1, %f2",
    "cvt<|.sat>.<s8|u8|s16|u16>.<s32|u32> %R, %r1",
    "cvt.<s64|u64>.<s8|s16|s32|u32> %L, %r1",
    "cvt.sat.<s32|u32>.<s64|u64> %R, %l1",
    "shfl.sync.<up|down|bfly|idx>.b32 %R, %r1, %n3, <0|31|0x181f|0x1800>, -1",
    "shfl.sync.<up|down|bfly|idx>.b32 %t1|%P, %r1, %n3, <0|31|0x181f>, -1",
    "vote.sync.<any|all|uni>.pred %P, <%p1|!%p2>, -1",
    "vote.sync.ballot.b32 %R, %p3, -1",
    "match.any.sync.<b32 %R, %r3|b64 %R, %l3>, -1",
    "match.all.sync.b32 %R, <%r1|%r2>, -1",
    "redux.sync.<add.u32|min.s32|max.u32|and.b32|or.b32|xor.b32> %R, %r3, -1",
    "bar.red.<popc.u32 %R|and.pred %P|or.pred %P>, 0, %p3",
    "mov.u32 %R, <%laneid|%lanemask_eq|%lanemask_lt|%lanemask_le|%lanemask_gt|%lanemask_ge>",
    "st.u32 [%mine], %r1; atom.global.<add.u32|min.s32|max.u32|inc.u32|dec.u32|exch.b32|xor.b32> %t1, [%mine], %r2; "
    "ld.u32 %t2, [%mine]; mov.b64 %L, {%t1, %t2}",
    "st.u32 [%mine], %r1; atom.global.cas.b32 %t1, [%mine], %r2, %r3; ld.u32 %R, [%mine]",
    "st.u32 [%mine], %r1; ld.<s8|u8|s16> %R, [%mine+2]",
    "st.f32 [%mine], %f1; red.global.add.f32 [%mine], %f2; ld.f32 %R, [%mine]",
    "st.b32 [%mine], %x1; red.global.add.noftz.f16x2 [%mine], %x2; ld.b32 %R, [%mine]",
    "mov.u32 %t1, %laneid; mad.lo.u32 %t1, %t1, 16, %tile; ldmatrix.sync.aligned.m8n8.x4<|.trans>.shared.b16 "
    "<{%R, %t2, %t3, %t4}|{%t2, %t3, %R, %t4}>, [%t1]",
    "mov.b32 %t1, 0; mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 <{%R, %t2, %t3, %t4}|{%t2, %R, %t3, %t4}|"
    "{%t2, %t3, %R, %t4}>, {%i1, %i2, %i3, %i1}, {%i3, %i2}, {%t1, %t1, %t1, %t1}",
    "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 <{%R, %t2}|{%t2, %R}>, {%i1, %i3}, {%i3}, {%i2, %i1}",
    "mma.sync.aligned.m16n8k32.row.col.s32.<s8|u8>.s8.s32 <{%R, %t2, %t3, %t4}|{%t2, %t3, %t4, %R}>, "
    "{%r1, %r2, %r3, %i1}, {%r3, %r1}, {%n1, %n2, %n3, %n1}",
};

uint64_t scramble(uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  return (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9 >> 7;
}

uint64_t awkward_float(Scalar type, uint32_t index) {
  constexpr double plain[] = {1,   -1,    0.5, -0.5,  1.5,    2.5,     -2.5,   0.1,  -1 / 3.0, 3,
                              127, 255.5, 1e3, 65520, 0x1p31, -0x1p31, 0x1p32, 1e19, -0x1p63,  1e-5};
  const uint64_t infinity = sim::infinity_bits(type);
  const uint64_t sign = sim::sign_bit(type);
  const uint64_t normal = uint64_t{1} << sim::fraction_bits(type);
  const uint64_t one = sim::encode_float(1, type);
  const uint64_t edges[] = {0,
                            sign,
                            1,
                            sign | (normal - 1),
                            normal,
                            infinity - 1,
                            sign | (infinity - 1),
                            infinity,
                            sign | infinity,
                            sign - 1,
                            one + 1,
                            one - 1};
  return index < std::size(edges) ? edges[index] : sim::encode_float(plain[index - std::size(edges)], type);
}

uint64_t awkward_integer(uint32_t bits, uint32_t index) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  const uint64_t edges[] = {0,      1,        2,         3,       31,  32,      127,   128,   255,   256,
                            0x8000, 0x800000, 0x1000001, top - 1, top, top + 1, ~0ULL, ~1ULL, ~6ULL, ~128ULL};
  return (index < std::size(edges) ? edges[index] : scramble(index) * 129) & sim::low_bits(bits);
}

uint64_t awkward_value(char letter, uint32_t index) {
  const uint32_t other = (index * 7 + 3) % 32;
  constexpr uint64_t counts[] = {0,  1,  2,  3,  4,  5,  7,  8,  9,  12, 15, 16, 17, 20, 23, 24,
                                 28, 30, 31, 32, 33, 36, 40, 47, 48, 56, 60, 62, 63, 64, 65, 70};
  switch (letter) {
    case 'f':
      return awkward_float(Scalar::f32, index);
    case 'd':
      return awkward_float(Scalar::f64, index);
    case 'h':
      return awkward_float(Scalar::f16, index);
    case 'g':
      return awkward_float(Scalar::bf16, index);
    case 'x':
      return awkward_value('h', index) | awkward_value('h', other) << 16;
    case 'y':
      return awkward_value('g', index) | awkward_value('g', other) << 16;
    case 's':
      return awkward_integer(16, index);
    case 'r':
      return awkward_integer(32, index);
    case 'l':
      return awkward_integer(64, index);
    case 'n':
      return counts[index];
    case 'a':
      return sim::encode_float((index - 15.5) / 5, Scalar::f32);
    default:
      return sim::encode_float(index % 7 - 3.0, Scalar::f16) | sim::encode_float(other % 5 - 2.0, Scalar::f16) << 16;
  }
}

}  // namespace

std::vector<InstructionRow> instruction_rows() {
  // The manual leaves the bits of these NaNs open.
  std::vector<InstructionRow> patterns = {
      {"<add|sub|mul|div>.<rn|rz|rm|rp>.f64 %L, %d1, %d2", 'd'},
      {"fma.<rn|rz|rm|rp>.f64 %L, %d1, %d2, %d3", 'd'},
      {"<sqrt.rn|sqrt.rp|rcp.rn|rcp.rm|abs|neg|cvt.rni.f64|cvt.rmi.f64>.f64 %L, %d1", 'd'},
      {"<min|max>.f64 %L, %d1, %d2", 'd'},
      {"cvt.f64.<f32 %L, %f1|f16 %L, %h1>", 'd'},
      {"<abs|neg><|.ftz>.f32 %R, %f1", 'f'},
      {"cvt.<rn|rz|rm|rp>.f32.f64 %R, %d1", 'f'},
      {"cvt.f32.<f16 %R, %h1|bf16 %R, %g1>", 'f'},
      {"cvt.rna.tf32.f32 %R, %f1", 'f'},
      {"<abs|neg|cvt.rni.f16>.f16 %H, %h1", 'h'},
      {"cvt.rn.f16.f64 %H, %d1", 'h'},
      {"<abs|neg>.bf16 %H, %g1", 'g'},
      {"div.<approx|full><|.ftz>.f32 %R, %f1, %f2", 'f', 2},
      {"<rcp|sqrt|rsqrt|ex2>.approx<|.ftz>.f32 %R, %f1", 'f', 2},
      {"lg2.approx<|.ftz>.f32 %R, %f1", 'f', 4, 0x1p-22},
      {"<sin|cos>.approx.f32 %R, %a1", 'f', 0, 0x1.7p-21},
      {"tanh.approx.f32 %R, %f1", 'f', 1 << 13},
      {"<ex2|tanh>.approx.f16 %H, %h1", 'h', 2},
  };
  for (const char* code : exact_rows) patterns.push_back({code});
  std::vector<InstructionRow> rows;
  for (const InstructionRow& pattern : patterns) expand_row(rows, pattern);
  return rows;
}

std::vector<uint64_t> table_operands() {
  std::vector<uint64_t> operands;
  for (const char letter : operand_letters) {
    for (uint32_t i = 0; i < 3 * table_threads; ++i) {
      const std::array<uint64_t, 3> indices{i, i / 32, scramble(i) >> 20};
      operands.push_back(awkward_value(letter, indices[i / table_threads] % 32));
    }
  }
  return operands;
}

std::string table_kernel(const std::vector<InstructionRow>& rows) {
  std::string text = R"(.version 7.8
.target sm_80
.address_size 64
.visible .entry table(.param .u64 operands, .param .u64 results) {
.reg .pred %P, %q, %p<4>;
.reg .b16 %H;
.reg .b32 %R, %tile, %t<5>;
.reg .b64 %L, %u, %from, %mine;
.shared .align 16 .b8 tiles[2048];
mov.u32 %t1, %ctaid.x; mov.u32 %t2, %tid.x; mad.lo.u32 %t1, %t1, 128, %t2;
ld.param.u64 %u, [operands]; mad.wide.u32 %from, %t1, 8, %u;
ld.param.u64 %u, [results]; mad.wide.u32 %mine, %t1, 8, %u;
)";
  size_t offset = 0;
  for (const char letter : operand_letters) {
    const std::string type = letter == 'd' || letter == 'l'                    ? ".b64 %"
                             : letter == 'h' || letter == 'g' || letter == 's' ? ".b16 %"
                                                                               : ".b32 %";
    text += ".reg " + type + letter + "<4>;\n";
    for (const char number : {'1', '2', '3'}) {
      text += "ld" + type + letter + number + ", [%from+" + std::to_string(offset) + "];\n";
      offset += size_t{8} * table_threads;
    }
  }
  text += R"(setp.lt.u32 %p1, %n1, 70; setp.lt.u32 %p2, %n2, 20; setp.lt.u32 %p3, %n3, 30;
mov.u32 %t3, tiles; mad.lo.u32 %t4, %t2, 16, %t3; st.shared.v4.b32 [%t4], {%r1, %r2, %r3, %i1};
shr.u32 %t2, %t2, 5; mad.lo.u32 %tile, %t2, 512, %t3; bar.sync 0;
)";
  for (const InstructionRow& row : rows) {
    const auto writes = [&](const char* name) { return row.code.find(name) != std::string::npos; };
    text += row.code + ";\n";
    text += writes("%H")   ? "cvt.u64.u16 %L, %H; "
            : writes("%R") ? "cvt.u64.u32 %L, %R; "
            : writes("%P") ? "selp.b64 %L, 1, 0, %P; "
                           : "";
    text += "st.b64 [%mine], %L; add.u64 %mine, %mine, " + std::to_string(8 * table_threads) + ";\n";
  }
  return text + "ret;\n}\n";
}

}  // namespace twinbench::test
