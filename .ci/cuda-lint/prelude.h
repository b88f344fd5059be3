// Lets a clang that is older than the CUDA Toolkit parse its headers, for clang-tidy. Nothing is compiled with this.
#define __CLANG_CUDA_TEXTURE_INTRINSICS_H__  // needs texture references, which CUDA 12 removed
#define __CUDA_ARCH_LIST__ 750               // only nvcc defines it
#define CCCL_IGNORE_DEPRECATED_API
#define THRUST_IGNORE_DEPRECATED_API
__attribute__((device)) void __nv_tex_surf_handler(const char* name, ...);  // nvcc builds it in
#include <__clang_cuda_runtime_wrapper.h>
#undef __noinline__  // libstdc++ uses the word itself
#define __noinline__
// clang leaves out the headers that declare these.
template <class T>
__device__ void surf2Dwrite(T texel, cudaSurfaceObject_t surface, int byte_in_row, int row);
template <class T>
__device__ T __ldcs(const T* pointer);
