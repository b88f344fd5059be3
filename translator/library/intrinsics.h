// CUDA's functions in terms of GLSL's. Where a kernel calls a function of the toolkit, the translator takes the one of
// the same name and parameters from the namespace twinbench_library, and translates that.
// A function of one statement is written out at its call, unless it has a comment, which the shader then shows.
#pragma once

#include <twinbench/atomics.h>
#include <twinbench/floats.h>
#include <twinbench/integers.h>
#include <twinbench/warps.h>

// Clang 19 lacks these. The translator knows those without a body by name.

template <class T>
__device__ T __ldca(const T*);
template <class T>
__device__ T __ldcg(const T*);
template <class T>
__device__ T __ldcs(const T*);
template <class T>
__device__ T __ldlu(const T*);
template <class T>
__device__ T __ldcv(const T*);
template <class T>
__device__ void __stwb(T*, decltype(T()));
template <class T>
__device__ void __stcg(T*, decltype(T()));
template <class T>
__device__ void __stcs(T*, decltype(T()));
template <class T>
__device__ void __stwt(T*, decltype(T()));

template <class = void>
__device__ void cudaGridDependencySynchronize() {}
template <class = void>
__device__ void cudaTriggerProgrammaticLaunchCompletion() {}
template <class = void>
__device__ void __nanosleep(unsigned) {}

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// GLSL: a volatile load is not kept in a register or a cache. A fence stands for any order but the relaxed one.
template <class T>
__device__ T __nv_atomic_load_n(T* source, int order, int = __NV_THREAD_SCOPE_SYSTEM) {
  if (order == __NV_ATOMIC_SEQ_CST) twinbench_library::glsl::memoryBarrier();
  const T value = *(volatile T*)source;
  if (order != __NV_ATOMIC_RELAXED) twinbench_library::glsl::memoryBarrier();
  return value;
}

#define TWINBENCH_SURFACE(shape, ...)                                                                               \
  template <class T>                                                                                                \
  __device__ T surf##shape##read(cudaSurfaceObject_t, __VA_ARGS__, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap); \
  template <class T>                                                                                                \
  __device__ void surf##shape##read(T*, cudaSurfaceObject_t, __VA_ARGS__,                                           \
                                    cudaSurfaceBoundaryMode = cudaBoundaryModeTrap);                                \
  template <class T>                                                                                                \
  __device__ void surf##shape##write(T, cudaSurfaceObject_t, __VA_ARGS__,                                           \
                                     cudaSurfaceBoundaryMode = cudaBoundaryModeTrap);
TWINBENCH_SURFACE(1D, int)
TWINBENCH_SURFACE(2D, int, int)
TWINBENCH_SURFACE(3D, int, int, int)
TWINBENCH_SURFACE(2DLayered, int, int, int)
