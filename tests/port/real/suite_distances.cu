/* The distance of each record from one place. The records are structs, and the grid is folded into two axes. */
#include <stdio.h>

#include <vector>

#include "cuda.h"

#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))

typedef struct place {
  float north;
  float east;
} Place;

__global__ void measure(Place* d_places, float* d_distances, int numRecords, float north, float east) {
  int id = blockDim.x * (gridDim.x * blockIdx.y + blockIdx.x) + threadIdx.x;
  Place* place = d_places + id;
  if (id < numRecords) {
    float up = north - place->north, across = east - place->east;
    d_distances[id] = (float)sqrt(up * up + across * across);
  }
}

int loadRecords(const char* path, std::vector<Place>& places);

int main(int argc, char* argv[]) {
  std::vector<Place> places;
  int numRecords = loadRecords(argv[1], places);
  unsigned long threadsPerBlock = 256;
  unsigned long blocks = DIVIDE_UP(numRecords, threadsPerBlock);
  unsigned long gridY = DIVIDE_UP(blocks, 100);
  dim3 gridDim(DIVIDE_UP(blocks, gridY), gridY);
  Place* d_places;
  float* d_distances;
  cudaMalloc((void**)&d_places, sizeof(Place) * numRecords);
  cudaMalloc((void**)&d_distances, sizeof(float) * numRecords);
  cudaMemcpy(d_places, &places[0], sizeof(Place) * numRecords, cudaMemcpyHostToDevice);
  measure<<<gridDim, threadsPerBlock>>>(d_places, d_distances, numRecords, 30.0f, -2.5f);
  return cudaDeviceSynchronize();
}
