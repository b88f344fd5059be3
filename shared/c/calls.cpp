// The C functions that make calls. Spans carry their types, which must be those of the algorithm's operands.
#include "c/boundary.hpp"

namespace twinbench::c {
namespace {

using Options = decltype(Task::options);

Shape shape_of(const tb_shape& shape) {
  if (shape.rank > 3) throw Error(Failure::usage, "a shape has at most 3 extents, not " + std::to_string(shape.rank));
  return {std::begin(shape.extents), std::begin(shape.extents) + shape.rank};
}

/// The C enumerations have the C++ ones' values.
template <class Choice, size_t count>
Choice choice_of(const std::array<Choice, count>& all, size_t value) {
  if (value >= count) throw Error(Failure::usage, std::to_string(value) + " is not a value of its enumeration");
  return all.at(value);
}

/// The task has the first span's type.
tb_call* make(const char* algorithm, const Shape& shape, Options options, const std::vector<tb_span>& spans) {
  const Task task{type_of(spans[0].type), shape, std::move(options)};
  const std::vector<Operand> operands = find_algorithm(algorithm).operands(task);
  std::vector<Region> regions;
  for (const tb_span& span : spans) {
    const Operand& operand = operands.at(regions.size());
    if (type_of(span.type) != operand.type) {
      throw Error(Failure::usage, std::string(algorithm) + ": '" + operand.name + "' is " +
                                      std::string(name(type_of(span.type))) + ", and must be " +
                                      std::string(name(operand.type)));
    }
    regions.push_back(region_of(span));
  }
  return new tb_call{{algorithm, task, std::move(regions)}};
}

Options order_options(const tb_order& order) {
  return SortOrder{order.descending, order.begin_bit, order.end_bit}.of(Type::u32, 0).options;
}

Options row_options(const tb_span& offsets, tb_op op) {
  return {option::op(choice_of(all_ops, op)), option::index_type(type_of(offsets.type)),
          option::rows(offsets.count != 0 ? offsets.count - 1 : 0)};
}

tb_call* indexed(const char* algorithm, const std::vector<tb_span>& spans) {
  return make(algorithm, {spans[0].count}, {option::index_type(type_of(spans[1].type)), option::length(spans[2].count)},
              spans);
}

tb_call* with_operator(Partial wanted, const tb_span& input, const tb_span& output, const tb_operator& op) {
  return new tb_call{
      operator_call(wanted, Api::vulkan, op.code, op.size, op.alignment, region_of(input), region_of(output))};
}

}  // namespace

// Functions with C linkage are the same in every namespace.
extern "C" {

tb_call* tb_add(tb_span a, tb_span b, tb_span sum) {
  return guarded([&] { return make("add", {a.count}, {}, {a, b, sum}); });
}

tb_call* tb_reduce(tb_span input, tb_span result, tb_op op) {
  return guarded([&] { return make("reduce", {input.count}, {option::op(choice_of(all_ops, op))}, {input, result}); });
}

tb_call* tb_scan(tb_span input, tb_span prefix, tb_op op, bool exclusive) {
  return guarded([&] {
    return make("scan", {input.count}, {option::op(choice_of(all_ops, op)), option::exclusive(exclusive)},
                {input, prefix});
  });
}

tb_call* tb_segmented_reduce(tb_span input, tb_span offsets, tb_span totals, tb_op op) {
  return guarded([&] {
    return make("segmented_reduce", {input.count}, row_options(offsets, op), {input, offsets, totals});
  });
}

tb_call* tb_segmented_scan(tb_span input, tb_span offsets, tb_span prefix, tb_op op, bool exclusive) {
  return guarded([&] {
    Options options = row_options(offsets, op);
    options.insert(option::exclusive(exclusive));
    return make("segmented_scan", {input.count}, options, {input, offsets, prefix});
  });
}

tb_call* tb_transpose(tb_span input, tb_span transposed, tb_shape shape) {
  return guarded([&] { return make("transpose", shape_of(shape), {}, {input, transposed}); });
}

tb_call* tb_stencil(tb_span input, tb_span result, tb_shape shape, const double* weights, tb_boundary boundary,
                    uint32_t steps) {
  return guarded([&] {
    Options options{option::boundary(choice_of(all_boundaries, boundary)), option::steps(steps)};
    if (weights != nullptr) options.insert(option::weights({weights[0], weights[1]}));
    return make("stencil", shape_of(shape), options, {input, result});
  });
}

tb_call* tb_sort(tb_span keys, tb_span sorted, tb_order order) {
  return guarded([&] { return make("sort", {keys.count}, order_options(order), {keys, sorted}); });
}

tb_call* tb_sort_pairs(tb_span keys, tb_span values, tb_span sorted_keys, tb_span sorted_values, tb_order order) {
  return guarded([&] {
    Options options = order_options(order);
    options.insert(option::value_type(type_of(values.type)));
    return make("sort", {keys.count}, options, {keys, values, sorted_keys, sorted_values});
  });
}

tb_call* tb_argsort(tb_span keys, tb_span indices, tb_order order) {
  return guarded([&] { return make("argsort", {keys.count}, order_options(order), {keys, indices}); });
}

tb_call* tb_select(tb_span values, tb_span flags, tb_span selected, tb_span count) {
  return guarded([&] { return make("select", {values.count}, {}, {values, flags, selected, count}); });
}

tb_call* tb_unique(tb_span input, tb_span values, tb_span count) {
  return guarded([&] { return make("unique", {input.count}, {}, {input, values, count}); });
}

tb_call* tb_histogram(tb_span input, tb_span counts) {
  return guarded([&] {
    return make("histogram", {input.count}, {option::bins(index32(counts.count))}, {input, counts});
  });
}

tb_call* tb_gemv(tb_span matrix, tb_span vector, tb_span product) {
  return guarded([&] { return make("gemv", {product.count, vector.count}, {}, {matrix, vector, product}); });
}

tb_call* tb_matmul(tb_span left, tb_span right, tb_span product, tb_shape shape) {
  return guarded([&] { return make("matmul", shape_of(shape), {}, {left, right, product}); });
}

tb_call* tb_gather(tb_span values, tb_span indices, tb_span result, tb_span refused) {
  return guarded([&] { return indexed("gather", {values, indices, result, refused}); });
}

tb_call* tb_scatter(tb_span values, tb_span indices, tb_span result, tb_span refused) {
  return guarded([&] { return indexed("scatter", {values, indices, result, refused}); });
}

tb_call* tb_convolve(tb_span image, tb_span filter, tb_span result, tb_shape shape, tb_shape filter_shape,
                     tb_boundary boundary) {
  return guarded([&] {
    return make("convolve", shape_of(shape),
                {option::boundary(choice_of(all_boundaries, boundary)), option::filter(shape_of(filter_shape))},
                {image, filter, result});
  });
}

tb_call* tb_bbox(tb_span points, tb_span corners) {
  return guarded([&] { return make("bbox", {ceil_div(points.count, 3), 3}, {}, {points, corners}); });
}

tb_call* tb_neighbors(tb_span points, double radius, tb_span offsets, tb_span indices) {
  return guarded([&] {
    return make("neighbors", {ceil_div(points.count, 3), 3}, {option::radius(radius), option::capacity(indices.count)},
                {points, offsets, indices});
  });
}

tb_operator* tb_make_operator(const uint32_t* spirv, uint64_t words, uint32_t element_size,
                              uint32_t element_alignment) {
  return guarded([&] {
    if (element_size > 128 || element_alignment % 4 != 0 || element_alignment == 0) {
      throw Error(Failure::usage, "an operator's element has up to 128 bytes, and is aligned to whole words");
    }
    return new tb_operator{operator_shader({&given(spirv), words}, element_size), element_size, element_alignment};
  });
}

tb_call* tb_reduce_with(tb_span input, tb_span result, const tb_operator* op) {
  return guarded([&] { return with_operator(Partial::total, input, result, given(op)); });
}

tb_call* tb_scan_with(tb_span input, tb_span prefix, const tb_operator* op, bool exclusive) {
  return guarded(
      [&] { return with_operator(exclusive ? Partial::exclusive : Partial::inclusive, input, prefix, given(op)); });
}

tb_call* tb_counted(tb_call* call, tb_span count) {
  std::unique_ptr<tb_call> owned(call);
  return guarded([&] {
    Call& plain = given(owned.get()).call;
    if (type_of(count.type) != Type::u32) throw Error(Failure::usage, "a count on the device is u32");
    plain = plain.counted(Span<const uint32_t>(region_of(count)));
    return owned.release();
  });
}

}  // extern "C"
}  // namespace twinbench::c
