// Each workgroup takes a ticket as it starts, which records the order in which they really ran.
// Instances: <u32>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T>
__global__ void take_ticket(T* next_ticket, T* tickets) {
  // 1. One thread speaks for the workgroup.
  if (threadIdx.x == 0) tickets[group_index()] = atomicAdd(next_ticket, 1u);
}

}  // namespace kernels::lessons
