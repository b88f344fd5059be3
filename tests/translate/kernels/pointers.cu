// Pointers, references, casts and structs.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

template <class T>
__device__ void exchange(T& a, T& b) {
  const T first = a;
  a = b;
  b = first;
}

__device__ void add_twice(int& total, const int& step) {
  total += step;
  total += step;
}

__device__ int sum_of(const int* first, const int* end) {
  int sum = 0;
  while (first != end) sum += *first++ >> 8;
  return sum;
}

__global__ void references(const float* x, const int* k, int* out, int n) {
  __shared__ int mine[2][128];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int own[4] = {k[i] >> 4, 1, 2, i};
  exchange(own[0], own[i & 3]);
  add_twice(own[1], own[i & 1]);  // Both may be one object.
  mine[0][threadIdx.x] = own[1];
  mine[1][threadIdx.x] = i;
  exchange(mine[0][threadIdx.x], mine[1][threadIdx.x]);
  out += 4 * i;
  *out++ = sum_of(own + 1, own + 4) + own[0];
  *out++ = sum_of(k + max(i - 3, 0), k + i);
  const int* row = mine[i & 1];
  out[0] = row[threadIdx.x];
  out[1] = int(out - (out - 2)) + own[1];
}

__global__ void choices(const float* x, const int* k, int* out, int n) {
  __shared__ int even[128], odd[128];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int *from = even, *to = odd;
  from[threadIdx.x] = i < n ? k[i] >> 8 : 0;
  for (int turn = 1; turn < 8; turn *= 2) {
    __syncthreads();
    to[threadIdx.x] = from[threadIdx.x] + from[(threadIdx.x + turn) % blockDim.x];
    exchange(from, to);
  }
  if (i >= n) return;
  const int* source = i % 2 == 0 ? k : reinterpret_cast<const int*>(x);
  const int* maybe = i % 3 == 0 ? nullptr : k + i;
  out[4 * i] = from[threadIdx.x];
  out[4 * i + 1] = source[i];
  out[4 * i + 2] = maybe ? *maybe : -1;
  out[4 * i + 3] = reinterpret_cast<uintptr_t>(k + i) % 16;
}

struct Packed {
  uint16_t scale;
  union {
    uint8_t bytes[4];
    struct {
      uint16_t low, high;
    };
  };
};

__global__ void casts(const float* x, const int* k, int* out, int n) {
  __shared__ __align__(16) char raw[128 * 16];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int4 four = reinterpret_cast<const int4*>(k)[i / 4];
  const float3 three = reinterpret_cast<const float3*>(x)[i / 3];
  const Packed& packed = reinterpret_cast<const Packed*>(k)[i / 2];
  uint32_t unaligned;
  memcpy(&unaligned, packed.bytes, sizeof unaligned);
  reinterpret_cast<int4*>(raw)[threadIdx.x] = four;
  reinterpret_cast<short*>(raw)[8 * threadIdx.x + 1] = packed.high;
  int word = k[i];
  reinterpret_cast<uint8_t*>(&word)[i % 4] = packed.scale;
  const int2 halves = {reinterpret_cast<int*>(raw)[4 * threadIdx.x], (&four.x)[i % 4]};
  const int4 result = make_int4(halves.x ^ halves.y, __float_as_int(three.z), unaligned, word);
  reinterpret_cast<int4*>(out)[i] = result;
}

template <class T, int N>
struct Row {
  T items[N];
  __device__ T& operator[](int i) { return items[i]; }
  __device__ Row& operator+=(const Row& other) {
    for (int i = 0; i < N; ++i) items[i] += other.items[i];
    return *this;
  }
};

struct View {
  const int* data;
  int count;
  __device__ int at(int i) const { return data[i % count] >> 4; }
};

struct Counter : View {
  int calls = 3;
  __device__ explicit Counter(View view) : View(view) {}
  __device__ int operator()(int i) { return at(i) + ++calls; }
};

__global__ void classes(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Counter counter(View{k + i / 2, n / 2});
  Row<int, 3> row{}, step{{counter(i), counter(1), 5}};
  (row += step) += row;
  row[i % 3] -= 1;
  int total = 0;
  for (const int item : row.items) total += item;
  const auto [data, count] = static_cast<View>(counter);
  const int4 result = {row[0], total, counter.calls, *data + count};
  memcpy(out + 4 * i, &result, sizeof result);
}

__global__ void small_floats(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const half one = x[i] * (i % 5 == 0 ? 1e-5f : i % 5 == 1 ? 7e4f : 1);
  const half2 pair = __floats2half2_rn(x[i], 3 * x[i]);
  const half2 sum = __hadd2(pair, __half2half2(__float2half(0.3f)));
  __nv_bfloat16 brain = x[i];
  brain += __float2bfloat16(0.7f);
  out[4 * i] = __half_as_ushort(one);
  out[4 * i + 1] = *reinterpret_cast<const int*>(&sum);
  out[4 * i + 2] = __bfloat16_as_ushort(brain);
  out[4 * i + 3] = (sum.x < sum.y) + 2 * __half2int_rn(__hmax(sum.x, __high2half(pair)));
}

__device__ const int squares[2][3] = {{0, 1, 4}, {9, 16, 25}};
__constant__ int offset = 11;
__device__ unsigned arrivals;

__global__ void variables_and_atomics(const float* x, const int* k, int* out, int n) {
  __shared__ unsigned long long wide;
  __shared__ double sum;
  __shared__ unsigned ring;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) wide = sum = ring = 0;
  __syncthreads();
  atomicAdd(&wide, 1ull << 33 | threadIdx.x);
  atomicAdd(&sum, 0.5 * threadIdx.x);
  atomicInc(&ring, 9);
  atomicMax(&arrivals, i);
  __syncthreads();
  if (i >= n) return;
  const int* row = squares[i % 2];
  out[4 * i] = row[i % 3] + offset;
  out[4 * i + 1] = int(wide >> 30) + int(wide);
  out[4 * i + 2] = int(sum);
  out[4 * i + 3] = ring;
}
