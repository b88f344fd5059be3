#version 460

layout(local_size_x = 32, local_size_y = 32) in;
layout(binding = 0) readonly buffer Matrix { uint matrix[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Arguments { uint rows, columns; };

shared uint tile[32][32];

void main() {
  const uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  const uint left = gl_WorkGroupID.x * 32, top = gl_WorkGroupID.y * 32;
  if (top + y < rows && left + x < columns) tile[y][x] = matrix[(top + y) * columns + left + x];
  barrier();
  // To do: write the tile to its mirrored place, with x running along a row of the result. Then spare the banks.
}
