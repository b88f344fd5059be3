// An array on the host: a type, a shape and row-major elements.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "twinbench/types.hpp"

namespace twinbench {

/// Move-only, since arrays run to gigabytes: copying is spelt `clone()`.
class Array {
 public:
  Array() = default;
  /// The elements start undefined, so that whichever threads fill them also fault their pages in.
  Array(Type type, Shape shape);

  template <class T>
  static Array of(const std::vector<T>& values) {
    return of(values, {values.size()});
  }
  template <class T>
  static Array of(const std::vector<T>& values, Shape shape) {  // NOLINT(*-value-param): it is moved
    return copy_of(type_of<T>(), std::move(shape), std::as_bytes(std::span(values)));
  }
  /// Throws a usage error unless `bytes` is exactly the array's size.
  static Array copy_of(Type type, Shape shape, std::span<const std::byte> bytes);
  [[nodiscard]] Array clone() const { return copy_of(type_, shape_, bytes()); }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  /// Keeps the first elements under a new shape. Throws a usage error if that needs more than there are.
  void reshape(Shape shape);

  [[nodiscard]] std::span<std::byte> bytes() { return {data_.get(), size_ * size_of(type_)}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {data_.get(), size_ * size_of(type_)}; }
  /// The elements as `T`, which may be any type of their size.
  template <class T>
  [[nodiscard]] std::span<T> as() {
    return {reinterpret_cast<T*>(data_.get()), bytes().size() / sizeof(T)};
  }
  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data_.get()), bytes().size() / sizeof(T)};
  }

 private:
  struct Free {
    void operator()(std::byte* data) const;
  };

  Type type_ = Type::u32;
  Shape shape_{0};
  uint64_t size_ = 0;
  std::unique_ptr<std::byte, Free> data_;
};

/// Those positions of the last axis. One alone takes the axis away.
Array take_columns(const Array& array, const std::vector<size_t>& columns);

/// The memory of a large array is kept for the next one. This gives it back to the system, and counts the blocks.
size_t release_spare_arrays();

}  // namespace twinbench
