// What `port --init` drafts, and that each draft passes the checks which come before a run.
#include "harness/port/draft.hpp"

#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

/// Drafts for the kernels of one text, which is compiled once.
struct Drafts : Folder {
  Drafts(const std::string& name, const std::string& text) : files{write(name, text)} {}

  std::string of(const std::string& kernel = "") {
    std::string text = draft_pair(files, {.kernel = kernel}, *this / "", compiler);
    INFO(text);
    Loaded loaded(write("pair.toml", text));
    CHECK_NOTHROW(make_programs(loaded.sized, kernels, {true, true}, {nullptr, &test::vulkan_device().capabilities()}));
    return text;
  }

  Names files;
  compile::CudaCompiler compiler{Math::standard, draft_architecture};
  KernelCache kernels{Math::standard, draft_architecture};
};

TEST_CASE("port: a draft follows the host's launch" * doctest::skip(!built_with_cuda())) {
  Drafts drafts("k.cu", R"(
#define TILE 8
__global__ void turn(int rows, int cols, const float* x, float* y) {
  const int c = blockIdx.x * TILE + threadIdx.x, r = blockIdx.y * TILE + threadIdx.y;
  if (r < rows && c < cols) y[c * rows + r] = x[r * cols + c];
}
void launch_turn(int h, int w, const float* x, float* y) {
  turn<<<dim3((w + TILE - 1) / TILE, (h + 7) / 8), dim3(TILE, TILE)>>>(h, w, x, y);
}

template <int N> __global__ void fold(double* y, const double* x, const double* bias, long n, float gain) {
  extern __shared__ double part[];
  part[threadIdx.x] = gain * x[n - 1 - N] + (bias ? *bias : 0);
  __syncthreads();
  y[blockIdx.x] = part[0];
}
inline long groups(long n, long size) { return n % size != 0 ? n / size + 1 : n / size; }
void launch_fold(double* out, double* in, long count, int threads) {
  fold<1> << <1, 32 >> >(out, in, in, count, 1);
  fold<2><<<groups(count, threads), threads, threads * sizeof(double)>>>(out, in, nullptr, count, 1.0f / 4);
}

__global__ void whole(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void hidden(int* y, int n) { if (threadIdx.x < n) y[threadIdx.x] = 1; }

int main(int argc, char** argv) {
  long lines = 1 << 20, length = 1000;
  if (argc > 1) length = atol(argv[1]);
  const size_t bytes = sizeof(double) * lines * length;
  double *d_in, *d_out;
  cudaMalloc(&d_in, bytes);
  cudaMalloc((void**)&d_out, groups(lines * length, 128) * sizeof *d_out);
  launch_fold(d_out, d_in, lines * length, 128);
  whole<<<5, 96>>>((int*)d_in + 1);
  hidden<<<argc - 100003, 64>>>(nullptr, argc);
}
)");
  check_says(drafts.of("turn"), {"block = [8, 8]\n", R"~(grid = ["ceil(cols / 8)", "ceil(rows / 8)"])~", "rows = 250"});
  // The host's 8 GB are halved until they fit.
  check_says(drafts.of("fold<2>"),
             {"lines = 8192  # guess", "length = 1000\n", R"(n = "lines * length")", R"(shape = ["lines", "length"])",
              "block = [128]", "shared = 1024\n", R"({ null = true }, { i64 = "n" }, { f32 = 0.25 })"});
  check_says(drafts.of("fold<1>"), {"block = [32]", "grid = [1]"});
  check_says(drafts.of("whole"), {"grid = [5]"});
  check_says(drafts.of("hidden"), {"block = [256]  # guess", "[buffers.y]"});
}

TEST_CASE("port: a draft converts the host's constants as C++ does" * unless_cuda_is_built()) {
  Drafts drafts("k.cu", R"(__global__ void mix(int* y, int a, unsigned b, short c, int d, unsigned long long e) {
  y[threadIdx.x] = a + b + c + d + e;
}
int main() {
  int* y;
  cudaMalloc(&y, 128);
  mix<<<1, 32>>>(y, 0xdeadbeef, -1, 65535, 2.5, -2);
})");
  check_says(drafts.of(),
             {"{ i32 = -559038737 }, { u32 = 4294967295 }, { i16 = -1 }, { i32 = 2 }", "18446744073709551614"});
}

