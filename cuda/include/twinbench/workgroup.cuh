// Reduce and scan across a block of THREADS threads, for any type and any associative operator, in the order of the
// threads' ranks. Every thread must make each call. They combine in the same order as those of workgroup.glsl.
//
// An operator is a struct like this one:
//   struct Sum {
//     static __device__ float identity();
//     static __device__ float combine(float a, float b);  // a comes before b
//   };
#pragma once

namespace twinbench::cuda {

/// The combination of all earlier threads' elements, and in `total` that of all.
template <class Op, unsigned THREADS, class Element>
__device__ Element workgroup_exclusive_scan(Element x, Element& total) {
  constexpr unsigned RUN = 17;  // elements that one thread scans: an odd number keeps the banks apart
  // Shared memory cannot hold a type that has a constructor.
  alignas(Element) __shared__ unsigned char room[THREADS * sizeof(Element)];
  auto* const slots = reinterpret_cast<Element*>(room);
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  slots[thread] = x;
  __syncthreads();

  // A few threads scan a run each, in place.
  const unsigned first = thread * RUN;
  if (first < THREADS) {
    Element running = slots[first];
    for (unsigned i = first + 1; i < min(first + RUN, THREADS); ++i) {
      running = Op::combine(running, slots[i]);
      slots[i] = running;
    }
  }
  __syncthreads();

  // Each thread walks the runs' totals.
  Element before = Op::identity();
  total = Op::identity();
  for (unsigned start = 0; start < THREADS; start += RUN) {
    if (start <= thread) before = total;
    total = Op::combine(total, slots[min(start + RUN, THREADS) - 1]);
  }
  if (thread % RUN != 0) before = Op::combine(before, slots[thread - 1]);
  __syncthreads();
  return before;
}

template <class Op, unsigned THREADS, class Element>
__device__ Element workgroup_inclusive_scan(Element x, Element& total) {
  return Op::combine(workgroup_exclusive_scan<Op, THREADS>(x, total), x);
}

/// Every thread gets the total.
template <class Op, unsigned THREADS, class Element>
__device__ Element workgroup_reduce(Element x) {
  Element total = x;
  workgroup_exclusive_scan<Op, THREADS>(x, total);
  return total;
}

}  // namespace twinbench::cuda
