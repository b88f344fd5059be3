// Temporaries, references that calls return, the order of an assignment's sides, and other corners of C++.

struct Counter {
  int value;

  __device__ Counter& step() {
    ++value;
    return *this;
  }
  __device__ Counter& step_both(int& other) {
    ++other;
    value += 5;
    return *this;
  }
  __device__ Counter& operator+=(Counter more) {
    value += more.value;
    return *this;
  }
};

struct Three {
  int numbers[3];
};

__device__ Three from(int first) { return {{first, first + 1, first + 2}}; }
__device__ Counter counting(int& count) { return {++count}; }

__device__ void put(int* out, int n, int4 results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) reinterpret_cast<int4*>(out)[i] = results;
}

__global__ void changed_temporaries(const float* x, const int* k, int* out, int n) {
  const int a = k[threadIdx.x] & 255;
  int sum = 0, count = a;
  for (int& each : from(a).numbers) sum += ++each;
  put(out, n, {Counter{a}.step().value, counting(count).step().step().value, sum, count});
}

__global__ void calls_that_change_their_index(const float* x, const int* k, int* out, int n) {
  Counter some[3] = {{0}, {10}, {20}};
  int j = 1;
  put(out, n,
      {some[some[0].value].step().value, some[j].step_both(j).value,
       (some[2].value == 20 ? some[2] : some[0]).step().value, j});
}

__global__ void right_side_first(const float* x, const int* k, int* out, int n) {
  Counter one{k[threadIdx.x] & 255}, some[3] = {};
  int j = 0;
  (one += one) += one;
  some[j] += counting(j);
  put(out, n, {one.value, some[0].value, some[1].value, j});
}

__global__ void ranges_are_named_once(const float* x, const int* k, int* out, int n) {
  int table[2][2] = {{1, 2}, {30, 40}};
  int row = k[threadIdx.x] & 1, first = 0, all = 0;
  for (const int each : table[row]) {
    first += each;
    row ^= 1;
  }
  for (const auto& line : table) {
    for (const int each : line) all += each;
  }
  put(out, n, {first, all, row, 0});
}

__device__ const int& at_odd_or_even(const int* pair, int index) {
  index &= 1;
  return pair[index];
}

struct Tally {
  __device__ explicit Tally(int& count) { ++count; }
  __device__ static int two() { return 2; }
};

__global__ void kept_references_and_effects(const float* x, const int* k, int* out, int n) {
  int pair[2] = {1, 2}, count = 1;
  const int& chosen = at_odd_or_even(pair, k[threadIdx.x]);
  pair[0] = 7, pair[1] = 8;
  const int shifted = count << counting(count).value;
  const int two = Tally(count).two();
  put(out, n, {chosen, (&at_odd_or_even(pair, 0))[1], shifted, count * two});
}

struct Both : Counter, Three {
  int base;
};

__global__ void several_bases(const float* x, const int* k, int* out, int n) {
  Both both{{k[threadIdx.x] & 255}, from(4), 9};
  Three& three = both;
  three.numbers[1] += both.step().value;
  put(out, n, {both.value, both.numbers[1], both.base, 0});
}

__global__ void before_the_first_label(const float* x, const int* k, int* out, int n) {
  int result = 0, count = 0;
  switch (k[threadIdx.x] & 3) {
    int held;
    case 0:
      held = 5;
      result = held;
      break;
    default:
      held = 6;
      result = -held;
  }
  switch (++count) {}
  put(out, n, {result, count, 0, 0});
}

__global__ void wide_products_and_clamped_shifts(const float* x, const int* k, int* out, int n) {
  const int a = k[threadIdx.x], b = k[threadIdx.x + 1];
  put(out, n,
      {int(__mul64hi(1LL * a * b, b * 0x7fffffffLL) >> 7), __rhadd(a, b) ^ int(__urhadd(a, b) >> 3),
       int(__funnelshift_lc(a, b, b & 63)), int(__funnelshift_rc(a, b, a & 63))});
}
