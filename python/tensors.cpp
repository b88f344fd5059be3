#include "python/tensors.hpp"

#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "harness/problems/options.hpp"
#include "twinbench/calls.hpp"
#include "twinbench/cuda_adopt.hpp"

namespace twinbench::python {
namespace {

namespace nb = nanobind;
using Tensor = nb::ndarray<nb::ro, nb::c_contig, nb::device::cuda>;

nb::dlpack::dtype dtype_of(Type type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = is_float(type) ? Code::Float : is_signed_integer(type) ? Code::Int : Code::UInt;
  return {uint8_t(code), uint8_t(8 * size_of(type)), 1};
}

Type type_of_tensor(const Tensor& tensor) {
  for (const Type type : {Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64, Type::f16}) {
    if (tensor.dtype() == dtype_of(type)) return type;
  }
  throw Error(Failure::usage, "a CUDA tensor must hold integers or floats of 32 or 64 bits");
}

/// Does `work` on a GPU, without the GIL. It has a thread of its own, so that the caller's keeps its current device.
auto on_gpu(uint32_t index, auto work) {
  const nb::gil_scoped_release unlocked;
  return std::async(std::launch::async,
                    [&] {
                      static std::mutex one_user;
                      static auto& devices =
                          *new std::map<uint32_t, std::unique_ptr<Device>>;  // Results may outlive the module.
                      const std::lock_guard lock(one_user);
                      std::unique_ptr<Device>& device = devices[index];
                      if (!device) device = cuda::open({.index = index});
                      return work(*device);
                    })
      .get();
}

uintptr_t stream_on(uint32_t gpu) {
  return on_gpu(gpu, [](const Device& device) { return std::bit_cast<uintptr_t>(cuda::stream(device)); });
}

void require_inputs(const Algorithm& algorithm, const std::vector<Operand>& operands,
                    const std::vector<Tensor>& inputs) {
  const auto wanted = size_t(std::ranges::count(operands, false, &Operand::output));
  if (wanted != inputs.size()) {
    throw Error(Failure::usage, fmt::format("{} takes {} inputs, not {}", algorithm.name, wanted, inputs.size()));
  }
  for (size_t i = 0; i < wanted; ++i) {
    const Shape shape(inputs[i].shape_ptr(), inputs[i].shape_ptr() + inputs[i].ndim());
    const Type type = type_of_tensor(inputs[i]);
    if (type == operands[i].type && shape == operands[i].shape) continue;
    throw Error(Failure::usage, fmt::format("input {} of {} ({}) must be {} of shape {}, but is {} of shape {}", i + 1,
                                            algorithm.name, operands[i].name, name(operands[i].type),
                                            to_string(operands[i].shape), name(type), to_string(shape)));
  }
}

/// `capacity` is the room for the indices of `neighbors`. Returns every output once it is complete, so any stream may
/// then use it.
nb::list run_on_tensors(uint32_t gpu, const std::string& algorithm_name, const std::string& variant, const Shape& shape,
                        const OptionTexts& options, uint64_t capacity, const std::vector<Tensor>& inputs) {
  const Algorithm& algorithm = find_algorithm(algorithm_name);
  require_options_apply(options, {&algorithm});
  const std::vector<Task> tasks =
      apply_options(options, algorithm, {type_of_tensor(inputs.at(0)), shape, {option::capacity(capacity)}});
  if (tasks.size() != 1) throw Error(Failure::usage, "run takes one operator at a time");
  const std::vector<Operand> operands = algorithm.operands(tasks[0]);
  require_inputs(algorithm, operands, inputs);

  std::vector<Buffer> outputs = on_gpu(gpu, [&](Device& device) {
    std::vector<Region> regions;
    std::vector<Buffer> buffers;
    for (size_t i = 0; i < operands.size(); ++i) {
      const uint64_t bytes = operands[i].bytes();
      regions.push_back(
          i < inputs.size()
              ? cuda::region(inputs[i].data(), bytes)
              : buffers.emplace_back(device.allocate(std::max<uint64_t>(bytes, 1))).region().slice(0, bytes));
    }
    Call(algorithm.name, tasks[0], regions).with_variant(variant).run(device);
    return buffers;
  });

  nb::list results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Operand& operand = operands[inputs.size() + i];
    const std::vector<size_t> extents(operand.shape.begin(), operand.shape.end());
    void* const data = std::bit_cast<void*>(outputs[i].region().address);
    const nb::capsule owner(new Buffer(std::move(outputs[i])),
                            [](void* buffer) noexcept { delete static_cast<Buffer*>(buffer); });
    results.append(nb::ndarray<nb::array_api>(data, extents.size(), extents.data(), owner, nullptr,
                                              dtype_of(operand.type), nb::device::cuda::value, int(gpu)));
  }
  return results;
}

}  // namespace

void bind_tensors(nb::module_& module) {
  module.def("stream_on", stream_on);
  module.def("run_on_tensors", run_on_tensors);
}

}  // namespace twinbench::python
