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

// Here x and y are any numbers, or none.
template <class T>
__global__ void whole_range(const T* operands, T* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const T x = operands[2 * i], y = operands[2 * i + 1];
  int exponent = 0;
  const T values[] = {sin(x),
                      cos(x),
                      tan(x),
                      sinpi(x),
                      asin(x),
                      acos(x),
                      atan(x),
                      atan2(x, y),
                      sinh(x),
                      cosh(x),
                      tanh(x),
                      asinh(x),
                      acosh(x),
                      atanh(x),
                      exp10(x),
                      expm1(x),
                      log(x),
                      log2(x),
                      log10(x),
                      log1p(x),
                      pow(x, y),
                      cbrt(x),
                      rcbrt(x),
                      hypot(x, y),
                      erf(x),
                      erfc(x),
                      normcdf(x),
                      fmod(x, y),
                      T(exp(double(x))),
                      T(exp2(double(x))),
                      frexp(x, &exponent),
                      T(exponent)};
  for (int k = 0; k < 32; ++k) out[32 * i + k] = values[k];
}

// Each thread takes a base, and counts the wrong results for its powers that T holds exactly.
template <class T>
__global__ void whole_numbers(int* misses) {
  const int base = blockIdx.x * blockDim.x + threadIdx.x + 2;
  int* count = misses + 5 * (base - 2);
  for (int k = 0; k < 5; ++k) count[k] = 0;
  const long long limit = 1LL << (sizeof(T) == 4 ? 24 : 53);
  long long power = 1;
  for (int k = 0;; ++k, power *= base) {
    count[0] += pow(T(base), T(k)) != T(power);
    count[1] += pow(T(base * base), T(k) / 2) != T(power);
    count[2] += k == 3 && cbrt(T(-power)) != T(-base);
    count[3] += base == 2 && (log2(T(power)) != T(k) || T(exp2(double(k))) != T(power));
    count[4] += base == 10 && (log10(T(power)) != T(k) || exp10(T(k)) != T(power));
    if (power > limit / base) break;
  }
}
