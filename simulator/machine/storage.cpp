#include "simulator/machine/storage.hpp"

#include <algorithm>

#include "simulator/checks/definedness.hpp"
#include "simulator/memory.hpp"

namespace twinbench::sim {
namespace {

template <class T>
T* zeroed_array(uint64_t count) {
  void* const memory = std::calloc(count + 1, sizeof(T));
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

}  // namespace

Storage::Storage(uint64_t size)
    : size_(size), bytes_(zeroed_array<uint8_t>(size)), defined_(zeroed_array<uint8_t>(size)) {}

void Storage::set_origin(uint64_t offset, uint64_t count, Origin origin) {
  if (!origins_ && origin.cause == nullptr) return;
  if (!origins_) origins_.reset(zeroed_array<Origin>(size_ / 4));
  for (uint64_t word = offset / 4; word * 4 < offset + count; ++word) origins_[word] = origin;
}

void Storage::write(uint64_t offset, const void* source, uint64_t count) {
  std::copy_n(static_cast<const uint8_t*>(source), count, bytes() + offset);
  std::fill_n(defined() + offset, count, 0xff);
}

void Storage::copy_from(const Storage& source, uint64_t source_offset, uint64_t offset, uint64_t count) {
  std::copy_n(source.bytes() + source_offset, count, bytes() + offset);
  std::copy_n(source.defined() + source_offset, count, defined() + offset);
  for (uint64_t i = 0; i < count && (origins_ || source.origins_); ++i) {
    if (defined_[offset + i] != 0xff) set_origin(offset + i, 1, source.origin(source_offset + i));
  }
}

void Storage::forget(uint64_t offset, uint64_t count) {
  std::fill_n(defined() + offset, count, 0);
  if (count == size_) origins_.reset();
  set_origin(offset, count, {});
}

Memory::Memory(uint64_t bytes) : storage_(std::make_unique<Storage>(bytes)) {}
Memory::Memory(Memory&&) noexcept = default;
Memory& Memory::operator=(Memory&&) noexcept = default;
Memory::~Memory() = default;

uint64_t Memory::size() const { return storage_->size(); }

void Memory::write(uint64_t offset, std::span<const std::byte> bytes) {
  storage_->write(offset, bytes.data(), bytes.size());
}

void Memory::read(uint64_t offset, std::span<std::byte> bytes) const {
  std::copy_n(storage_->bytes() + offset, bytes.size(), reinterpret_cast<uint8_t*>(bytes.data()));
}

void Memory::copy_from(const Memory& source, uint64_t source_offset, uint64_t offset, uint64_t bytes) {
  storage_->copy_from(*source.storage_, source_offset, offset, bytes);
}

void Memory::forget(uint64_t offset, uint64_t bytes) { storage_->forget(offset, bytes); }

std::vector<Finding> Memory::check_output(uint64_t offset, uint64_t bytes, const std::string& name,
                                          uint32_t element_bytes, uint64_t bytes_before) const {
  std::vector<Finding> findings;
  std::vector<const Cause*> reported;
  const uint8_t* const defined = storage_->defined() + offset;
  for (uint64_t i = 0; i < bytes && storage_->has_origins(); ++i) {
    if (defined[i] == 0xff) continue;
    const Origin origin = storage_->origin(offset + i);
    if (origin.cause == nullptr || std::find(reported.begin(), reported.end(), origin.cause) != reported.end())
      continue;
    reported.push_back(origin.cause);
    const std::string element = name + "[" + std::to_string((bytes_before + i) / std::max(element_bytes, 1U)) + "]";
    add_finding(findings, undefined_value_finding(origin, "the output " + element, {}));
  }
  return findings;
}

}  // namespace twinbench::sim
