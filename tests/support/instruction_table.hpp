// PTX instructions to try on awkward operands, and a kernel that runs them all.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace twinbench::test {

/// The code reads registers that are named by a letter and a number from 1 to 3:
///   %f f32, %d f64, %h f16, %g bf16, %x f16x2, %y bf16x2, %s 16 bits, %r 32 bits, %l 64 bits, %p predicates,
///   %n counts up to 70, %a angles within pi, %i pairs of small whole f16 numbers.
/// It writes one of %H, %R, %L and %P. %mine is the address of 8 bytes of global memory that the thread has to itself,
/// and %tile that of 512 bytes of shared memory that hold the warp's %r1, %r2, %r3 and %i1.
struct InstructionRow {
  std::string code;
  char result = 'b';    ///< 'f', 'd', 'h' or 'g' for a float whose NaNs all count as equal; 'b' for bits.
  uint32_t ulps = 0;    ///< The error that the PTX manual allows.
  double absolute = 0;  ///< An error that it allows instead.
};

std::vector<InstructionRow> instruction_rows();

constexpr uint32_t table_threads = 1024;
constexpr std::string_view operand_letters = "fdhgxysrlnai";

/// By letter, number and thread. The first two numbers go through all pairs of 32 values.
std::vector<uint64_t> table_operands();
/// `table(operands, results)`, where the results are by row and thread.
std::string table_kernel(const std::vector<InstructionRow>& rows);

}  // namespace twinbench::test
