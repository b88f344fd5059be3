#include "harness/port/kernel_cache.hpp"

#include <algorithm>

#include "harness/base/wall_time.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

compile::KernelSource interpolated(compile::KernelSource source, const Scope& scope) {
  source.kernel = interpolate(source.kernel, scope, source.place);
  for (auto& define : source.defines) define.second = interpolate(define.second, scope, source.place);
  return source;
}

}  // namespace

const compile::CudaKernel* KernelCache::cuda(const KernelSpec& spec, const Scope& scope) {
  if (architecture_.empty() || !cuda_problem_.empty()) return nullptr;
  const compile::KernelSource source = interpolated(spec, scope);
  try {
    compile_us_[size_t(Api::cuda)] += wall_us([&] {
      if (!cuda_.contains(source)) cuda_[source] = compiler_.kernel(source);
    });
  } catch (const Error& error) {
    if (error.failure() != Failure::unavailable) throw;
    cuda_problem_ = error.what();
    return nullptr;
  }
  return &cuda_.at(source);
}

const compile::CudaKernel& KernelCache::cuda_with(const KernelCode& code) const {
  return std::ranges::find(cuda_, &code, [](const auto& entry) { return entry.second.code.get(); })->second;
}

const KernelCache::SpecialisedShader& KernelCache::glsl(const KernelSpec& spec, const Scope& scope, const Dim3& block) {
  const compile::KernelSource source = interpolated(spec, scope);
  double& spent = compile_us_[size_t(Api::vulkan)];
  if (!plain_.contains(source)) {
    spent += wall_us([&] { plain_[source] = compile::reflect(load_spirv(source), source.kernel, spec.file); });
  }
  const compile::Shader& shader = plain_.at(source);
  std::map<uint32_t, uint64_t> values;
  std::map<std::string, const compile::SpecialisationConstant*> by_key;
  for (const compile::SpecialisationConstant& constant : shader.constants) {
    if (constant.block_axis >= 0) values[constant.id] = block.at(constant.block_axis);
    if (!constant.name.empty()) by_key[constant.name] = &constant;
    by_key[std::to_string(constant.id)] = &constant;
  }
  for (const auto& [key, value] : spec.constants) {
    Names keys;
    for (const auto& entry : by_key) keys.push_back(entry.first);
    if (!by_key.contains(key)) refuse(value.place(), unknown("specialisation constant", key, keys));
    values[by_key.at(key)->id] = value.encode(by_key.at(key)->type, scope);
  }
  const std::pair key(&shader, values);
  if (!specialised_.contains(key)) {
    spent += wall_us([&] {
      compile::Shader special = specialise(shader, values, math_, spec.file);
      KernelCode code = compile::code_of(special.spirv);
      code.entry = special.entry;
      specialised_[key] = {std::move(special), std::make_shared<KernelCode>(std::move(code))};
    });
  }
  return specialised_.at(key);
}

}  // namespace twinbench::port
