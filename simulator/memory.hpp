// The simulator's global memory: bytes, and which of their bits hold a defined value.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "simulator/finding.hpp"

namespace twinbench::sim {

class Storage;

/// Ranges must lie within the memory.
class Memory {
 public:
  /// It starts uninitialised.
  explicit Memory(uint64_t bytes);
  Memory(Memory&&) noexcept;
  Memory& operator=(Memory&&) noexcept;
  ~Memory();

  [[nodiscard]] uint64_t size() const;
  void write(uint64_t offset, std::span<const std::byte> bytes);
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  /// Copies the bytes together with their state.
  void copy_from(const Memory& source, uint64_t source_offset, uint64_t offset, uint64_t bytes);
  /// Makes a range uninitialised, as scratch and poisoned outputs are. Its bytes stay.
  void forget(uint64_t offset, uint64_t bytes);

  /// Treats a range as an output called `name`: reports each uninitialised or undefined value that a kernel has stored
  /// in it. Bytes that no kernel wrote are no finding. The range starts `bytes_before` into that output.
  [[nodiscard]] std::vector<Finding> check_output(uint64_t offset, uint64_t bytes, const std::string& name,
                                                  uint32_t element_bytes, uint64_t bytes_before = 0) const;

  /// For the machine.
  [[nodiscard]] Storage& storage() const { return *storage_; }

 private:
  std::unique_ptr<Storage> storage_;
};

}  // namespace twinbench::sim
