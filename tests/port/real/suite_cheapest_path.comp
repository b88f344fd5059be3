/* One row of a search for the cheapest path. The buffers are globals, and a toll lies in a device variable. */
// Translated from step_down in suite_cheapest_path.cu.
#version 460

layout(local_size_x = 192, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int THREADS = 192;

layout(binding = 0) readonly buffer Wall { int wall[]; };
layout(binding = 1) readonly buffer Above { int above[]; };
layout(binding = 2) buffer Below { int below[]; };
layout(push_constant) uniform Parameters {
  int cols;
  int toll;
};

void main() {
  int x = int(THREADS * gl_WorkGroupID.x + gl_LocalInvocationID.x);
  if (x >= cols) return;
  int aside = (above[x > 0 ? x - 1 : x] <= above[x < cols - 1 ? x + 1 : x] ? above[x > 0 ? x - 1 : x]
                                                                           : above[x < cols - 1 ? x + 1 : x]) +
              toll;
  below[x] = wall[x] + (above[x] <= aside ? above[x] : aside);
}
