// The program's own stage of the pipeline.
#pragma once

#include <cstdint>

struct CUstream_st;

struct DensityParams {
  uint32_t count;
  float radius;
  float scale;  ///< A particle's mass times the poly6 kernel's value at its centre.
};

void launch_density(const float* points, const uint64_t* offsets, const uint32_t* indices, float* densities,
                    DensityParams params, CUstream_st* stream);
