// What the C functions of the library and of its back ends share: the opaque types, and exceptions turned into results.
#pragma once

#include "twinbench/c.h"
#include "twinbench/operator.hpp"

// NOLINTBEGIN(readability-identifier-naming): c.h names them.
struct tb_device {
  std::unique_ptr<twinbench::Device> device;
};
struct tb_buffer {
  twinbench::Buffer buffer;
  tb_type type;
};
struct tb_call {
  twinbench::Call call;
};
struct tb_prepared {
  std::unique_ptr<twinbench::Prepared> prepared;
};
struct tb_operator {
  std::shared_ptr<const twinbench::KernelCode> code;
  uint32_t size;
  uint32_t alignment;
};
// NOLINTEND(readability-identifier-naming)

namespace twinbench::c {

/// Keeps the exception in flight for `tb_last_error`.
void record_failure() noexcept;
/// For an argument that an earlier function returned as its failure. That function's message stands, if there is one.
[[noreturn]] void pass_failure_on();

/// The result of `work`, or a zero of its type if that throws.
template <class Work>
auto guarded(const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    record_failure();
    return {};
  }
}

template <class Object>
Object& given(Object* pointer) {
  if (pointer == nullptr) pass_failure_on();
  return *pointer;
}

/// `TB_BYTE` is u8.
Type type_of(tb_type type);
uint64_t bytes_of(tb_type type, uint64_t count);
Region region_of(const tb_span& span);
tb_span span_of(tb_type type, const Region& region);

}  // namespace twinbench::c
