// The simulator's instructions against known answers, against each other, and against a real GPU.
#include <doctest/doctest.h>

#include <cmath>
#include <sstream>

#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/floats.hpp"
#include "simulator/machine/steps.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/instruction_table.hpp"
#include "tests/support/small_launch.hpp"

namespace twinbench::test {
namespace {

std::vector<uint64_t> simulated_table(const std::vector<InstructionRow>& rows) {
  SmallLaunch table(128, table_threads / 128);
  table.input("operands", table_operands()).output("results", rows.size() * table_threads, 8);
  CHECK(kinds_and_lines(table.run(sim::lower_ptx(table_kernel(rows)))) == "");
  return table.values<uint64_t>(1);
}

std::vector<uint64_t> table_on_gpu(Device& gpu, const std::vector<InstructionRow>& rows) {
  const std::string text = table_kernel(rows);
  const auto bytes = std::as_bytes(std::span(text.c_str(), text.size() + 1));
  const std::vector<uint64_t> operands = table_operands();
  std::vector<uint64_t> results(rows.size() * table_threads);
  const Buffer from = gpu.allocate(8 * operands.size());
  const Buffer to = gpu.allocate(8 * results.size());
  Dispatch dispatch{
      .kernel = {.name = "table",
                 .code = std::make_shared<KernelCode>(KernelCode{{bytes.begin(), bytes.end()}, "table"})},
      .grid = {table_threads / 128, 1, 1},
      .block = {128, 1, 1},
      .arguments = {BufferArgument{{0, 0, 8 * operands.size()}}, BufferArgument{{1, 0, 8 * results.size()}}}};
  gpu.upload(from.region(), operands.data());
  gpu.prepare({.steps = {{.work = dispatch}}}, {.operands = {from.region(), to.region()}})->run();
  gpu.download(results.data(), to.region());
  return results;
}

bool results_agree(const InstructionRow& row, uint64_t a, uint64_t b) {
  if (a == b || row.result == 'b') return a == b;
  const sim::Scalar type = row.result == 'f'   ? sim::Scalar::f32
                           : row.result == 'd' ? sim::Scalar::f64
                           : row.result == 'h' ? sim::Scalar::f16
                                               : sim::Scalar::bf16;
  const double x = sim::decode_float(a, type);
  const double y = sim::decode_float(b, type);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) && std::isnan(y);
  return std::max(a, b) - std::min(a, b) <= row.ulps || std::abs(x - y) < row.absolute;
}

std::string operands_of(const InstructionRow& row, const std::vector<uint64_t>& operands, uint32_t thread) {
  std::ostringstream text;
  for (size_t i = 0; i < 3 * operand_letters.size(); ++i) {
    const std::string name{'%', operand_letters[i / 3], static_cast<char>('1' + i % 3)};
    if (row.code.find(name) != std::string::npos)
      text << name << '=' << std::hex << operands[i * table_threads + thread] << ' ';
  }
  return text.str();
}

TEST_CASE("simulator: each instruction gives what a GPU gives") {
  const std::vector<InstructionRow> rows = instruction_rows();
  const std::vector<uint64_t> simulated = simulated_table(rows);
  Device* const gpu = cuda_device();
  if (gpu == nullptr) {
    MESSAGE("no CUDA device: the instructions ran on the simulator, but were not compared");
    return;
  }
  const std::vector<uint64_t> real = table_on_gpu(*gpu, rows);
  const std::vector<uint64_t> operands = table_operands();
  for (size_t row = 0; row < rows.size(); ++row) {
    std::ostringstream examples;
    uint32_t differences = 0;
    for (uint32_t thread = 0; thread < table_threads; ++thread) {
      const size_t i = row * table_threads + thread;
      if (results_agree(rows[row], simulated[i], real[i]) || !std::has_single_bit(++differences)) continue;
      examples << "\n  " << operands_of(rows[row], operands, thread) << std::hex << "simulated " << simulated[i]
               << ", real " << real[i];
    }
    CHECK_MESSAGE(differences == 0, (rows[row].code + examples.str()));
  }
}

TEST_CASE("simulator: instructions give the answers that the PTX manual defines") {
  const std::pair<const char*, uint64_t> answers[] = {
      {"add.rn.f32 %R, 0f3F800000, 0f33800000", 0x3f800000},
      {"add.rp.f32 %R, 0f3F800000, 0f00000001", 0x3f800001},
      {"add.rm.f32 %R, 0f3F800000, 0fBF800000", 0x80000000},
      {"mul.rz.f32 %R, 0f7F7FFFFF, 0f40000000", 0x7f7fffff},
      {"mul.ftz.f32 %R, 0f80400000, 0f40000000", 0x80000000},
      {"mul.rn.ftz.f32 %R, 0f3F7FFFFF, 0f00800000", 0},
      {"set.lt.f32.f32 %R, 0fBF800000, 0f00000000", 0x3f800000},
      {"fma.rn.f32 %R, 0f3F800001, 0f3F800001, 0fBF800002", 0x28800000},
      {"min.f32 %R, 0f7FC00000, 0f40400000", 0x40400000},
      {"min.f32 %R, 0f00000000, 0f80000000", 0x80000000},
      {"cvt.rn.f16.f32 %H, 0f477FF000", 0x7c00},
      {"cvt.rn.f16.f32 %H, 0f33000001", 1},
      {"cvt.rn.bf16.f32 %H, 0f3F818000", 0x3f82},
      {"cvt.rn.f16x2.f32 %R, 1.0, 2.0", 0x3c004000},
      {"cvt.rni.s32.f32 %R, 2.5", 2},
      {"cvt.rzi.u32.f32 %R, -3.0", 0},
      {"cvt.rzi.s32.f32 %R, 1e10", 0x7fffffff},
      {"cvt.rz.f32.u64 %R, 0xffffffffffffffff", 0x5f7fffff},
      {"cvt.s8.u32 %R, 0x80", 0xffffff80},
      {"rem.s32 %R, -7, 3", 0xffffffff},
      {"div.s32 %R, 0x80000000, -1", 0x80000000},
      {"shr.s32 %R, -8, 100", 0xffffffff},
      {"mul.hi.s64 %L, -2, 0x4000000000000001", ~uint64_t{0}},
      {"bfe.s32 %R, 0x80000000, 28, 8", 0xfffffff8},
      {"bfi.b32 %R, 0xabc, 0x11111111, 4, 8", 0x11111bc1},
      {"prmt.b32 %R, 0x33221180, 0x77665544, 0x8417", 0xff441177},
      {"lop3.b32 %R, 0xf0, 0xcc, 0xaa, 0x1e", 0x1e},
      {"shf.l.wrap.b32 %R, 0x80000000, 1, 33", 3},
      {"clz.b32 %R, 0", 32},
      {"fns.b32 %R, 0xaaaaaaaa, 2, 3", 7},
      {"fns.b32 %R, 0xaaaaaaaa, 2, -1", 1},
      {"add.cc.u32 %t1, -1, 1; addc.u32 %R, 5, 0", 6},
      {"dp4a.s32.u32 %R, 0xff000002, 0xff000003, 1000", 751},
      {"mov.u32 %t1, %laneid; redux.sync.add.u32 %R, %t1, -1", 496},
      {"mov.u32 %t1, %laneid; shfl.sync.idx.b32 %R, %t1, 11, 0x181f, -1", 3},
  };
  std::vector<InstructionRow> rows;
  for (const auto& [code, answer] : answers) rows.push_back({code});
  const std::vector<uint64_t> results = simulated_table(rows);
  for (size_t i = 0; i < rows.size(); ++i) CHECK_MESSAGE(results[i * table_threads] == answers[i].second, rows[i].code);
}

TEST_CASE("simulator: the quick loops over lanes agree with the general arithmetic") {
  using sim::Op;
  using sim::Scalar;
  constexpr uint32_t width = 32;
  const std::vector<uint64_t> operands = table_operands();
  const auto try_instruction = [&](const sim::Instruction& instruction, Scalar operand_type) {
    const size_t letter = operand_letters.find(operand_type == Scalar::f32   ? 'f'
                                               : operand_type == Scalar::f64 ? 'd'
                                               : bits_of(operand_type) == 64 ? 'l'
                                                                             : 'r');
    const uint64_t* const values = operands.data() + 3 * letter * table_threads;
    std::vector<uint64_t> registers(values, values + size_t{3} * table_threads);
    registers.resize(size_t{4} * table_threads);
    constexpr uint32_t slots = table_threads / width;
    for (uint32_t i = 0; i < slots; ++i) {
      const sim::MachineStep step{
          .in = {i, slots + i, 2 * slots + i}, .out = {3 * slots + i}, .instruction = &instruction};
      sim::choose_lane_loop(instruction)(step, registers.data(), width, i % 2 == 0 ? 0 : sim::low_bits(width));
    }
    const InstructionRow row{.result = result_type(instruction) == Scalar::f64 ? 'd' : 'b'};
    uint32_t differences = 0;
    for (uint32_t i = 0; i < table_threads; ++i) {
      const uint64_t expected =
          sim::evaluate(instruction, values[i], values[table_threads + i], values[2 * table_threads + i]);
      differences += results_agree(row, registers[3 * table_threads + i], expected) ? 0 : 1;
    }
    CHECK_MESSAGE(differences == 0, "operation ", static_cast<int>(instruction.op), " on type ",
                  static_cast<int>(instruction.type));
  };
  constexpr Scalar types[] = {Scalar::boolean, Scalar::u32, Scalar::s32, Scalar::u64,
                              Scalar::s64,     Scalar::f32, Scalar::f64};
  for (const Scalar type : types) {
    for (auto op = Op::move; op <= (is_float(type) ? Op::maximum : Op::shift_right);
         op = static_cast<Op>(static_cast<int>(op) + 1)) {
      if (op != Op::convert) try_instruction({.op = op, .type = type}, type);
    }
    if (!is_float(type) && bits_of(type) == 32) try_instruction({.op = Op::multiply_wide, .type = type}, type);
    for (uint8_t relations = 1; relations < 15; ++relations)
      try_instruction({.op = Op::compare, .type = type, .relations = relations}, type);
    for (const Scalar from : types) try_instruction({.op = Op::convert, .type = type, .from = from}, from);
  }
}

}  // namespace
}  // namespace twinbench::test