TEST_CASE("port: cooperative groups add no axes to a draft" * unless_cuda_is_built()) {
  Drafts drafts("k.cu", R"(#include <cooperative_groups.h>
__global__ void rank(int n, int* y) {
  const int i = blockIdx.x * blockDim.x + cooperative_groups::this_thread_block().thread_rank();
  if (i < n) y[i] = i;
})");
  check_says(drafts.of(), {"block = [256]", R"(shape = ["n"])"});
}

TEST_CASE("port: without a launch, a draft follows the kernel" * doctest::skip(!built_with_cuda())) {
  Drafts drafts("k.cu", R"(#include <cuda_bf16.h>
struct Spot { float east, north; };
struct Mixed { short id; float4 place; };
struct Settings { char mode; const float* gains; int n; };
__constant__ float scale;
__device__ unsigned hits;
__global__ void plane(int rows, int cols, __nv_bfloat16* y) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < rows && c < cols) y[r * cols + c] = scale;
}
__global__ void spots(Spot* from, int* which, Mixed* to, Settings settings) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < settings.n) to[i].place.x = from[which[i]].east * settings.gains[i];
}
__global__ void rows(const float* x, int length) {
  const int row = blockIdx.x;
  if (x[row * length] > 0) atomicAdd(&hits, 1);
}
__global__ void texels(int n, cudaTextureObject_t source, float* y) { y[n - 1] = tex1Dfetch<int2>(source, 0).y; }
__global__ void nothing(int n) {}
)");
  check_says(drafts.of("plane"), {"block = [16, 16]", R"(shape = ["rows", "cols"])", "\"bf16\"", "check = { ulp = 2 }",
                                  R"({ f32 = 1.0, variable = "scale" })"});
  const std::string spots = drafts.of("spots");
  check_says(spots, {"[buffers.from]\ntype = \"f32\"\nshape = [\"n\", 2]", R"(random = [0, "n"])", "stride = 32",
                     R"(place = { type = "f32", count = 4, offset = 16)",
                     R"({ struct = [{ i8 = 1 }, { buffer = "gains" }, { i32 = "n" }] })"});
  CHECK(spots.find("check") > spots.find("[buffers.to]"));
  check_says(drafts.of("rows"), {R"(shape = ["rows", "length"])", R"(grid = ["rows"])", "fill = \"zero\"",
                                 R"({ buffer = "hits", variable = "hits" })"});
  check_says(drafts.of("texels"), {"type = \"i32\"\nshape = [\"n\", 2]", R"({ texture = "source", dimensions = 1 })"});
  check_says(refusal([&] { drafts.of("nothing"); }), {"nothing to check"});
}

TEST_CASE("port: a shader's draft has its strides and images, and fits the device") {
  Drafts single("k.comp", R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
struct Entry { float16_t weight; uint8_t codes[4]; };
layout(binding = 0) readonly buffer Entries { Entry entries[]; };
layout(binding = 1) writeonly buffer Out { uint last[]; };
void main() { last[gl_GlobalInvocationID.x] = entries[gl_GlobalInvocationID.x].codes[3]; }
)");
  const std::string text = single.of();
  check_says(text, {"stride = 6", R"(codes = { type = "u8", count = 4, offset = 2)"});
  const std::string answered = replaced(text, "# expect = ", "expect = { formula = \"entries.codes[i, 3]\" }  # ");
  check_verdict(Loaded(single.write("pair.toml", answered)).judge(), Verdict::correct);

  Drafts image("k.comp", R"(#version 460
layout(local_size_x = 8, local_size_y = 4) in;
layout(binding = 2, rgba32f) uniform writeonly image2D picture;
void main() { imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(2)); }
)");
  const std::string painted = replaced(image.of(), "# expect = ", "expect = 2  # ");
  check_says(painted, {R"({ surface = "picture", binding = 2 })", ", 4]"});
  check_verdict(Loaded(image.write("pair.toml", painted)).judge(), Verdict::correct);
}

TEST_CASE("port: --init takes a macro with parameters") {
  Folder folder;
  const std::string file = folder.write("k.comp", R"(#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Y { uint y[]; };
void main() { y[gl_GlobalInvocationID.x] = NEXT(1); }
)");
  const test::Transcript drafted = test::run_line("port --init " + file + " --define NEXT(v)=v+1");
  check_says(drafted.out, {R"~(defines = { "NEXT(v)" = "v+1" })~"});
  CHECK(test::run_line("port --init " + file + " --define 2X=1").code == 2);
}

}  // namespace
}  // namespace twinbench::port::fixture
