/* One row of a search for the cheapest path. The buffers are globals, and a toll lies in a device variable. */
#include <stdio.h>
#include <stdlib.h>

#define THREADS 192
#define LESSER(a, b) ((a) <= (b) ? (a) : (b))

__device__ int toll;
int cols;
int *gpuWall, *gpuAbove, *gpuBelow;

__global__ void step_down(int* wall, int* above, int* below, int cols) {
  int x = THREADS * blockIdx.x + threadIdx.x;
  if (x >= cols) return;
  int aside = LESSER(above[x > 0 ? x - 1 : x], above[x < cols - 1 ? x + 1 : x]) + toll;
  below[x] = wall[x] + LESSER(above[x], aside);
}

void init(char** argv) {
  cols = atoi(argv[1]);
  int chosen = atoi(argv[2]);
  cudaMemcpyToSymbol(toll, &chosen, sizeof(int));
  cudaMalloc((void**)&gpuWall, sizeof(int) * cols);
  cudaMalloc((void**)&gpuAbove, sizeof(int) * cols);
  cudaMalloc((void**)&gpuBelow, sizeof(int) * cols);
}

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  init(argv);
  int blockCols = (int)ceil(cols / (double)THREADS);
  step_down<<<blockCols, THREADS>>>(gpuWall, gpuAbove, gpuBelow, cols);
  return cudaDeviceSynchronize();
}
