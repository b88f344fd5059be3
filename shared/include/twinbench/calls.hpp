// The tuned algorithms as typed calls, the same on both back ends. docs/library.md states the rules.
#pragma once

#include "twinbench/algorithm.hpp"
#include "twinbench/error.hpp"
#include "twinbench/span.hpp"

namespace twinbench {

/// An algorithm and its operands, as plain data. Making one does no work on any device.
class [[nodiscard]] Call {
 public:
  /// `operands` are in the order of `Algorithm::operands`. Throws a usage error if their sizes do not fit the task.
  Call(std::string_view algorithm, Task task, std::vector<Region> operands);
  /// For an algorithm that is not in the catalogue. Its last variant is the one that runs.
  Call(std::shared_ptr<const Algorithm> algorithm, Task task, std::vector<Region> operands);

  /// The same call on the first `count[0]` elements, which the device reads each time the call runs. The spans' sizes
  /// are then the capacity, and a greater count is taken for that. Throws a usage error if the call has no such form.
  Call counted(Span<const uint32_t> count) const;
  /// The same call with another variant than `tuned`.
  Call with_variant(std::string_view name) const;
  /// The same call with other launch settings than the defaults.
  Call with(Tuning tuning) const;

  /// Throws `unsupported` if the call passes one of the device's limits.
  [[nodiscard]] Plan plan(const Device& device) const;
  /// What the plan needs, and room to align its start.
  [[nodiscard]] uint64_t scratch_bytes(const Device& device) const;

  /// Compiles the kernels and binds the memory. Throws a usage error for memory that is misaligned, too small or out
  /// of the device's reach, and where an output or the scratch overlaps anything else. Only an output
  /// that may be in place can be the very span of its input.
  [[nodiscard]] std::unique_ptr<Prepared> prepare(Device& device, Span<std::byte> scratch) const;
  /// Allocates scratch, prepares, runs and waits.
  void run(Device& device) const;

 private:
  std::unique_ptr<Prepared> bind(Device& device, const Plan& steps, Region scratch) const;

  /// Whether an output is the very span of the input whose place it may take.
  [[nodiscard]] bool is_in_place(const Operand& role, size_t operand) const;

  std::shared_ptr<const Algorithm> algorithm_;
  const Variant* variant_;
  Task task_;
  std::vector<Region> operands_;
  Tuning tuning_;
};

/// An input. The call's element type is that of its output.
template <class T>
using In = std::type_identity_t<Span<const T>>;

/// `type_of`, for an output.
template <class T>
constexpr Type written_type() {
  static_assert(!std::is_const_v<T>, "an output cannot be a span of const");
  return type_of<T>();
}

/// Integers wrap, here and in every other sum.
template <class T>
Call add(In<T> a, In<T> b, Span<T> sum) {
  return {"add", {written_type<T>(), {a.size()}}, {a.region(), b.region(), sum.region()}};
}

/// `result` is one element. NaN propagates; an empty sum is 0, and an empty min or max is refused.
template <class T>
Call reduce(In<T> input, Span<T> result, Op op = Op::sum) {
  return {"reduce", {written_type<T>(), {input.size()}, {option::op(op)}}, {input.region(), result.region()}};
}

template <class T>
Call inclusive_scan(In<T> input, Span<T> prefix, Op op = Op::sum) {
  return {"scan", {written_type<T>(), {input.size()}, {option::op(op)}}, {input.region(), prefix.region()}};
}

/// The first element is the operator's identity.
template <class T>
Call exclusive_scan(In<T> input, Span<T> prefix, Op op = Op::sum) {
  return {"scan",
          {written_type<T>(), {input.size()}, {option::op(op), option::exclusive(true)}},
          {input.region(), prefix.region()}};
}

/// `shape` is the input's: {rows, columns} or {batches, rows, columns}.
template <class T>
Call transpose(In<T> input, Span<T> transposed, const Shape& shape) {
  return {"transpose", {written_type<T>(), shape}, {input.region(), transposed.region()}};
}

struct StencilOptions {
  std::optional<std::array<double, 2>> weights;  ///< Of the centre and of each neighbour; by default, their mean.
  Boundary boundary = Boundary::clamp;
  uint32_t steps = 1;
};

/// `shape` has one to three extents.
template <class T>
Call stencil(In<T> input, Span<T> result, const Shape& shape, const StencilOptions& options = {}) {
  Task task{written_type<T>(), shape, {option::boundary(options.boundary), option::steps(options.steps)}};
  if (options.weights) task.set(option::weights, *options.weights);
  return {"stencil", std::move(task), {input.region(), result.region()}};
}

/// Ascending, with NaNs last, or the reverse. Equal keys keep their order either way.
struct SortOrder {
  bool descending = false;
  /// For integer keys: only the bits from `begin_bit` up to but not including `end_bit` count. An end of 0 is the
  /// width.
  uint32_t begin_bit = 0;
  uint32_t end_bit = 0;

