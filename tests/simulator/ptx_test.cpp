// What the PTX front end takes, from both -G and optimised builds, and what it refuses.
#include <doctest/doctest.h>

#include <numeric>

#include "tests/support/small_launch.hpp"
#include "twinbench/error.hpp"
#ifdef TWINBENCH_HAS_CUDA
#include "tests/support/simulated_cuda.hpp"
#endif

namespace twinbench::test {
namespace {

std::string refusal_of(const std::string& text, Failure expected) {
  try {
    SmallLaunch(32).run(sim::lower_ptx(text));
  } catch (const Error& error) {
    CHECK(error.failure() == expected);
    return error.what();
  }
  return "no refusal";
}

TEST_CASE("simulator: what is not implemented is refused by name") {
  const auto refusal = [](const std::string& code, const std::string& functions = "") {
    return refusal_of(functions + ".entry k() { .reg .b32 %r<3>; " + code + " }", Failure::unsupported);
  };
  CHECK(refusal("vadd4.u32.u32.u32 %r0, %r1, %r1, %r1;") ==
        "the simulator does not implement the PTX instruction 'vadd4.u32.u32.u32'");
  CHECK(refusal("prmt.b32.f4e %r0, %r1, %r1, %r1;").ends_with("'prmt.b32.f4e'"));
  CHECK(refusal("mov.u32 %r0, %clusterid.x;").ends_with("'%clusterid.x'"));
  CHECK(refusal("call malloc;", ".extern .func malloc;").ends_with("the external function 'malloc'"));
  CHECK(refusal("call _Z4foldv;", ".func _Z4foldv { call _Z4foldv; }").ends_with("recursion, which 'fold' uses"));
  const std::string pointer = ".reg .b64 %a; mov.u64 %a, f;";
  CHECK(refusal(pointer, ".func f { ret; }") == "no refusal");
  CHECK(refusal(pointer + "{ .param .b32 x; st.param.b32 [x], %r0; call %a, (x), any; }", ".func f { ret; }")
            .ends_with("such as virtual calls"));
  CHECK(refusal("call f;", ".func f { wgmma.fence.sync.aligned; }").find("'wgmma.fence.sync.aligned'") !=
        std::string::npos);
  CHECK(refusal("call f;", ".func f { ret; wgmma.fence.sync.aligned; }") == "no refusal");
}

TEST_CASE("simulator: text that is not PTX is refused with its line") {
  CHECK(refusal_of("", Failure::usage).ends_with("it has no kernel"));
  CHECK(refusal_of(".entry k() {\n ret", Failure::usage).find("line 2 has nothing more") != std::string::npos);
  CHECK(refusal_of(".entry k() { bra nowhere; }", Failure::usage).ends_with("there is no label 'nowhere'"));
  CHECK(refusal_of(".entry k() " + std::string(100000, '{'), Failure::usage).find("less nesting") != std::string::npos);
}

TEST_CASE("simulator: lanes meet again after a loop, whatever the order of the blocks in the text") {
  SmallLaunch launch(32);
  launch.output("y", 32).run(sim::lower_ptx(R"(.entry k(.param .u64 y) { .reg .b32 %r<3>; .reg .b64 %a; .reg .pred %p;
    mov.u32 %r0, %tid.x; mov.u32 %r1, %r0; bra test;
    done: activemask.b32 %r2; ld.param.u64 %a, [y]; mad.wide.u32 %a, %r0, 4, %a; st.u32 [%a], %r2; ret;
    odd: sub.u32 %r1, %r1, 1;
    test: setp.eq.u32 %p, %r1, 0; @%p bra done; and.b32 %r2, %r1, 1; setp.eq.u32 %p, %r2, 1; @%p bra odd;
    shr.u32 %r1, %r1, 1; bra test; })"));
  CHECK(launch.values<uint32_t>(0) == std::vector<uint32_t>(32, ~0U));
}

TEST_CASE("simulator: textures are fetched, filtered and wrapped") {
  const auto read = [](const sim::Texture& texture, const std::string& coordinates, const char* type = "f32") {
    SmallLaunch launch(1);
    launch.input("image", std::vector<uint8_t>{0, 51, 102, 255}).output("y", 1);
    launch.launch.bindings[0].texture = texture;
    launch.run(
        sim::lower_ptx(".entry k(.param .u64 image, .param .u64 y) { .reg .b32 %r<4>; .reg .b64 %a; ld.param.u64 %a, "
                       "[image]; tex.2d.v4.f32." +
                       std::string(type) + " {%r0, %r1, %r2, %r3}, [%a, {" + coordinates +
                       "}]; ld.param.u64 %a, [y]; st.b32 [%a], %r0; }"));
    return launch.values<float>(1)[0];
  };
  sim::Texture texture{.type = sim::Scalar::u8, .normalised = true, .size = {2, 2}};
  CHECK(read(texture, "1.9, -3.0") == 0.2F);
  CHECK(read(texture, "0, 1", "s32") == 0.4F);
  texture.linear = true;
  CHECK(read(texture, "1.0, 1.0") == 0.4F);
  texture = {.type = sim::Scalar::u8,
             .normalised = true,
             .size = {2, 2},
             .normalised_coordinates = true,
             .edges = {sim::Texture::Edge::wrap, sim::Texture::Edge::mirror}};
  CHECK(read(texture, "-0.25, 1.25") == 1);
  texture.edges[0] = sim::Texture::Edge::border;
  CHECK(read(texture, "-0.25, 1.25") == 0);
}

#ifdef TWINBENCH_HAS_CUDA

// Each check that fails sets its bit in its thread's result.
constexpr const char* language_source = R"(
#include <cooperative_groups.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda;
__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int seven = 7;
__device__ int* to_seven = &seven;
struct Mixed { char c; double d; short s[3]; };
__device__ __noinline__ Mixed twice(Mixed m, int k) { m.c *= 2; m.d *= 2; m.s[k] *= 2; return m; }
__device__ int pick(int k) { switch (k) { case 0: return 5; case 1: return 9; case 2: return 4; case 3: return 1; default: return 0; } }

__global__ void kernel(unsigned* failures) {
  const int t = threadIdx.x;
  unsigned failed = 0, bit = 1;
  const auto check = [&](bool holds) { failed |= holds ? 0 : bit; bit *= 2; };

  check(primes[t % 4] == (t % 4 == 0 ? 2 : t % 4 * 2 + 1) && *to_seven == 7);
  const Mixed m = twice({char(-t / 2), t + 0.5, {1, -2, 3}}, t % 3);
  check(m.c == -t / 2 * 2 && m.d == 2 * t + 1 && m.s[1] == (t % 3 == 1 ? -4 : -2));
  check(pick(t) == (t < 4 ? (0x1495 >> 4 * t & 15) : 0));
  check(fabsf(sinf(t * 1e6f) - float(sin(t * 1e6))) < 1e-6f && fabs(log(exp(t / 7.0)) - t / 7.0) < 1e-14);
  check(__high2float(__hfma2(__floats2half2_rn(1, t), __float2half2_rn(3), __float2half2_rn(1))) == 3 * t + 1);
  check(float(__nv_bfloat16(float(t)) * __nv_bfloat16(2.0f)) == 2 * t);

  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  check(tile.shfl(t, 3) == t / 8 * 8 + 3 && tile.ballot(t % 2) == 0xaa);
  if (t % 4 == 1) failed |= cg::coalesced_threads().size() == 8 ? 0 : 1 << 30;

  using Scan = cub::BlockScan<int, 64>;
  using Reduce = cub::BlockReduce<float, 64>;
  using Sort = cub::BlockRadixSort<unsigned char, 64, 2>;
  __shared__ union { Scan::TempStorage scan; Reduce::TempStorage reduce; Sort::TempStorage sort; } storage;
  int before;
  Scan(storage.scan).ExclusiveSum(t, before);
  check(before == t * (t - 1) / 2);
  __syncthreads();
  const float total = Reduce(storage.reduce).Sum(float(t), 41);
  check(t != 0 || total == 820);
  __syncthreads();
  unsigned char keys[2] = {(unsigned char)(t * 37 % 128), (unsigned char)((t + 64) * 37 % 128)};
  Sort(storage.sort).Sort(keys);
  check(keys[0] == 2 * t && keys[1] == 2 * t + 1);

  __shared__ int arrived;
  if (t == 0) arrived = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block>(arrived).fetch_add(2);
  __syncthreads();
  check(arrived == 128);

  __shared__ __align__(32) half a[16][24], b[16][16];
  __shared__ __align__(32) float c[16][16];
  for (int e = t; e < 256; e += 64) { a[e / 16][e % 16] = e % 7; b[e / 16][e % 16] = e % 5 - 2; }
  __syncthreads();
  if (t < 32) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 1.0f);
    wmma::load_matrix_sync(left, a[0], 24);
    wmma::load_matrix_sync(right, b[0], 16);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c[0], sum, 16, wmma::mem_row_major);
  }
  __syncthreads();
  for (int e = t; e < 256; e += 64) {
    float expected = 1;
    for (int k = 0; k < 16; ++k) expected += float(a[e / 16][k]) * float(b[e % 16][k]);
    check(c[e / 16][e % 16] == expected);
  }

  if (t == 2) printf("%d %5.2f %s %llx %c%%\n", -t, t / 4.0, "text", 1ULL << 40, 'x');
  failures[t] = failed;
  assert(t < 64);
}
)";

TEST_CASE("simulator: calls, module variables, half, cooperative groups, CUB, wmma and printf") {
  for (const CudaBuild build : {CudaBuild::debug, CudaBuild::optimised}) {
    SmallLaunch launch(64);
    const sim::Outcome outcome = launch.output("failures", 64).run(sim::lower_ptx(ptx_of(language_source, build)));
    for (const sim::Finding& finding : outcome.findings) CHECK_MESSAGE(finding.is_note, finding.message);
    const std::vector<uint32_t> failures = launch.values<uint32_t>(0);
    CHECK(std::accumulate(failures.begin(), failures.end(), 0U, std::bit_or<>{}) == 0);
    CHECK(outcome.printed == "-2  0.50 text 10000000000 x%\n");
  }
}

TEST_CASE("simulator: a failed assertion ends the launch with its line") {
  const sim::Outcome outcome = SmallLaunch(8).run(kernel_of("", "\n assert(t != 5);"));
  CHECK(outcome.ending == sim::Ending::trapped);
  CHECK(outcome.reason == "At line 2, in thread 5 of block 0, the assertion `t != 5` failed.");
}

#endif

}  // namespace
}  // namespace twinbench::test
