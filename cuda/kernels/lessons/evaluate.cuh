// Sums one function over a shrinking argument. One round shows the function's accuracy, and many show its cost.
// Instances: <f32, 0|1|2|3, 0|1>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

// Differs: CUDA has each function twice, and --use_fast_math picks the fast one everywhere. GLSL has only one.
template <uint FUNCTION, uint FAST>
__device__ float apply(float x, float numerator) {
  if (FUNCTION == FUNCTION_DIVIDE) return FAST != 0 ? __fdividef(numerator, x) : numerator / x;
  if (FUNCTION == FUNCTION_EXP) return FAST != 0 ? __expf(x) : expf(x);
  if (FUNCTION == FUNCTION_SIN) return FAST != 0 ? __sinf(x) : sinf(x);
  if (FAST == 0) return sqrtf(x);
  float root;  // the fast square root has no intrinsic
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}

template <class T, uint FUNCTION, uint FAST>
__global__ void evaluate(const T* arguments, T* sums, EvaluateParams p) {
  const uint i = group_index() * LESSON_THREADS + threadIdx.x;

  // 1. Evaluate and add.
  T x = arguments[i];
  T sum = 0;
  for (uint r = 0; r < p.rounds; ++r) {
    sum += apply<FUNCTION, FAST>(x, p.numerator);
    x *= p.shrink;
  }
  sums[i] = sum;
}

}  // namespace kernels::lessons
