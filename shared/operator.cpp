#include "twinbench/operator.hpp"

#include <algorithm>
#include <map>

namespace twinbench {
namespace {

// As in operator.glsl and operator.cuh.
constexpr uint32_t operator_threads = 128;
constexpr uint32_t operator_tile = operator_threads * 8;

/// The task's shape is the number of elements, then the words of each.
std::vector<Operand> operator_operands(const Task& task, bool scans) {
  const Shape written = scans ? task.shape : Shape{task.shape[1]};
  std::vector<Operand> operands{{"input", false, Type::u32, task.shape},
                                {scans ? "prefix" : "result", true, Type::u32, written}};
  for (Operand& operand : operands) operand.any_alignment = true;
  if (scans) operands[1].replaces = 0;
  return with_count(task, std::move(operands));
}

/// Each workgroup folds one run of tiles. Then one folds those totals, or each scans its run from the totals before it.
void plan_operator(PlanBuilder& plan, const Task& task, Views views, const Kernel& kernel, Partial wanted) {
  const uint32_t count = index32(task.shape[0]);
  const uint64_t tiles = ceil_div(count, operator_tile);
  // Not derived from the number of multiprocessors, on which the order of the operations would then depend.
  const auto groups = uint32_t(std::clamp<uint64_t>(tiles, 1, 2048));
  // Indexing a buffer reference wraps at 4 GiB.
  if (plan.device().api == Api::vulkan) require_at_most(views[0].bytes, UINT32_MAX, "bytes under an operator");
  if (plan.device().limited_loops)
    require_at_most(tiles, uint64_t{groups} * 128, "tiles for this device's short loops");
  const View totals = plan.scratch(groups * task.shape[1] * 4);
  // A driver may load from an address that no thread uses, so every address is a real one.
  const auto real = [&](View view) { return address(view.bytes != 0 ? view : totals); };
  const auto launch = [&](View source, View target, View live, uint32_t elements, uint32_t runs, Partial partial) {
    plan.launch(kernel, runs, operator_threads,
                {real(source), real(target), address(totals), real(live), value(elements),
                 value(uint32_t(live.bytes != 0)), value(runs), value(uint32_t(partial))});
  };
  const View live = count_in(task, views);
  if (groups > 1) launch(views[0], totals, live, count, groups, Partial::total);
  if (groups > 1 && wanted == Partial::total) return launch(totals, views[1], {}, groups, 1, wanted);
  launch(views[0], views[1], live, count, groups, wanted);
}

}  // namespace

Call operator_call(Partial wanted, Api api, std::shared_ptr<const KernelCode> code, uint32_t size, uint32_t alignment,
                   Region input, Region output) {
  const bool scans = wanted != Partial::total;
  const std::string name = scans ? "scan" : "reduce";
  if (!code) throw Error(Failure::usage, name + ": the operator is empty; make one with make_operator");
  if ((input.address | output.address) % alignment != 0) {
    throw Error(Failure::usage,
                name + ": the elements must start at multiples of " + std::to_string(alignment) + " bytes");
  }
  const Kernel kernel{"the program's operator", Type::u32, {}, std::move(code)};
  const Planner planner = [=](PlanBuilder& plan, const Task& task, Views views) {
    if (plan.device().api != api) throw Error(Failure::usage, name + ": the operator was made for the other API");
    plan_operator(plan, task, views, kernel, wanted);
  };
  const auto operands = scans ? +[](const Task& task) { return operator_operands(task, true); }
                              : +[](const Task& task) { return operator_operands(task, false); };
  const Algorithm algorithm{name, "", operands, {{"tuned", "", {Type::u32}, planner}}, {&option::count}};
  return {std::make_shared<Algorithm>(algorithm), {Type::u32, {input.bytes / size, size / 4}}, {input, output}};
}

std::shared_ptr<const KernelCode> operator_shader(std::span<const uint32_t> spirv, uint32_t size) {
  constexpr uint32_t magic = 0x07230203;
  constexpr uint32_t op_decorate = 4 << 16 | 71;
  constexpr uint32_t array_stride = 6;
  constexpr uint32_t op_type_runtime_array = 3 << 16 | 29;
  // The elements are the shader's only array of no fixed length.
  std::map<uint32_t, uint32_t> strides;
  uint32_t stride = 0;
  for (size_t at = 5; at + 3 < spirv.size() && spirv[0] == magic && spirv[at] >> 16 != 0; at += spirv[at] >> 16) {
    if (spirv[at] == op_decorate && spirv[at + 2] == array_stride) strides[spirv[at + 1]] = spirv[at + 3];
    if (spirv[at] == op_type_runtime_array) stride = strides[spirv[at + 1]];
  }
  if (stride == 0)
    throw Error(Failure::usage, "the operator is not the SPIR-V of a shader that includes twinbench/operator.glsl");
  if (stride != size) {
    throw Error(Failure::usage, "the operator's Element takes " + std::to_string(stride) +
                                    " bytes under std430, and the program's takes " + std::to_string(size));
  }
  const auto bytes = std::as_bytes(spirv);
  return std::make_shared<KernelCode>(KernelCode{{bytes.begin(), bytes.end()}});
}

}  // namespace twinbench
