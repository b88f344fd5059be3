// A scan with the program's own struct and operator solves a recurrence: x[i] = scale[i] * x[i - 1] + shift[i], from 0.
// The operator is associative, and not commutative.
#include <cstdio>
#include <twinbench/vulkan.hpp>
#ifdef WITH_CUDA
#include <twinbench/cuda.hpp>
#endif

#include "affine.hpp"

namespace tb = twinbench;

namespace {

bool solves(tb::Device& device, const tb::Operator<Affine>& compose) {
  std::vector<Affine> steps(1000003);
  for (uint32_t i = 0; i < steps.size(); ++i) steps[i] = {2 * i + 3, i * i};
  const auto maps = tb::upload(device, steps);
  const tb::DeviceArray<Affine> whole(device, 1);
  tb::reduce(maps, whole, compose).run(device);
  tb::inclusive_scan(maps, maps, compose).run(device);

  const std::vector<Affine> prefixes = tb::download(device, maps);
  uint32_t x = 0;
  bool right = true;
  for (size_t i = 0; i < steps.size(); ++i) {
    x = steps[i].scale * x + steps[i].shift;
    right = right && prefixes[i].shift == x;
  }
  right = right && tb::download(device, whole)[0].shift == x;
  std::printf("%s, %s: %s\n", device.capabilities().name.c_str(), compose.api == tb::Api::cuda ? "CUDA" : "Vulkan",
              right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main() try {
  const std::vector<uint32_t> spirv{
#include "affine.comp.inc"
  };
  bool right = solves(*tb::vulkan::open(), tb::vulkan::make_operator<Affine>(spirv));
#ifdef WITH_CUDA
  if (!tb::cuda::survey().devices.empty()) right = solves(*tb::cuda::open(), cuda_composition()) && right;
#endif
  return right ? 0 : 1;
} catch (const tb::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return error.failure() == tb::Failure::unavailable ? 3 : 2;
}
