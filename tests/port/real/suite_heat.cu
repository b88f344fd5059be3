/* One step of heat flow over a chip, in the style of Rodinia: globals, macros and sizes from the command line. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#ifndef BLOCK_SIZE
#define BLOCK_SIZE 16
#endif
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

float time_step = 0.125;

__global__ void spread_heat(float* power, float* temp_src, float* temp_dst, int grid_cols, int grid_rows, float step) {
  int x = BLOCK_SIZE * blockIdx.x + threadIdx.x;
  int y = BLOCK_SIZE * blockIdx.y + threadIdx.y;
  if (x >= grid_cols || y >= grid_rows) return;
  float here = temp_src[y * grid_cols + x];
  float around = temp_src[CLAMP(y - 1, 0, grid_rows - 1) * grid_cols + x] +
                 temp_src[CLAMP(y + 1, 0, grid_rows - 1) * grid_cols + x] +
                 temp_src[y * grid_cols + CLAMP(x - 1, 0, grid_cols - 1)] +
                 temp_src[y * grid_cols + CLAMP(x + 1, 0, grid_cols - 1)];
  temp_dst[y * grid_cols + x] = here + step * (power[y * grid_cols + x] + around - 4 * here);
}

int simulate(float* MatrixPower, float* MatrixTemp[2], int col, int row, int iterations) {
  dim3 dimBlock(BLOCK_SIZE, BLOCK_SIZE);
  dim3 dimGrid;
  dimGrid.x = col / BLOCK_SIZE + ((col % BLOCK_SIZE == 0) ? 0 : 1);
  dimGrid.y = row / BLOCK_SIZE + ((row % BLOCK_SIZE == 0) ? 0 : 1);
  int src = 0;
  for (int t = 0; t < iterations; t++, src = 1 - src) {
    spread_heat<<<dimGrid, dimBlock>>>(MatrixPower, MatrixTemp[src], MatrixTemp[1 - src], col, row, time_step);
  }
  return src;
}

int main(int argc, char** argv) {
  int grid_rows, grid_cols;
  if (argc != 3 || (grid_rows = atoi(argv[1])) <= 0 || (grid_cols = atoi(argv[2])) <= 0) return 1;
  int size = grid_rows * grid_cols;
  float *MatrixTemp[2], *MatrixPower;
  cudaMalloc((void**)&MatrixTemp[0], sizeof(float) * size);
  cudaMalloc((void**)&MatrixTemp[1], sizeof(float) * size);
  cudaMalloc((void**)&MatrixPower, sizeof(float) * size);
  printf("the result is in %d\n", simulate(MatrixPower, MatrixTemp, grid_cols, grid_rows, 60));
}
