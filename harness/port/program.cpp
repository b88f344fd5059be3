#include "harness/port/program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/machine/machine.hpp"
#include "harness/port/glsl_arguments.hpp"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

using compile::CudaKernel, compile::Shader;

std::string describe(const Dim3& extents) { return fmt::format("{}x{}x{}", extents[0], extents[1], extents[2]); }

Dim3 evaluate_extents(const std::vector<Expression>& extents, const Scope& scope, uint64_t least) {
  Dim3 result{1, 1, 1};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const uint64_t extent = extents[axis].count(scope, least, least == 0 ? ~uint64_t{0} : 65536);
    require_at_most(extent, ~0U, std::string("workgroups along ") + "xyz"[axis]);
    result.at(axis) = uint32_t(extent);
  }
  return result;
}

/// Kernels of one name that differ get a number.
void keep_artefact(Program& program, const std::string& stem, const std::string& extension, std::string_view bytes) {
  for (int copy = 1;; ++copy) {
    const std::string file = stem + (copy == 1 ? "" : "." + std::to_string(copy)) + extension;
    if (program.artefacts.try_emplace(file, bytes).first->second == bytes) return;
  }
}

void add_cuda(const CallSite& call, const CudaKernel& kernel, Dispatch& dispatch, CudaElements& elements) {
  const KernelSpec& spec = call.spec;
  dispatch.kernel = {.name = kernel.name, .code = kernel.code};
  dispatch.arguments = cuda_arguments(call, kernel, elements);
  if (spec.shared_bytes) dispatch.dynamic_shared_bytes = uint32_t(spec.shared_bytes->count(call.scope, 0, 1 << 20));
  if (kernel.dynamic_shared && !spec.shared_bytes) {
    call.disagree(spec.place, kernel.name + " uses dynamic shared memory; give its size in bytes with 'shared'");
  }
  if (uint64_t{dispatch.block[0]} * dispatch.block[1] * dispatch.block[2] > kernel.most_threads ||
      dispatch.block[2] > 64) {
    call.disagree(spec.block[0].place(), fmt::format("block is {}, but {} takes at most {} threads, and 64 along z",
                                                     describe(dispatch.block), kernel.name, kernel.most_threads));
  }
  if (!kernel.missing_headers.empty()) {
    call.note(spec.file + ": not found, and so left out with all host code: " + listed(kernel.missing_headers));
  }
  keep_artefact(call.program, std::filesystem::path(spec.file).stem().string(), ".ptx", kernel.ptx);
}

/// The width to ask of the device, or 0 for any. Only one that the pair file states is insisted on: a shader that names
/// high lanes may still be right without them.
uint32_t choose_subgroup_width(const CallSite& call, const Shader& shader, uint32_t stated,
                               const Capabilities& device) {
  std::set<uint32_t> widths(device.other_subgroup_widths.begin(), device.other_subgroup_widths.end());
  widths.insert(device.subgroup_width);
  Names offered;
  for (const uint32_t width : widths) offered.push_back(std::to_string(width));
  const std::string lanes = "subgroups of " + join(offered, " or ") + " lanes";
  if (stated != 0) {
    if (widths.contains(stated)) return stated;
    throw Error(Failure::unsupported,
                fmt::format("{} needs subgroups of {} lanes, and this device has only {}{}", call.spec.file, stated,
                            lanes, stated <= 64 ? ". Try --device sim" : ""));
  }
  if (shader.least_subgroup_width > device.subgroup_width) {
    if (const auto wide = widths.lower_bound(shader.least_subgroup_width); wide != widths.end()) return *wide;
    call.program.missing_lanes = fmt::format("{} names lanes that need subgroups of {}, and {} has only {}",
                                             call.spec.file, shader.least_subgroup_width, device.name, lanes);
  }
  return shader.cooperative ? device.subgroup_width : 0;
}

