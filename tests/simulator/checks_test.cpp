// Each kind of finding on small CUDA kernels, beside the correct kernels that are nearest to them.
#ifdef TWINBENCH_HAS_CUDA
#include <doctest/doctest.h>

#include <numeric>

#include "tests/support/simulated_cuda.hpp"

namespace twinbench::test {
namespace {

struct CheckedKernel {
  const char* findings;  ///< As `kinds_and_lines` gives them.
  const char* body;
  uint32_t groups = 1;
  const char* message = "";  ///< Part of the first finding's.
};

// Workgroups have 64 threads. x counts from 0, y is uninitialised, and z is zero; each has an element for each thread.
SmallLaunch counting_launch(uint32_t groups) {
  std::vector<int> counting(size_t{64} * groups);
  std::iota(counting.begin(), counting.end(), 0);
  SmallLaunch launch(64, groups);
  launch.input("x", counting).output("y", counting.size()).input("z", std::vector<int>(counting.size()));
  launch.launch.group_seconds = 20;
  return launch;
}

sim::Program counting_kernel(const std::string& body, CudaBuild build = CudaBuild::debug) {
  return kernel_of("int* x, int* y, int* z", body, build);
}

void check_kernels(std::initializer_list<CheckedKernel> kernels) {
  for (const CheckedKernel& kernel : kernels) {
    const sim::Outcome outcome = counting_launch(kernel.groups).run(counting_kernel(kernel.body));
    const std::string message = outcome.findings.empty() ? "" : outcome.findings.front().message;
    INFO(std::string(kernel.body), "\n", message, outcome.reason);
    CHECK(kinds_and_lines(outcome) == kernel.findings);
    CHECK(message.find(kernel.message) != std::string::npos);
    CHECK((outcome.ending == sim::Ending::finished) != std::string_view(kernel.findings).starts_with("barrier"));
  }
}

TEST_CASE("simulator: races within a workgroup") {
  check_kernels({
      {"", "__shared__ int s[64]; s[t] = t; __syncthreads(); y[t] = s[63 - t];"},
      {"race 3 2",
       "__shared__ int s[8][8]; s[t / 8][t % 8] = 0; __syncthreads();\n s[t / 8][t % 8] = t;\n if (t == 40) y[0] = "
       "s[1][2];",
       1, "At line 3, thread 40 of block 0 reads s[10] in shared memory, which thread 10 of block 0 writes at line 2"},
      {"race 3 2", "__shared__ int s; if (t == 0) s = 1; __syncthreads();\n y[t] = s;\n if (t == 63) s = 2;"},
      // Lanes are not in lock step, with or without volatile.
      {"race 2 1", "volatile __shared__ int s[64]; s[t] = t;\n y[t] = s[t ^ 1];", 1, "__syncwarp()"},
      {"", "__shared__ int s[64]; s[t] = t; __syncwarp(); y[t] = s[t ^ 1];"},
      {"", "__shared__ int s[64]; s[t] = t; __syncwarp(0xffff << (t & 16)); y[t] = s[t ^ 1];"},
      {"race 2 1", "__shared__ int s[64]; s[t] = t; __syncwarp(0xffff << (t & 16));\n y[t] = s[t ^ 16];"},
      {"race 2 1", "__shared__ int s[64]; s[t] = t; __syncwarp();\n if (t >= 32) y[t] = s[t - 32];"},
      // The one reader that is not ordered is neither the first nor the last.
      {"race 3 2",
       "__shared__ int s; if (t == 0) s = 1; __syncthreads();\n if (t == 3 || t >= 32) y[t] = s; __syncwarp();\n if (t "
       "== 40) s = 2;"},
      {"", "__shared__ char s[64]; s[t] = t; __syncthreads(); y[t] = ((int*)s)[t / 4];"},
      {"race 2 1", "__shared__ __align__(4) char s[64]; s[t] = t;\n if (t == 63) y[0] = ((int*)s)[15];"},
      {"race 1 1", "z[0] += t + 1;"},
      {"note 1 1", "__shared__ int s; s = 5; y[t] = s;"},
      {"note 1 1, race 2 1", "if (t < 8) z[0] = 1;\n y[t] = z[0];"},
      {"race 2 1", "atomicAdd(z, 1);\n if (t == 63) y[0] = z[0];"},
      {"race 2 1", "__shared__ int s; if (t == 0) s = 0;\n atomicAdd(&s, 1);"},
      {"",
       R"(__shared__ int s[32]; if (t < 32) { s[t] = t; asm("bar.arrive 1, 64;"); } else { asm("bar.sync 1, 64;"); y[t] = s[t - 32]; })"},
  });
}

TEST_CASE("simulator: races between workgroups, and the idioms that order them") {
  check_kernels({
      {"race 2 1", "z[i] = i;\n if (i >= 64) y[i] = z[i - 64];", 3, "No barrier orders different blocks"},
      {"race 2 1", "if (i < 64) y[i] = z[i + 64];\n z[i] = i;", 2},
      {"", "atomicAdd(z, x[i]);", 3},
      {"race 1 1", "atomicAdd_block(z, x[i]);", 2, "scope"},
      {"", "int old = z[0], seen; do { seen = old; old = atomicCAS(z, seen, seen + 1); } while (old != seen);", 2},
      {"", "if (x[i] > z[0]) atomicMax(z, x[i]);", 2},
      // The last workgroup to finish reads what the others wrote.
      {"",
       "__shared__ bool last; y[i] = i; __threadfence(); __syncthreads(); if (t == 0) last = atomicAdd(z, 1) == 39; "
       "__syncthreads(); "
       "if (last) for (int b = 0; b < 40; ++b) x[t] += y[b * 64 + 63 - t];",
       40},
      {"race 2 1",
       "__shared__ bool last; y[i] = i; __syncthreads(); if (t == 0) last = atomicAdd(z, 1) == 2; __syncthreads();\n "
       "if (last) x[t] = y[t];",
       3},
      {"race 2 1",
       "__shared__ bool last; y[i] = i; __threadfence_block(); __syncthreads(); if (t == 0) last = atomicAdd(z, 1) == "
       "2; __syncthreads();\n if (last) x[t] = y[t];",
       3},
      {"", "if (t == 0 && atomicAdd(z, 1) == 2) z[0] = 0;", 3},
      {"race 1 2", "if (t == 0) y[i] = atomicAdd(z, 1);\n if (i == 64) z[0] = 0;", 3},
      // Each waits for the one after it, which has not started.
      {"",
       "volatile int* flags = z; const int b = blockIdx.x; if (t == 0) { if (b < 9) while (flags[b + 1] == 0) {} "
       "y[b] = b < 9 ? y[b + 1] + 1 : 0; __threadfence(); flags[b] = 1; }",
       10},
      {"", "while (atomicCAS(z, 0, 1) != 0) {} z[1] += 1; __threadfence(); atomicExch(z, 0);", 2},
      {"race 2 2", "while (atomicCAS(z, 0, 1) != 0) {}\n z[1] += 1;\n atomicExch(z, 0);", 2},
  });
}

TEST_CASE("simulator: barriers and shuffles that not all threads reach") {
  check_kernels({
      {"", "if (t >= 40) return; __syncthreads(); y[t] = 1;"},
      {"barrier 2 1", "if (t < 20) __syncthreads();\n else __syncthreads();"},
      {"barrier 1 2", "for (int k = t; k < 70; k += 64) __syncthreads();\n y[t] = 1; __syncthreads();"},
      {"barrier 1 2", "if (t < 16) y[t] = __shfl_xor_sync(~0u, t, 1);\n __syncthreads();", 1, "mask 0xffffffff"},
      {"", "if (t < 16) y[t] = __shfl_xor_sync(0xffff, t, 1);\n __syncthreads();"},
      {"barrier 1", "y[t] = __ballot_sync(0xffff, t);", 1, "Lane 16"},
      {"", "if (t % 2) y[t] = __shfl_xor_sync(~0u, 1, 1); else y[t] = __shfl_xor_sync(~0u, 2, 1);"},
      {"barrier 1", R"(if (t < 32) asm("bar.sync 1, 64;"); else asm("bar.sync 2, 64;");)", 1, "for ever"},
  });
}

TEST_CASE("simulator: accesses out of bounds") {
  check_kernels({
      {"bounds 1", "y[t] = x[t + 1];", 1, "thread 63 of block 0 reads x[64], but the buffer x has 64 elements"},
      {"bounds 1", "y[t - 1] = 0;", 1, "writes y[-1]"},
      {"bounds 1", "y[t] = x[threadIdx.x - 1];", 1, "below zero"},
      {"bounds 1", "const int unused = x[t + 64]; y[t] = 0;"},
      {"bounds 2", "__shared__ int a[32], b[64]; b[t] = 0;\n a[t] = 1;", 1, "the shared array a has 32 elements"},
      {"bounds 2", "int a[4] = {}, b[4] = {};\n y[t] = a[t % 5] + b[t % 4];", 1, "the local array a has 4 elements"},
      {"bounds 1", "if (t == 0) y[0] = ((int2*)(x + 1))->x + ((int*)((char*)x + 2))[0];", 1, "not aligned"},
      {"bounds 1", "int a[2][3] = {}; y[t] = a[t % 3][1];", 1, "reads a[2][1]"},
      {"",
       "struct A { int v[3]; }; auto&& a = A{{1, 2, 3}}.v; auto* kept = &a; for (int e : A{{4, 5, 6}}.v) z[t] = e + "
       "(*kept)[2];"},
      {"bounds 1", "int* p = t < 64 ? nullptr : x; y[t] = *p;", 1, "null pointer"},
      {"bounds 1", "extern __shared__ int s[]; s[t] = 1;", 1, "more dynamic shared memory"},
  });
}

TEST_CASE("simulator: uninitialised and undefined values count only where they decide something") {
  check_kernels({
      {"uninitialised 2",
       "__shared__ int bins[64];\n atomicAdd(&bins[t / 2], 1); __syncthreads();\n if (t < 32) y[t] = bins[t];", 1,
       "the shared array bins"},
      {"uninitialised 1", "y[t] += 1;", 1, "the output y[0]"},
      {"uninitialised 1 2", "const int v = y[t];\n if (v > 3) z[t] = 1;", 1, "a branch"},
      {"uninitialised 1 2", "const int v = y[t] & 7;\n z[t] = x[v];", 1, "an address"},
      {"uninitialised 2", "int v; if (t < 9) v = 1;\n y[t] = v + 1;"},
      {"", "__shared__ int s[64]; if (t < 9) s[t] = t; __syncthreads(); const int v = s[t] * 3; if (t < 9) y[t] = v;"},
      {"", "z[t] = (y[t] & 0xff00 | 5) & 0xff;"},
      {"", "struct { unsigned a : 3, b : 9; } bits; bits.b = t; y[t] = bits.b;"},
      {"", "z[t] = y[t]; z[t] = 1;"},
      {"undefined 1", "y[t] = 7 / x[t];", 1, "division by zero"},
      {"undefined 1", "if (t < 20) y[t] = __shfl_down_sync(0xfffff, t, 4);", 1, "(here 20)"},
      {"", "if (t >= 20) return; const int v = __shfl_down_sync(~0u, t, 4); if (t < 16) y[t] = v;"},
  });
}

TEST_CASE("simulator: an endless loop ends with its line") {
  SmallLaunch launch = counting_launch(1);
  const sim::Program endless = counting_kernel("y[t] = 0;\n while (x[t] != 5) y[t] += 1;\n __syncthreads();");
  launch.launch.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
  const sim::Outcome outcome = launch.run(endless);
  CHECK(outcome.ending == sim::Ending::timed_out);
  CHECK(outcome.ended_at.line == 2);
  launch.launch.deadline.reset();
  launch.launch.group_seconds = 0.05;
  CHECK(launch.run(counting_kernel("while (atomicAdd(z, 0) == 0) {}"))
            .reason.find("waiting for another thread at line 1") != std::string::npos);
}

TEST_CASE("simulator: results and findings do not depend on the number of host threads") {
  for (const char* body : {"y[i] = x[i] * 2; atomicAdd(z + i % 3, i);", "y[i] = atomicAdd(z, 1);",
                           "z[i] += 1; y[i] = i == 12000 ? z[77] : 0;"}) {
    const sim::Program program = counting_kernel(body);
    SmallLaunch one = counting_launch(200);
    SmallLaunch several = counting_launch(200);
    one.launch.host_threads = 1;
    several.launch.host_threads = 4;
    const sim::Outcome expected = one.run(program);
    const sim::Outcome outcome = several.run(program);
    CHECK(kinds_and_lines(outcome) == kinds_and_lines(expected));
    CHECK(outcome.instructions == expected.instructions);
    CHECK(outcome.groups_run == 200);
    CHECK((several.values<int>(1) == one.values<int>(1) && several.values<int>(2) == one.values<int>(2)));
  }
}

TEST_CASE("simulator: a sample of a huge grid has its first and last workgroups") {
  SmallLaunch launch = counting_launch(1);
  launch.launch.grid[0] = 2'000'000'000;
  launch.launch.budget = {1000};
  const sim::Outcome outcome = launch.run(
      counting_kernel("if (blockIdx.x == 0) y[t - 1] = 0;\n if (blockIdx.x == gridDim.x - 1) x[t + 1] = 0;"));
  CHECK(kinds_and_lines(outcome) == "bounds 1, bounds 2");
  CHECK(outcome.partial);
  CHECK(outcome.instructions < 2000);
}

TEST_CASE("simulator: counts of sectors, bank passes and divergence") {
  SmallLaunch launch = counting_launch(8);
  launch.launch.grid[0] = 1;
  launch.launch.count = true;
  const sim::Program program = counting_kernel(
      "__shared__ volatile int s[2048]; int v = x[t];\n v += x[t * 8 + 1];\n s[t * 32] = v;\n __syncthreads(); v += "
      "s[t * 32 & 32];\n"
      "if (t < 40) atomicAdd(z + t, v);",
      CudaBuild::optimised);
  std::string counts;
  for (const sim::Count& count : launch.run(program).counts) {
    constexpr const char* kinds[] = {"load", "store", "shared load", "shared store", "atomic", "branch"};
    counts += std::to_string(count.where.line) + ": " + kinds[static_cast<int>(count.kind)] + " " +
              std::to_string(count.transactions) + "/" + std::to_string(count.requests) + "; ";
  }
  CHECK(counts ==
        "1: load 8/2; 2: load 64/2; 3: shared store 64/2; 4: shared load 4/2; 5: atomic 5/2; 5: branch 1/2; ");
}

TEST_CASE("simulator: shared memory can be watched at each barrier") {
  SmallLaunch launch = counting_launch(2);
  std::string seen;
  launch.launch.watched_group = 1;
  launch.launch.watch_shared = [&](const sim::SharedSnapshot& snapshot) {
    const sim::SharedSnapshot::Array& array = snapshot.arrays.at(0);
    seen += std::to_string(snapshot.barrier.line) + " " + array.variable->name;
    for (size_t i = 0; i < array.bytes.size(); ++i)
      seen += array.undefined[i] != std::byte{} ? " ?" : " " + std::to_string(static_cast<int>(array.bytes[i]));
    seen += "; ";
  };
  launch.run(
      counting_kernel("__shared__ char s[2]; if (t == 0) s[0] = i; __syncthreads();\n if (t == 1) s[1] = s[0] + 1;"));
  CHECK(seen == "1 s 64 ?; 0 s 64 65; ");
}

}  // namespace
}  // namespace twinbench::test
#endif
