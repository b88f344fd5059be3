// Each line that ends in "refused" has no translation.
#include <cooperative_groups.h>

__device__ int depth(int n) { return n == 0 ? 0 : 1 + depth(n / 2); }  // refused: recursion

__global__ void child(int* out) { *out = 1; }

__global__ void parent(int* out, int (*chosen)(int)) {
  out[0] = depth(out[1]);
  out[2] = chosen(2);                                                // refused: function pointers
  cooperative_groups::this_grid().sync();                            // refused: Split the kernel
  asm volatile("vadd4.u32.u32.u32 %0, %0, %0, %0;" : "+r"(out[3]));  // refused: vadd4
  out[4] = *static_cast<int*>(malloc(4));                            // refused: heap
  if (out[5] != 0) goto end;                                         // refused: goto
  child<<<1, 1>>>(out);                                              // refused: cannot launch
end:;
}
