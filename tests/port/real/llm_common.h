// What the programs in the style of llm.c share.
#pragma once

#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

typedef __nv_bfloat16 floatX;

template <class T>
__host__ __device__ T div_up(T dividend, T divisor) {
  return (dividend + divisor - 1) / divisor;
}

inline void require_success(cudaError_t error, int line) {
  if (error == cudaSuccess) return;
  printf("line %d: %s\n", line, cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}
#define cudaOk(error) (require_success(error, __LINE__))

__device__ inline float sum_over_warp(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, distance);
  return value;
}
