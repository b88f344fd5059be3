// Bytes of simulated memory, with the state of each bit.
#pragma once

#include <cstdlib>
#include <memory>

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

/// A large storage costs nothing until it is touched.
class Storage {
 public:
  explicit Storage(uint64_t size);

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] uint8_t* bytes() const { return bytes_.get(); }
  /// For each byte, the bits that hold a defined value.
  [[nodiscard]] uint8_t* defined() const { return defined_.get(); }

  /// There is one origin for four bytes. It has a meaning only where bits are undefined.
  [[nodiscard]] Origin origin(uint64_t offset) const { return origins_ ? origins_[offset / 4] : Origin{}; }
  [[nodiscard]] bool has_origins() const { return origins_ != nullptr; }
  void set_origin(uint64_t offset, uint64_t count, Origin origin);

  void write(uint64_t offset, const void* source, uint64_t count);
  void copy_from(const Storage& source, uint64_t source_offset, uint64_t offset, uint64_t count);
  void forget(uint64_t offset, uint64_t count);

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  uint64_t size_;
  std::unique_ptr<uint8_t[], Free> bytes_;
  std::unique_ptr<uint8_t[], Free> defined_;
  std::unique_ptr<Origin[], Free> origins_;
};

}  // namespace twinbench::sim
