// Neighbours, a thread a point in sorted order, so that a subgroup reads the same few cells. A row of cells is one run
// of 16-byte records. Indices queue in shared memory and leave a 32-byte sector at a time. It runs twice: to count, and
// once a scan has turned the counts into offsets, to FILL the lists.
// Removes: scattered loads, and stores of 4 bytes. Remains: six candidates are tried for each neighbour, twice.
// Instances: <f32|f64, NEIGHBORS_THREADS, NEIGHBORS_BATCH, 0|1>
#include "common/cells.cuh"

namespace kernels::neighbors {

// Each thread has a ring of two sectors, in a bank of its own.
constexpr uint SECTOR = 8;
template <uint THREADS>
__device__ uint ring_slot(uint position) {
  return position % (2 * SECTOR) * THREADS + threadIdx.x;
}

// Stores the positions in [from, to), which lie in one sector.
template <uint THREADS>
__device__ void flush(uint* list, uint from, uint to, const uint* rings) {
  const uint first = from / SECTOR * SECTOR;
#pragma unroll
  for (uint v = 0; v < SECTOR; v += 4) {
    Vector<uint> x;
#pragma unroll
    for (uint e = 0; e < 4; ++e) x[e] = rings[ring_slot<THREADS>(first) + (v + e) * THREADS];
    uint* target = list + first + v;
    if (from <= first + v && first + v + 4 <= to) {
      store_vector(target, 0, x);
    } else {
#pragma unroll
      for (uint e = 0; e < 4; ++e) {
        if (from <= first + v + e && first + v + e < to) target[e] = x[e];
      }
    }
  }
}

// `offsets` are the counts, unless FILL.
template <class T, uint THREADS, uint BATCH, uint FILL>
__global__ void __launch_bounds__(THREADS, 1024 / THREADS)
    tuned(const Record<T>* __restrict__ records, const uint* __restrict__ starts, uint64_t* __restrict__ offsets,
          uint* __restrict__ indices, const T* __restrict__ corners, NeighborsParams p, Metric<T> metric) {
  __shared__ uint rings[FILL * 2 * SECTOR * THREADS + 1];
  const uint i = group_index() * THREADS + threadIdx.x;
  if (i >= p.count || (FILL != 0 && offsets[p.count] > p.room)) return;

  // 1. Find the cells within reach.
  const Record<T> mine = records[i];
  const Grid<T> grid = make_grid(corners, metric, p);
  const Block block = block_around(mine.point, grid, metric);

  // 2. Positions in the list are counted from the start of the sector in which it begins.
  const uint64_t offset = FILL != 0 ? offsets[mine.index] : 0;
  uint* list = indices + offset / SECTOR * SECTOR;
  uint next = uint(offset % SECTOR);
  uint flushed = next;

  // 3. Walk each row of cells, in two parts if it wraps around the table.
  for (uint z = 0; z < block.extent[2]; ++z) {
    for (uint y = 0; y < block.extent[1]; ++y) {
      for (uint x = 0; x < block.extent[0];) {
        const uint bucket = bucket_of(block.first[0] + x, block.first[1] + y, block.first[2] + z, grid, p);
        const uint run = min(block.extent[0] - x, p.buckets - bucket);
        const uint end = starts[bucket + run];
        x += run;
#pragma unroll 1
        for (uint j = starts[bucket]; j < end; j += BATCH) {
          // 4. Try a batch of candidates, starting every load before using any.
          Record<T> others[BATCH];
          const Record<T>* batch = records + j;
#pragma unroll
          for (uint b = 0; b < BATCH; ++b) others[b] = batch[b];
#pragma unroll
          for (uint b = 0; b < BATCH; ++b) {
            const bool near = within(mine.point, others[b].point, metric);
            const bool accepted = near && j + b < end && j + b != i;
            if (FILL != 0) rings[ring_slot<THREADS>(next)] = others[b].index;  // overwritten, unless accepted
            next += uint(accepted);
          }

          // 5. Store a sector that has filled.
          const uint sector_end = flushed / SECTOR * SECTOR + SECTOR;
          if (FILL != 0 && next >= sector_end) {
            flush<THREADS>(list, flushed, sector_end, rings);
            flushed = sector_end;
          }
        }
      }
    }
  }

  // 6. Store the rest. The counts follow a zero, so that their inclusive scan is the offsets.
  if (FILL != 0) flush<THREADS>(list, flushed, next, rings);
  if (FILL == 0) offsets[mine.index + 1] = next;
  if (FILL == 0 && i == 0) offsets[0] = 0;
}

}  // namespace kernels::neighbors