void add_glsl(const CallSite& call, const KernelCache::SpecialisedShader& compiled, Dispatch& dispatch,
              const CudaElements& elements, const Capabilities* device) {
  const KernelSpec& spec = call.spec;
  const Shader& shader = compiled.shader;
  const std::filesystem::path path(spec.file);
  dispatch.kernel = {.name = path.filename().string(), .code = compiled.code};
  dispatch.arguments =
      glsl_arguments(call, shader, elements, (device != nullptr ? device->limits : Limits::none()).binding_bytes);
  if (shader.block != dispatch.block) {
    call.disagree(spec.block[0].place(), fmt::format("block is {}, but the workgroup size (local_size) of {} is {}",
                                                     describe(dispatch.block), spec.file, describe(shader.block)));
  }
  for (const std::string& resource : shader.unsupported) {
    call.disagree(spec.place, spec.file + " uses " + resource +
                                  ", but a pair passes only single buffers, 2D images and texel buffers");
  }
  call.program.hazards.insert(shader.hazards.begin(), shader.hazards.end());
  const auto& binary = compiled.code->binary;
  keep_artefact(call.program, path.stem().string(), ".spv",
                {reinterpret_cast<const char*>(binary.data()), binary.size()});
  call.program.least_subgroup_width = std::max(call.program.least_subgroup_width, shader.least_subgroup_width);
  if (spec.subgroup_width) dispatch.subgroup_width = uint32_t(spec.subgroup_width->count(call.scope, 1, 128));
  if (device == nullptr) return;
  for (const std::string& feature : shader.features) {
    if (std::ranges::count(device->features, feature) != 0) continue;
    throw Error(Failure::unsupported, spec.file + " needs " + feature + ", which is not enabled on this device");
  }
  require_at_most(shader.shared_bytes, device->limits.shared_bytes, "bytes of shared memory");
  if (device->nvidia) require_at_most(dispatch.block[2], 64, "threads along z");
  dispatch.subgroup_width = choose_subgroup_width(call, shader, dispatch.subgroup_width, *device);
}

/// Returns nothing if the grid is empty.
std::optional<Dispatch> make_dispatch(const CallSite& call, Api api, KernelCache& kernels, CudaElements& elements,
                                      CudaVariables& variables, const Capabilities* device) {
  Dispatch dispatch{.grid = evaluate_extents(call.spec.grid, call.scope, 0),
                    .block = evaluate_extents(call.spec.block, call.scope, 1)};
  if (api == Api::vulkan) {
    add_glsl(call, kernels.glsl(call.spec, call.scope, dispatch.block), dispatch, elements, device);
  } else if (const CudaKernel* kernel = kernels.cuda(call.spec, call.scope)) {
    add_cuda(call, *kernel, dispatch, elements);
    dispatch.variables = variables.for_launch(call, *kernel);
  }
  if (device != nullptr) PlanBuilder(*device).dispatch(dispatch);
  if (std::ranges::count(dispatch.grid, 0) != 0) return {};
  return dispatch;
}

}  // namespace

uint64_t guard_bytes(uint64_t buffer_bytes) { return std::clamp<uint64_t>(buffer_bytes, 1 << 16, 1 << 20); }

Programs make_programs(const SizedPair& sized, KernelCache& kernels, std::array<bool, 2> wanted,
                       std::array<const Capabilities*, 2> devices) {
  Programs programs;
  std::array<Program, 2> sides;
  Names disagreements;
  std::string limit;
  CudaVariables variables;
  for (Program& program : sides) program.strict_math = kernels.math() == compile::Math::strict;
  sized.for_each_launch([&](const Launch& launch, const Scope& scope) {
    CudaElements elements;
    for (const Api api : both_apis) {
      const auto side = size_t(api);
      auto& dispatch = sides.at(side).dispatches.emplace_back();
      const auto& spec = launch.step->sides.at(side);
      if (!spec || !wanted.at(side)) continue;
      const Capabilities* device = devices.at(side);
      try {
        dispatch = make_dispatch({sized, launch, scope, *spec, sides.at(side), disagreements, programs.notes}, api,
                                 kernels, elements, variables, device);
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
        if (!limit.empty()) continue;
        limit = fmt::format("{}: the {} side of {} cannot run{}: {}", spec->place, title(api), launch.step->label,
                            device != nullptr ? " on " + device->name : "", error.what());
      }
    }
  });
  variables.finish(sized, sides[size_t(Api::cuda)], disagreements);
  if (!disagreements.empty()) throw Error(Failure::usage, join(disagreements, "\n"));
  if (!limit.empty()) throw Error(Failure::unsupported, limit);
  if (!kernels.cuda_problem().empty()) wanted[size_t(Api::cuda)] = false;
  for (size_t side = 0; side < 2; ++side) {
    if (wanted.at(side) && sized.pair->has_side.at(side)) programs.sides.at(side) = std::move(sides.at(side));
  }
  return programs;
}

}  // namespace twinbench::port
