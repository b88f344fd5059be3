#include "cuda/tensor_map.hpp"

#include <cuda.h>

#include "cuda/api.hpp"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::cuda {

std::vector<std::byte> tensor_map_of(Region matrix, const ImageUse& shape) {
  void* found = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault),
        "finding cuTensorMapEncodeTiled");
  if (found == nullptr) throw Error(Failure::unsupported, "needs a driver that has tensor maps");
  const std::array<cuuint64_t, 2> extents{shape.width, shape.height};
  const cuuint64_t pitch = cuuint64_t{shape.width} * 2;
  const std::array<cuuint32_t, 2> box{64, 64};
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map{};
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(found)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, pointer_to(matrix), extents.data(), &pitch, box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS)
    throw Error(Failure::device, "cuTensorMapEncodeTiled failed with " + std::to_string(result));
  return std::get<ValueArgument>(value(map)).bytes;
}

}  // namespace twinbench::cuda
