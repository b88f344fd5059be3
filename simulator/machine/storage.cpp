#include "simulator/machine/storage.hpp"

#include <algorithm>

#include "simulator/checks/definedness.hpp"
#include "simulator/memory.hpp"

namespace twinbench::sim {

void Storage::set_origin(uint64_t offset, uint64_t count, Origin origin) {
  if (origins_.empty() && origin.cause == nullptr) return;
  origins_.resize(bytes.size() / 4 + 1);
  for (uint64_t word = offset / 4; word * 4 < offset + count; ++word) origins_[word] = origin;
}

void Storage::forget(uint64_t offset, uint64_t count) {
  std::fill_n(undefined.data() + offset, count, 0xff);
  if (count == bytes.size()) origins_.clear();
  set_origin(offset, count, {});
}

Memory::Memory(uint64_t bytes) : storage_(std::make_unique<Storage>(bytes)) {}
Memory::Memory(Memory&&) noexcept = default;
Memory& Memory::operator=(Memory&&) noexcept = default;
Memory::~Memory() = default;

uint64_t Memory::size() const { return storage_->bytes.size(); }

void Memory::write(uint64_t offset, std::span<const std::byte> bytes) {
  std::copy_n(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), storage_->bytes.data() + offset);
  std::fill_n(storage_->undefined.data() + offset, bytes.size(), 0);
}

void Memory::read(uint64_t offset, std::span<std::byte> bytes) const {
  std::copy_n(storage_->bytes.data() + offset, bytes.size(), reinterpret_cast<uint8_t*>(bytes.data()));
}

void Memory::copy_from(const Memory& source, uint64_t source_offset, uint64_t offset, uint64_t bytes) {
  const Storage& from = *source.storage_;
  std::copy_n(from.bytes.data() + source_offset, bytes, storage_->bytes.data() + offset);
  std::copy_n(from.undefined.data() + source_offset, bytes, storage_->undefined.data() + offset);
  for (uint64_t i = 0; i < bytes; ++i) {
    if (storage_->undefined[offset + i] != 0) storage_->set_origin(offset + i, 1, from.origin(source_offset + i));
  }
}

void Memory::forget(uint64_t offset, uint64_t bytes) { storage_->forget(offset, bytes); }

std::vector<Finding> Memory::check_output(uint64_t offset, uint64_t bytes, const std::string& name,
                                          uint32_t element_bytes) const {
  std::vector<Finding> findings;
  std::vector<const Cause*> reported;
  for (uint64_t i = 0; i < bytes; ++i) {
    if (storage_->undefined[offset + i] == 0) continue;
    const Origin origin = storage_->origin(offset + i);
    if (origin.cause == nullptr || std::find(reported.begin(), reported.end(), origin.cause) != reported.end())
      continue;
    reported.push_back(origin.cause);
    const std::string element = name + "[" + std::to_string(i / std::max(element_bytes, 1U)) + "]";
    add_finding(findings, undefined_value_finding(origin, "the output " + element, {}));
  }
  return findings;
}

}  // namespace twinbench::sim
