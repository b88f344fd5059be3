// Cooperative groups, in place of the toolkit's. A block and its tiles hold nothing, and so vanish from the shader.
#pragma once

#include <twinbench/warps.h>

namespace cooperative_groups {
namespace own = twinbench_library;

using own::bit_and, own::bit_or, own::bit_xor, own::greater, own::less, own::plus;

// A block, or a tile whose size is known only at run time.
struct thread_group {
  unsigned threads;

  __device__ unsigned size() const { return threads; }
  __device__ unsigned num_threads() const { return threads; }
  __device__ unsigned thread_rank() const { return own::glsl::gl_LocalInvocationIndex() % threads; }
  __device__ void sync() const { threads > 32 ? own::glsl::barrier() : own::glsl::warp_barrier(); }
};

struct thread_block {
  __device__ static void sync() { own::glsl::barrier(); }
  __device__ static unsigned size() { return own::block_threads(); }
  __device__ static unsigned num_threads() { return own::block_threads(); }
  __device__ static unsigned thread_rank() { return own::glsl::gl_LocalInvocationIndex(); }
  __device__ static dim3 group_index() { return blockIdx; }
  __device__ static dim3 thread_index() { return threadIdx; }
  __device__ static dim3 group_dim() { return blockDim; }
  __device__ static dim3 dim_threads() { return blockDim; }
  __device__ operator thread_group() const { return {size()}; }
};

struct grid_group {
  __device__ static void sync() {
    own::glsl::refuse("Vulkan has no barrier across a grid. Split the kernel there, and launch the parts in turn");
  }
  __device__ static bool is_valid() { return true; }
  __device__ static own::ulong num_blocks() { return own::ulong(gridDim.x) * gridDim.y * gridDim.z; }
  __device__ static own::ulong block_rank() {
    return (own::ulong(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  __device__ static own::ulong size() { return num_blocks() * own::block_threads(); }
  __device__ static own::ulong num_threads() { return size(); }
  __device__ static own::ulong thread_rank() {
    return block_rank() * own::block_threads() + thread_block::thread_rank();
  }
  __device__ static dim3 group_dim() { return gridDim; }
  __device__ static dim3 dim_blocks() { return gridDim; }
  __device__ static dim3 block_index() { return blockIdx; }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile {
  __device__ static constexpr unsigned size() { return Size; }
  __device__ static constexpr unsigned num_threads() { return Size; }
  __device__ static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  __device__ static void sync() { Size > 32 ? own::glsl::barrier() : own::glsl::warp_barrier(); }
  __device__ operator thread_group() const { return {Size}; }

  __device__ static unsigned meta_group_rank() {
    if constexpr (own::is_same<Parent, void>)
      return thread_block::thread_rank() / Size;
    else
      return Parent::thread_rank() / Size;
  }
  __device__ static unsigned meta_group_size() {
    if constexpr (own::is_same<Parent, void>)
      return (thread_block::size() + Size - 1) / Size;
    else
      return (Parent::size() + Size - 1) / Size;
  }
  template <class Other>
  __device__ operator thread_block_tile<Size, Other>() const {
    if constexpr (!own::is_same<Parent, thread_block>)
      own::glsl::refuse("a tile of a tile must keep its type. Declare it with auto");
    return {};
  }

  __device__ static unsigned lanes() {
    if constexpr (Size > 32) own::glsl::refuse("only tiles of up to 32 threads can exchange values. Use shared memory");
    return Size;
  }
  template <class T>
  __device__ static T shfl(T value, int source) {
    return own::shuffle_from(value, source, lanes());
  }
  template <class T>
  __device__ static T shfl_up(T value, unsigned delta) {
    return own::shuffle_up(value, delta, lanes());
  }
  template <class T>
  __device__ static T shfl_down(T value, unsigned delta) {
    return own::shuffle_down(value, delta, lanes());
  }
  template <class T>
  __device__ static T shfl_xor(T value, unsigned bits) {
    return own::shuffle_xor(value, bits, lanes());
  }
  __device__ static unsigned own_lanes(unsigned mask) {
    if constexpr (Size == 32)
      return mask;
    else
      return mask >> (own::lane_id() & -lanes()) & ((1u << Size % 32) - 1);
  }
  __device__ static unsigned ballot(int vote) { return own_lanes(own::glsl::ballot(vote)); }
  __device__ static int any(int vote) { return ballot(vote) != 0; }
  __device__ static int all(int vote) { return ballot(!vote) == 0; }
  template <class T>
  __device__ static unsigned match_any(T value) {
    return own_lanes(own::match_any(value));
  }
};

// The lanes of a warp that took one path, or that have one label.
struct coalesced_group {
  unsigned mask;

  __device__ unsigned size() const { return own::glsl::bitCount(mask); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const { return own::glsl::bitCount(mask & ((1u << own::lane_id()) - 1)); }
  __device__ void sync() const { own::glsl::warp_barrier(); }
  __device__ int any(int vote) const { return own::__any_sync(mask, vote); }
  __device__ int all(int vote) const { return own::__all_sync(mask, vote); }
  __device__ unsigned lane_of(unsigned rank) const {
    unsigned rest = mask;
    for (unsigned skipped = 0; skipped < rank && rest != 0; ++skipped) rest &= rest - 1;
    return rest != 0 ? own::glsl::findLSB(rest) : own::lane_id();
  }
  template <class T>
  __device__ T shfl(T value, unsigned rank) const {
    return own::from_lane(value, lane_of(rank));
  }
  template <class T>
  __device__ T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - delta);
  }
  template <class T>
  __device__ T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + delta);
  }
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline coalesced_group coalesced_threads() { return {own::glsl::ballot(true)}; }
__device__ inline thread_group tiled_partition(thread_group, unsigned threads) { return {threads}; }

template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(Parent) {
  return {};
}

__device__ inline coalesced_group labeled_partition(coalesced_group group, unsigned label) {
  return {own::match_any(label) & group.mask};
}
__device__ inline coalesced_group binary_partition(coalesced_group group, bool side) {
  return {(own::glsl::ballot(side) ^ (side ? 0 : ~0u)) & group.mask};
}

template <class Parent>
__device__ coalesced_group labeled_partition(thread_block_tile<32, Parent>, unsigned label) {
  return labeled_partition(coalesced_group{~0u}, label);
}
template <class Parent>
__device__ coalesced_group binary_partition(thread_block_tile<32, Parent>, bool side) {
  return binary_partition(coalesced_threads(), side);
}

template <class Group>
__device__ void sync(Group group) {
  group.sync();
}

template <unsigned Size, class Parent, class T, class Combine>
__device__ T reduce(thread_block_tile<Size, Parent> tile, T value, Combine combine) {
#pragma unroll
  for (unsigned distance = tile.lanes() / 2; distance > 0; distance /= 2) {
    value = combine(value, own::from_lane(value, own::lane_id() ^ distance));
  }
  return value;
}

template <class T, class Combine>
__device__ T reduce(coalesced_group group, T value, Combine combine) {
  return own::reduce_warp(group.mask, value, combine);
}

template <unsigned Size, class Parent, class T, class Combine = plus<T>>
__device__ T inclusive_scan(thread_block_tile<Size, Parent> tile, T value, Combine combine = {}) {
  return own::scan_lanes(value, combine, tile.lanes());
}

template <unsigned Size, class Parent, class T, class Combine = plus<T>>
__device__ T exclusive_scan(thread_block_tile<Size, Parent> tile, T value, Combine combine = {}) {
  const T before = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
  return tile.thread_rank() == 0 ? T{} : before;
}

}  // namespace cooperative_groups
