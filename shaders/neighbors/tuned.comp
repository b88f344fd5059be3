// Neighbours, a thread a point in sorted order, so that a subgroup reads the same few cells. A row of cells is one run of
// 16-byte records. Indices queue in shared memory and leave a 32-byte sector at a time. It runs twice: to count, and
// once a scan has turned the counts into offsets, to FILL the lists.
// Removes: scattered loads, and stores of 4 bytes. Remains: six candidates are tried for each neighbour, twice.
// Types: f32 f64
#version 460
#include "common/cells.glsl"

layout(constant_id = 0) const uint THREADS = 128;
layout(constant_id = 1) const uint BATCH = 8;
layout(constant_id = 2) const uint FILL = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer records, starts, offsets, indices, corners;  // `offsets` are the counts, unless FILL
  NeighborsParams p;
  Metric metric;
};

layout(buffer_reference, std430, buffer_reference_align = 8) restrict buffer Offset { uint64_t value; };
// Differs: the offsets have 64 bits whatever `T` is, so the common loads and stores do not serve.
uint64_t load_offset(Pointer list, uint i) { return Offset(list + uint64_t(i) * 8).value; }
void store_offset(Pointer list, uint i, uint64_t offset) { Offset(list + uint64_t(i) * 8).value = offset; }

// Each thread has a ring of two sectors, in a bank of its own.
const uint SECTOR = 8;
shared uint rings[FILL * 2 * SECTOR * THREADS + 1];
uint ring_slot(uint position) { return position % (2 * SECTOR) * THREADS + gl_LocalInvocationID.x; }

// Stores the positions in [from, to), which lie in one sector.
void flush(Pointer list, uint from, uint to) {
  const uint first = from / SECTOR * SECTOR;
  [[unroll]] for (uint v = 0; v < SECTOR; v += 4) {
    uvec4 x;
    [[unroll]] for (uint e = 0; e < 4; ++e) x[e] = rings[ring_slot(first) + (v + e) * THREADS];
    const Pointer target = advance_words(advance_words(list, first), v);
    if (from <= first + v && first + v + 4 <= to) {
      Quads(target).at[0] = x;
    } else {
      [[unroll]] for (uint e = 0; e < 4; ++e) {
        if (from <= first + v + e && first + v + e < to) store_word(target, e, x[e]);
      }
    }
  }
}

void main() {
  const uint i = group_index() * THREADS + gl_LocalInvocationID.x;
  if (i >= p.count || (FILL != 0 && load_offset(offsets, p.count) > p.room)) return;

  // 1. Find the cells within reach.
  const Record mine = load_record(records, i);
  const Grid grid = make_grid(corners, metric, p);
  const Block block = block_around(mine.point, grid, metric);

  // 2. Positions in the list are counted from the start of the sector in which it begins.
  const uint64_t offset = FILL != 0 ? load_offset(offsets, mine.index) : 0;
  const Pointer list = advance_words(indices, offset / SECTOR * SECTOR);
  uint next = uint(offset % SECTOR);
  uint flushed = next;

  // 3. Walk each row of cells, in two parts if it wraps around the table.
  for (uint z = 0; z < block.extent[2]; ++z) {
    for (uint y = 0; y < block.extent[1]; ++y) {
      for (uint x = 0; x < block.extent[0];) {
        const uint bucket = bucket_of(block.first[0] + x, block.first[1] + y, block.first[2] + z, grid, p);
        const uint run = min(block.extent[0] - x, p.buckets - bucket);
        const uint end = load_word(starts, bucket + run);
        x += run;
        for (uint j = load_word(starts, bucket); j < end; j += BATCH) {
          // 4. Try a batch of candidates, starting every load before using any.
          Record others[BATCH];
          const Pointer batch = advance_records(records, j);
          [[unroll]] for (uint b = 0; b < BATCH; ++b) others[b] = load_record(batch, b);
          [[unroll]] for (uint b = 0; b < BATCH; ++b) {
            const bool near = within(mine.point, others[b].point, metric);
            const bool accepted = near && j + b < end && j + b != i;
            if (FILL != 0) rings[ring_slot(next)] = others[b].index;  // overwritten, unless accepted
            next += uint(accepted);
          }

          // 5. Store a sector that has filled.
          const uint sector_end = flushed / SECTOR * SECTOR + SECTOR;
          if (FILL != 0 && next >= sector_end) {
            flush(list, flushed, sector_end);
            flushed = sector_end;
          }
        }
      }
    }
  }

  // 6. Store the rest. The counts follow a zero, so that their inclusive scan is the offsets.
  if (FILL != 0) flush(list, flushed, next);
  if (FILL == 0) store_offset(offsets, mine.index + 1, next);
  if (FILL == 0 && i == 0) store_offset(offsets, 0, 0);
}
