// The one list of algorithms. A line `ENTRY(add, core)` stands for `add_algorithm()`, which shared/algorithms/add
// defines, and for `add_problem()`, which harness/problems defines. The second word is the algorithm's `Group`.
#pragma once

#define TWINBENCH_ALGORITHMS(ENTRY)    \
  ENTRY(add, core)                     \
  ENTRY(reduce, core)                  \
  ENTRY(scan, core)                    \
  ENTRY(transpose, core)               \
  ENTRY(stencil, core)                 \
  ENTRY(unique, core)                  \
  ENTRY(sort, building_block)          \
  ENTRY(argsort, application)          \
  ENTRY(select, application)           \
  ENTRY(segmented_reduce, application) \
  ENTRY(segmented_scan, application)   \
  ENTRY(histogram, application)        \
  ENTRY(gemv, application)             \
  ENTRY(matmul, application)           \
  ENTRY(gather, application)           \
  ENTRY(scatter, application)          \
  ENTRY(convolve, application)         \
  ENTRY(bbox, application)             \
  ENTRY(neighbors, application)
