// Bytes of simulated memory, with the state of each bit.
#pragma once

#include <vector>

#include "simulator/finding.hpp"
#include "simulator/instruction.hpp"

namespace twinbench::sim {

/// A place in a program where values without a definition arise. It lasts as long as the process.
struct Cause {
  FindingKind kind = FindingKind::uninitialised;
  SourceLine where;
  std::string what;  ///< A variable's name, or the operation.
  bool reads_memory = false;
  bool shared = false;
  uint8_t quoted_operands = 0;
  Scalar operand_type = Scalar::u32;
};

struct Origin {
  const Cause* cause = nullptr;  ///< Null in memory that was never written.
  uint64_t detail = 0;           ///< The element that was read, or the operands: one of 64 bits, or two of 32.
};

struct Storage {
  explicit Storage(uint64_t size) : bytes(size), undefined(size, 0xff) {}

  std::vector<uint8_t> bytes;
  std::vector<uint8_t> undefined;  ///< For each byte, the bits that hold no defined value.

  /// There is one origin for four bytes. It has a meaning only where bits are undefined.
  [[nodiscard]] Origin origin(uint64_t offset) const { return origins_.empty() ? Origin{} : origins_[offset / 4]; }
  void set_origin(uint64_t offset, uint64_t count, Origin origin);
  void forget(uint64_t offset, uint64_t count);

 private:
  std::vector<Origin> origins_;
};

}  // namespace twinbench::sim
