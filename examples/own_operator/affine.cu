// The operator for CUDA.
#include <twinbench/operator.cuh>

#include "affine.hpp"

namespace {

struct Compose {
  static __device__ Affine identity() { return {1, 0}; }
  static __device__ Affine combine(Affine a, Affine b) { return {b.scale * a.scale, b.scale * a.shift + b.shift}; }
};

}  // namespace

twinbench::Operator<Affine> cuda_composition() { return twinbench::cuda::make_operator<Affine, Compose>(); }
