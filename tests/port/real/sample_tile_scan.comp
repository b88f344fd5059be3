// Running totals inside each tile, by CUB's block scan.
// Translated from scans::scanTiles in sample_tile_scan.cu.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 128, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int kThreads = 128;

layout(binding = 0) restrict readonly buffer Values { int values[]; };
layout(binding = 1) restrict buffer Totals { int totals[]; };
layout(push_constant) uniform Parameters {
  int count;
};

shared int warp_totals[(128 + 31) / 32];

// GLSL: a subgroup may be narrower than a warp's 32 lanes. The lanes then meet in shared memory.
shared uint lanes[(gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z + 31) / 32 * 32];
uint shuffle(uint value, uint lane) {
  if (gl_SubgroupSize == 32) return subgroupShuffle(value, lane);
  if (gl_SubgroupSize > 32) return subgroupShuffle(value, (gl_SubgroupInvocationID & ~31u) | lane);
  barrier();
  lanes[gl_LocalInvocationIndex] = value;
  barrier();
  return lanes[(gl_LocalInvocationIndex & ~31u) | lane];
}

// GLSL: a shuffle from beyond the group of `width` lanes is undefined. CUDA's gives the lane its own value.
int shuffle_up(int value, uint delta, int width) {
  return int(shuffle(uint(value), ((gl_LocalInvocationIndex % 32) & (width - 1)) >= (delta & 31)
                                      ? gl_LocalInvocationIndex % 32 - (delta & 31)
                                      : gl_LocalInvocationIndex % 32));
}

int scan_lanes(int value, uint width) {
  [[unroll]] for (uint distance = 1; distance < width; distance *= 2) {
    const int lower = shuffle_up(value, distance, int(width));
    if (gl_LocalInvocationIndex % 32 % width >= distance) {
      value = lower + value;
    }
  }
  return value;
}

// GLSL: this stands for CUB's scan. Each warp scans its lanes, and then adds the totals of the warps before it.
// The first `count` threads take part. `before` is undefined in the first of them.
int scan_block(int value, int count, inout int before, inout int total) {
  const int thread = int(gl_LocalInvocationIndex);
  value = scan_lanes(value, 32);
  before = shuffle_up(value, 1, 32);
  if (thread % 32 == 31 ? thread < count : thread == count - 1) {
    warp_totals[thread / 32] = value;
  }
  barrier();
  total = warp_totals[0];
  [[unroll]] for (int warp = 1; warp < 4; ++warp) {
    if (warp == thread / 32) {
      before = thread % 32 == 0 ? total : total + before;
      value = total + value;
    }
    if (warp * 32 < count) total = total + warp_totals[warp];
  }
  barrier();
  return value;
}

void BlockScan_InclusiveScan(int value, inout int result, inout int total) {
  int before;
  result = scan_block(value, 128, before, total);
}

void BlockScan_InclusiveScan(int values, inout int results) {
  int total;
  BlockScan_InclusiveScan(values, results, total);
}

void main() {
  const int i = int(gl_WorkGroupID.x * kThreads + gl_LocalInvocationID.x);
  int value = i < count ? values[i] : 0;
  int value_2 = value;
  BlockScan_InclusiveScan(value_2, value);
  if (i < count) totals[i] = value;
}
