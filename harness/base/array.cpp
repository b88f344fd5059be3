#include "harness/base/array.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

constexpr uint64_t huge_page = uint64_t{2} << 20;
constexpr uint64_t least_large = 4 * huge_page;

/// Faulting in a gigabyte takes longer than filling it, so freed blocks wait here for an array of their size.
/// A request that none suits frees them all, so arrays never hold more than they once needed at the same time.
class LargeBlocks {
 public:
  void* take(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto suits = [&](void* block) { return malloc_usable_size(block) / huge_page == bytes / huge_page; };
    if (const auto found = std::find_if(spare_.begin(), spare_.end(), suits); found != spare_.end()) {
      void* block = *found;
      spare_.erase(found);
      return block;
    }
    free_all();
    void* block = std::aligned_alloc(huge_page, bytes);
    if (block != nullptr) madvise(block, bytes, MADV_HUGEPAGE);  // makes the first touch several times faster
    return block;
  }

  void keep(void* block) {
    const std::lock_guard lock(mutex_);
    spare_.push_back(block);
  }

  size_t release() {
    const std::lock_guard lock(mutex_);
    return free_all();
  }

 private:
  size_t free_all() {
    for (void* block : spare_) std::free(block);
    return std::exchange(spare_, {}).size();
  }

  std::mutex mutex_;
  std::vector<void*> spare_;
};

LargeBlocks& large_blocks() {
  static auto* const blocks = new LargeBlocks;  // never destroyed, since a static array may be freed last
  return *blocks;
}

}  // namespace

size_t release_spare_arrays() { return large_blocks().release(); }

Array::Array(Type type, Shape shape) : type_(type), shape_(std::move(shape)), size_(element_count(shape_)) {
  const uint64_t needed = std::max<uint64_t>(size_ * size_of(type), 1);
  void* block = needed >= least_large ? large_blocks().take(round_up(needed, huge_page)) : std::malloc(needed);
  if (block == nullptr)
    throw Error(Failure::unsupported, "the host has no room for " + std::to_string(needed) + " bytes");
  data_.reset(static_cast<std::byte*>(block));
}

Array Array::copy_of(Type type, Shape shape, std::span<const std::byte> bytes) {
  Array array(type, std::move(shape));
  if (array.bytes().size() != bytes.size()) {
    throw Error(Failure::usage, std::to_string(bytes.size()) + " bytes are not " + to_string(array.shape()) + " " +
                                    std::string(name(type)) + " elements");
  }
  std::copy(bytes.begin(), bytes.end(), array.bytes().begin());
  return array;
}

void Array::reshape(Shape shape) {
  const uint64_t size = element_count(shape);
  if (size > size_) throw Error(Failure::usage, to_string(shape_) + " elements cannot fill " + to_string(shape));
  shape_ = std::move(shape);
  size_ = size;
}

Array take_columns(const Array& array, const std::vector<size_t>& columns) {
  Shape shape = array.shape();
  const uint64_t width = std::exchange(shape.back(), columns.size());
  if (columns.size() == 1) shape.pop_back();
  Array taken(array.type(), shape);
  const uint32_t size = size_of(array.type());
  for (uint64_t i = 0; i < taken.size(); ++i) {
    const uint64_t from = i / columns.size() * width + columns[i % columns.size()];
    std::memcpy(&taken.bytes()[i * size], &array.bytes()[from * size], size);
  }
  return taken;
}

void Array::Free::operator()(std::byte* data) const {
  if (malloc_usable_size(data) >= least_large) return large_blocks().keep(data);
  std::free(data);
}

}  // namespace twinbench
