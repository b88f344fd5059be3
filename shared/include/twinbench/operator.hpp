// Reduce and scan with the caller's own operator and element type. docs/own-operators.md shows how to make one.
#pragma once

#include "twinbench/calls.hpp"

namespace twinbench {

/// An associative operator on `T`, as a kernel of one API. It need not be commutative.
template <class T>
struct Operator {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % 4 == 0 && sizeof(T) <= 128,
                "an element is up to 32 whole words");
  Api api = Api::vulkan;
  std::shared_ptr<const KernelCode> code;
};

/// Which partial results a call with an `Operator` writes. The kernels in operator.glsl and operator.cuh know these
/// values.
enum class Partial { total, inclusive, exclusive };

/// What the three calls below share.
Call operator_call(Partial wanted, Api api, std::shared_ptr<const KernelCode> code, uint32_t size, uint32_t alignment,
                   Region input, Region output);

/// `result` is one element. For an empty input it is the identity.
template <class T>
Call reduce(In<T> input, Span<T> result, const Operator<T>& op) {
  return operator_call(Partial::total, op.api, op.code, sizeof(T), alignof(T), input.region(), result.region());
}

template <class T>
Call inclusive_scan(In<T> input, Span<T> prefix, const Operator<T>& op) {
  return operator_call(Partial::inclusive, op.api, op.code, sizeof(T), alignof(T), input.region(), prefix.region());
}

template <class T>
Call exclusive_scan(In<T> input, Span<T> prefix, const Operator<T>& op) {
  return operator_call(Partial::exclusive, op.api, op.code, sizeof(T), alignof(T), input.region(), prefix.region());
}

/// The code of a shader that includes <twinbench/operator.glsl>. Throws a usage error if it is some other module, or if
/// its elements do not take `size` bytes.
std::shared_ptr<const KernelCode> operator_shader(std::span<const uint32_t> spirv, uint32_t size);

namespace vulkan {

template <class T>
Operator<T> make_operator(std::span<const uint32_t> spirv) {
  return {Api::vulkan, operator_shader(spirv, sizeof(T))};
}

}  // namespace vulkan
}  // namespace twinbench
