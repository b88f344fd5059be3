/* Finds the nodes whose parent is in the frontier. The graph is passed as a struct of pointers. */
#include <stdio.h>
#include <string.h>

#define MAX_THREADS_PER_BLOCK 512

struct Search {
  const bool* frontier;
  int* cost;
  int level;
};

__global__ void advance(Search search, const int* parents, int no_of_nodes) {
  int node = blockIdx.x * MAX_THREADS_PER_BLOCK + threadIdx.x;
  if (node < no_of_nodes && search.frontier[parents[node]]) search.cost[node] = search.level;
}

void searchGraph(FILE* file, Search search) {
  int no_of_nodes;
  if (fscanf(file, "%d", &no_of_nodes) != 1) return;
  int* d_parents;
  cudaMalloc((void**)&d_parents, sizeof(int) * no_of_nodes);
  dim3 grid((no_of_nodes - 1) / MAX_THREADS_PER_BLOCK + 1, 1, 1);
  dim3 threads(MAX_THREADS_PER_BLOCK, 1, 1);
  for (search.level = 1; search.level < 10; search.level++)
    advance<<<grid, threads, 0>>>(search, d_parents, no_of_nodes);
  cudaFree(d_parents);
}
