// The functions of c_cuda.h.
#include "c/boundary.hpp"
#include "twinbench/c_cuda.h"
#include "twinbench/cuda_adopt.hpp"

namespace twinbench::cuda {
extern "C" {

tb_device* tb_cuda_open() {
  return c::guarded([] { return new tb_device{open()}; });
}

tb_device* tb_cuda_adopt() {
  return c::guarded([] { return new tb_device{adopt()}; });
}

tb_span tb_cuda_span(const void* pointer, tb_type type, uint64_t count) {
  return c::guarded([&] { return c::span_of(type, region(pointer, c::bytes_of(type, count))); });
}

bool tb_cuda_enqueue(const tb_prepared* prepared, CUstream_st* stream) {
  return c::guarded([&] {
    enqueue(*c::given(prepared).prepared, stream);
    return true;
  });
}

}  // extern "C"
}  // namespace twinbench::cuda
