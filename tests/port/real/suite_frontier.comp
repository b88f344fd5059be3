/* Finds the nodes whose parent is in the frontier. The graph is passed as a struct of pointers. */
// Translated from advance in suite_frontier.cu.
#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 512, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int MAX_THREADS_PER_BLOCK = 512;

struct Search {
  int level;
};

layout(binding = 0) readonly buffer Frontier { uint8_t frontier[]; };
layout(binding = 1) buffer Cost { int cost[]; };
layout(binding = 2) readonly buffer Parents { int parents[]; };
layout(push_constant, scalar) uniform Parameters {
  Search search;
  int no_of_nodes;
};

void main() {
  int node = int(gl_WorkGroupID.x * MAX_THREADS_PER_BLOCK + gl_LocalInvocationID.x);
  if (node < no_of_nodes && frontier[parents[node]] != uint8_t(0)) {
    cost[node] = search.level;
  }
}
