// Integer operations whose plain text would mean something else in GLSL. k holds any 32 bits.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

__global__ void remainders(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int a = k[i] / 2;
  const long long wide = a * 1000003LL;
  out[4 * i] = a % 7 + (i - 100) % 768;
  out[4 * i + 1] = a % (i % 2 == 0 ? -5 : 5);
  out[4 * i + 2] = int(wide % 1000);
  a %= 13;
  out[4 * i + 3] = a;
}

__global__ void shifts(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned count = i % 33;
  out[4 * i] = k[i] >> count;
  out[4 * i + 1] = (1u << count) - 1;
  out[4 * i + 2] = unsigned(k[i]) >> count;
  out[4 * i + 3] = int((static_cast<long long>(k[i]) << count) >> 20);
}

__global__ void conversions(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float value = i % 7 == 0 ? nanf("") : x[i] * (i % 2 == 0 ? 1e10f : 100.0f);
  out[4 * i] = int(value);
  out[4 * i + 1] = unsigned(value);
  out[4 * i + 2] = int(roundf(float(i - 150) / 2)) + __float2int_rn(float(i) / 2) * 1000;
  // A quotient that should be whole must not fall short.
  out[4 * i + 3] = int(float(41 * (i + 1)) / float(i + 1)) + int(sqrtf(float(i * i)));
}

__global__ void conversions_of_doubles(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double value = i % 7 == 0 ? nan("") : x[i] * 1e10;
  out[4 * i] = int(value);
  out[4 * i + 1] = unsigned(value);
  // Each lies just off a tie, which a float between the two types would make it.
  const int off = i % 3 - 1;
  out[4 * i + 2] = __half_as_short(__double2half(2049 + 2 * i + off * 0x1p-30));
  out[4 * i + 3] = __bfloat16_as_short(__int2bfloat16_rn((257 + 2 * (i % 100)) * 0x100000 + off));
}

__global__ void pairs_of_halves(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const half2 a = __floats2half2_rn(x[i], i % 3 == 0 ? nanf("") : k[i] % 2), b = __floats2half2_rn(0, 1);
  const half2 results[] = {__hgt2(a, b), __hle2(a, b), __heq2(a, b), __hneu2(a, b)};
  memcpy(out + 4 * i, results, sizeof results);
}

__global__ void narrow_integers(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  uint8_t byte = k[i];
  int16_t word = k[i] >> 8;
  byte += 200;
  word *= 3;
  word >>= 1;
  const bool odd = k[i] & 1;
  out[4 * i] = byte++ + 1;
  out[4 * i + 1] = word / 5 + static_cast<signed char>(byte);
  out[4 * i + 2] = (odd ^ (byte > 9)) + odd * 2 + (-1 < unsigned(i));
  out[4 * i + 3] =
      __popc(k[i]) + __clz(k[i]) * 64 + __ffs(k[i]) * 4096 + (__byte_perm(k[i], i, 0x5130) ^ __umulhi(k[i], 77));
}

__global__ void literals(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float gap = i % 3 == 0 ? nanf("") : x[i];
  out[4 * i] = __float_as_int(x[i] * 0.1);  // in double
  out[4 * i + 1] = __float_as_int(fmaxf(gap, 0.25f) + fminf(-0.5f, gap));
  out[4 * i + 2] = __float_as_int((x[i] * 64 + 12582912.0f) - 12582912.0f);
  out[4 * i + 3] = __float_as_int(fmodf(x[i] * 4096, 0.7f) + 2);
}

#define LARGER(a, b)                 \
  ({                                 \
    const auto one = a;              \
    auto other = b;                  \
    while (other < one) other = one; \
    other;                           \
  })

__global__ void statements(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int calls = 0;
  out[4 * i] = i % 2 == 0 ? LARGER(k[i], LARGER(++calls, i)) : -1;
  switch (int64_t(k[i] & 1) << 32 | (++calls & 3)) {
    case 1:
      calls += 10;
    case 0x100000001:
      calls += 100;
      break;
    default:
      calls += 1000;
    case 2:
      calls += 10000;
  }
  out[4 * i + 1] = calls;
  out[4 * i + 2] = __nv_atomic_load_n(const_cast<int*>(k) + i, __NV_ATOMIC_RELAXED);
  out[4 * i + 3] = __nv_atomic_load_n(const_cast<int*>(k) + i / 2, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
}

__global__ void order_of_evaluation(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int at = 4 * i, calls = 0;
  const auto next = [&] { return ++calls; };
  out[at++] = at;
  out[at++] = k[i] > 0 && next() > 0 ? next() : -next();
  switch (k[i] & 3) {
    case 0:
      next();
    case 1:
      next();
      break;
    default:
      calls *= 5;
  }
  int turns = 0;
  for (int a = 0, b = 9; a < b; ++a, --b) turns += (next(), a);
  out[at] = calls;
  out[++at] = turns;
}
