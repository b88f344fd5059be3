// Makes an `Operator` of a struct like those that workgroup.cuh takes. Include it in a .cu file.
#pragma once

#include "twinbench/workgroup.cuh"
#ifndef __CUDACC_RTC__
#include "twinbench/operator.hpp"
#endif

namespace twinbench::cuda {
namespace detail {

constexpr unsigned THREADS = 128;
constexpr unsigned ITEMS = 8;  // consecutive elements of one thread
constexpr unsigned TILE = THREADS * ITEMS;

template <class Op, class Element>
__device__ Element fold_items(const Element* from, unsigned first, unsigned end) {
  Element total = Op::identity();
#pragma unroll
  for (unsigned i = 0; i < ITEMS; ++i) {
    const Element x = from[min(first + i, end - 1)];
    if (first + i < end) total = Op::combine(total, x);
  }
  return total;
}

template <class Op, class Element>
__device__ Element fold(const Element* from, unsigned begin, unsigned end) {
  Element total = Op::identity();
  for (unsigned tile = begin; tile < end; tile += TILE) {
    total = Op::combine(total, workgroup_reduce<Op, THREADS>(fold_items<Op>(from, tile + threadIdx.x * ITEMS, end)));
  }
  return total;
}

/// `wanted` is 0 for each run's total, 1 for an inclusive scan, and 2 for an exclusive one.
template <class Op, class Element>
__global__ void __launch_bounds__(THREADS)
    apply(const Element* source, Element* target, const Element* totals, const unsigned* counter, unsigned capacity,
          unsigned counted, unsigned runs, unsigned wanted) {
  const unsigned run = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  if (run >= runs) return;
  const unsigned count = counted != 0 ? min(*counter, capacity) : capacity;
  const unsigned span = (count / TILE / runs + 1) * TILE;
  const unsigned begin = min(run * span, count);
  const unsigned end = min(begin + span, count);
  if (wanted == 0) {
    const Element total = fold<Op>(source, begin, end);
    if (threadIdx.x == 0) target[run] = total;
    return;
  }

  Element carry = fold<Op>(totals, 0, begin < end ? run : 0);
  for (unsigned tile = begin; tile < end; tile += TILE) {
    const unsigned first = tile + threadIdx.x * ITEMS;
    Element total = carry;
    Element running =
        Op::combine(carry, workgroup_exclusive_scan<Op, THREADS>(fold_items<Op>(source, first, end), total));
    for (unsigned i = first; i < min(first + ITEMS, end); ++i) {
      const Element next = Op::combine(running, source[i]);
      target[i] = wanted == 1 ? next : running;
      running = next;
    }
    carry = Op::combine(carry, total);
  }
}

}  // namespace detail

#ifndef __CUDACC_RTC__
template <class Element, class Op>
Operator<Element> make_operator() {
  KernelCode code;
  code.function = reinterpret_cast<const void*>(&detail::apply<Op, Element>);
  return {Api::cuda, std::make_shared<KernelCode>(std::move(code))};
}
#endif

}  // namespace twinbench::cuda
