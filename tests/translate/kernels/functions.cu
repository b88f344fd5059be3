// The elementary functions, each within a few ulp of CUDA's. x lies between -1 and 1.

template <class T>
__device__ void evaluate(T x, T* out) {
  const T wide = x * 300, small = x / 1000, size = fabs(x) * 20 + T(0.01);
  const T values[] = {sin(wide),         cos(wide),         sin(small),     tan(x),        cos(x * T(1e6)),
                      tanh(wide),        tanh(small),       tanh(x),        expm1(small),  expm1(x),
                      log1p(small),      log1p(size),       erf(2 * x),     erf(small),    erfc(3 * x),
                      atan2(x, small),   atan(wide),        asin(x),        acos(x),       pow(x - 2, T(3)),
                      pow(size, x),      pow(-size, T(21)), exp(x),         log(size + 2), sinh(x),
                      cosh(x),           cbrt(wide),        hypot(x, wide), sinpi(wide),   ldexp(x, 20),
                      copysign(size, x), pow(T(0), T(0))};
  for (int i = 0; i < 32; ++i) out[i] = values[i];
}

template <class T>
__global__ void functions(const T* x, T* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) evaluate(x[i], out + 32 * i);
}
