// Headers in this folder are parsed by C++, CUDA and GLSL, so all three agree on constants and parameter layouts.
// Structs hold only `uint`, `int`, `float`, `uint64_t` and `double`, widest first: every language lays those out alike.
#ifndef TWINBENCH_PARAMS_COMMON_H
#define TWINBENCH_PARAMS_COMMON_H

#ifdef __cplusplus
#ifdef __CUDACC_RTC__
using uint64_t = unsigned long;  // NVRTC has no standard headers
using int64_t = long;
#else
#include <cstdint>
#endif
using uint = unsigned int;
#endif

const uint OP_SUM = 0;
const uint OP_MIN = 1;
const uint OP_MAX = 2;

const uint BOUNDARY_CLAMP = 0;
const uint BOUNDARY_ZERO = 1;
const uint BOUNDARY_PERIODIC = 2;

// The specialisation constants through which the Vulkan executor describes the subgroups to built-in shaders.
#define SUBGROUP_WIDTH_ID 100
#define LANES_IN_ORDER_ID 101
// And this one says whether the dispatch has a count in device memory.
#define COUNTED_ID 102

struct CountParams {
  uint64_t count;
};

#endif