  [[nodiscard]] Task of(Type type, uint64_t count) const {
    Task task{type, {count}, {option::descending(descending)}};
    if (begin_bit != 0) task.set(option::begin_bit, begin_bit);
    if (end_bit != 0) task.set(option::end_bit, end_bit);
    return task;
  }
};

template <class T>
Call sort(In<T> keys, Span<T> sorted, const SortOrder& order = {}) {
  return {"sort", order.of(written_type<T>(), keys.size()), {keys.region(), sorted.region()}};
}

template <class T, class V>
Call sort_pairs(In<T> keys, In<V> values, Span<T> sorted_keys, Span<V> sorted_values, const SortOrder& order = {}) {
  Task task = order.of(written_type<T>(), keys.size());
  task.set(option::value_type, written_type<V>());
  return {"sort", std::move(task), {keys.region(), values.region(), sorted_keys.region(), sorted_values.region()}};
}

/// `keys[indices[0]]` is the first key in that order, and so on.
template <class T>
Call argsort(Span<T> keys, Span<uint32_t> indices, const SortOrder& order = {}) {
  return {"argsort", order.of(type_of<T>(), keys.size()), {keys.region(), indices.region()}};
}

/// `selected` is as long as `values`. Its first `count[0]` elements are those whose flags are not zero, in order.
template <class T>
Call select(In<T> values, Span<const uint32_t> flags, Span<T> selected, Span<uint32_t> count) {
  return {"select",
          {written_type<T>(), {values.size()}},
          {values.region(), flags.region(), selected.region(), count.region()}};
}

/// Row r is the elements from `offsets[r]` up to `offsets[r + 1]`. An empty row gives the operator's identity.
template <class T, class Offset>
Call segmented_reduce(In<T> input, Span<Offset> offsets, Span<T> totals, Op op = Op::sum) {
  return {"segmented_reduce",
          {written_type<T>(),
           {input.size()},
           {option::op(op), option::index_type(type_of<Offset>()), option::rows(totals.size())}},
          {input.region(), offsets.region(), totals.region()}};
}

template <class T, class Offset>
Call segmented_scan(In<T> input, Span<Offset> offsets, Span<T> prefix, Op op, bool exclusive) {
  const uint64_t rows = offsets.size() != 0 ? offsets.size() - 1 : 0;
  return {"segmented_scan",
          {written_type<T>(),
           {input.size()},
           {option::op(op), option::exclusive(exclusive), option::index_type(type_of<Offset>()), option::rows(rows)}},
          {input.region(), offsets.region(), prefix.region()}};
}

template <class T, class Offset>
Call segmented_inclusive_scan(In<T> input, Span<Offset> offsets, Span<T> prefix, Op op = Op::sum) {
  return segmented_scan(input, offsets, prefix, op, false);
}

template <class T, class Offset>
Call segmented_exclusive_scan(In<T> input, Span<Offset> offsets, Span<T> prefix, Op op = Op::sum) {
  return segmented_scan(input, offsets, prefix, op, true);
}

/// `values` is as long as `input`. Its first `count[0]` elements are the distinct values, ascending.
template <class T>
Call unique(In<T> input, Span<T> values, Span<uint32_t> count) {
  return {"unique", {written_type<T>(), {input.size()}}, {input.region(), values.region(), count.region()}};
}

/// Counts each integer in [0, counts.size()), and leaves the others out.
template <class T>
Call histogram(Span<T> input, Span<uint32_t> counts) {
  return {"histogram",
          {type_of<T>(), {input.size()}, {option::bins(index32(counts.size()))}},
          {input.region(), counts.region()}};
}

/// `matrix` is row-major, with a row for each element of `product`.
template <class T>
Call gemv(In<T> matrix, In<T> vector, Span<T> product) {
  return {"gemv",
          {written_type<T>(), {product.size(), vector.size()}},
          {matrix.region(), vector.region(), product.region()}};
}

/// The matrices are row-major. `shape` is {M, K, N}, for M x K times K x N.
template <class T>
Call matmul(In<T> left, In<T> right, Span<T> product, const Shape& shape) {
  return {"matmul", {written_type<T>(), shape}, {left.region(), right.region(), product.region()}};
}

/// An IEEE 754 binary16 number, as `encode_float16` makes it.
struct Half {
  uint16_t bits = 0;
};

/// Sums in f32, on tensor cores where the device offers them.
inline Call matmul(Span<const Half> left, Span<const Half> right, Span<float> product, const Shape& shape) {
  return {"matmul", {Type::f16, shape}, {left.region(), right.region(), product.region()}};
}

/// `result[i] = values[indices[i]]`. An index out of range gives zero and sets `refused[0]` to 1; else that is 0.
template <class T, class Index>
Call gather(In<T> values, Span<Index> indices, Span<T> result, Span<uint32_t> refused) {
  return {"gather",
          {written_type<T>(), {values.size()}, {option::index_type(type_of<Index>()), option::length(indices.size())}},
          {values.region(), indices.region(), result.region(), refused.region()}};
}

/// `result[j]` is the sum of the values whose index is j. An index out of range adds nothing, and sets `refused[0]`.
template <class T, class Index>
Call scatter(In<T> values, Span<Index> indices, Span<T> result, Span<uint32_t> refused) {
  return {"scatter",
          {written_type<T>(), {values.size()}, {option::index_type(type_of<Index>()), option::length(result.size())}},
          {values.region(), indices.region(), result.region(), refused.region()}};
}

/// A correlation. Both shapes are {rows, columns}, and the filter's extents are odd.
template <class T>
Call convolve(In<T> image, In<T> filter, Span<T> result, const Shape& shape, const Shape& filter_shape,
              Boundary boundary = Boundary::clamp) {
  return {"convolve",
          {written_type<T>(), shape, {option::boundary(boundary), option::filter(filter_shape)}},
          {image.region(), filter.region(), result.region()}};
}

/// `points` is x, y, z, x, ... with no padding. `corners` is six elements: the lowest corner, then the highest.
template <class T>
Call bbox(In<T> points, Span<T> corners) {
  return {"bbox", {written_type<T>(), {ceil_div(points.size(), 3), 3}}, {points.region(), corners.region()}};
}

/// Point i's neighbours are `indices[offsets[i]]` up to `indices[offsets[i + 1]]`. The offsets are always complete, and
/// the last is the room that the indices need. With less room no index is written, so leave them out to count first.
template <class T>
Call neighbors(Span<T> points, double radius, Span<uint64_t> offsets, Span<uint32_t> indices = {}) {
  return {"neighbors",
          {type_of<T>(), {ceil_div(points.size(), 3), 3}, {option::radius(radius), option::capacity(indices.size())}},
          {points.region(), offsets.region(), indices.region()}};
}

}  // namespace twinbench
