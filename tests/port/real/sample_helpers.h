// What the programs in the style of NVIDIA's samples share.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

template <typename T>
void checkResult(T result, const char* call, const char* file, int line) {
  if (result) {
    fprintf(stderr, "%s:%d: %s gave error %d\n", file, line, call, static_cast<int>(result));
    exit(EXIT_FAILURE);
  }
}
#define checkCuda(call) checkResult((call), #call, __FILE__, __LINE__)

inline int divideUp(int a, int b) { return (a % b != 0) ? (a / b + 1) : (a / b); }
