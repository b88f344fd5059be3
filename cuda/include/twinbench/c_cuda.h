// The CUDA back end for C: what cuda.hpp and cuda_adopt.hpp offer. This header needs no CUDA header.
#ifndef TWINBENCH_C_CUDA_H
#define TWINBENCH_C_CUDA_H

#include "twinbench/c.h"

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

tb_device* tb_cuda_open(void);
/// The calling thread's current device.
tb_device* tb_cuda_adopt(void);
tb_span tb_cuda_span(const void* pointer, tb_type type, uint64_t count);
/// `stream` is a cudaStream_t.
bool tb_cuda_enqueue(const tb_prepared* prepared, struct CUstream_st* stream);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
