// Compiling users' CUDA files: what nvcc takes, what the compiler says of a kernel, and what goes wrong.
#include <sys/wait.h>

#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

using compile::CudaCompiler, compile::CudaField, compile::CudaKernel, compile::CudaVariable;

CudaKernel kernel_of(const KernelSource& source) { return compile_cuda_kernel(source, Math::standard, "compute_90"); }

/// The exit code and the output of `port --init`, with CUDA_HOME at a folder whose nvcc is `script`.
std::pair<int, std::string> draft_with_nvcc(const std::string& script, const std::string& source) {
  Folder folder;
  fs::permissions(folder.write("bin/nvcc", "#!/bin/sh\n" + script + "\n"), fs::perms::owner_all);
  fs::create_directory(folder / "scratch");
  const fs::path command = fs::read_symlink("/proc/self/exe").parent_path() / "twinbench";
  const int status =
      std::system(("CUDA_HOME='" + folder / "" + "' TMPDIR='" + folder / "scratch" + "' '" + command.string() +
                   "' port --init '" + folder.write("k.cu", source) + "' >'" + folder / "log" + "' 2>&1")
                      .c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_whole_file(folder / "log")};
}

TEST_CASE("port: the compiler describes a kernel's parameters and its file's variables" * unless_cuda_is_built()) {
  Folder folder;
  const std::string file = folder.write("k.cu", R"(#include <cuda_bf16.h>
struct Base { short tag; };
struct Item : Base { float3 place; union { int whole; float part; }; unsigned low : 3, high : 4; const double* next; };
namespace tables { __constant__ float weights[4][2]; }
__device__ int zero = 0, unset, idle, counter;
__noinline__ __device__ void bump() { atomicAdd(&counter, unset); }
__global__ void mix(Item* items, __nv_bfloat16* out, int* order, cudaTextureObject_t image, int* unused) {
  out[order[threadIdx.y]] = items->place.x + tables::weights[1][1] + zero + tex2D<float>(image, 0, 0);
  bump();
}
)");
  const CudaKernel kernel = kernel_of({"here", file});
  REQUIRE(kernel.parameters.size() == 5);
  std::string fields;
  for (const CudaField& field : kernel.parameters[0].fields) {
    fields += field.name + ":" + type_name(field.type) + "@" + std::to_string(field.offset) + " ";
  }
  CHECK(fields == "tag:i16@0 place.x:f32@4 place.y:f32@8 place.z:f32@12 whole:i32@16 low:u32@20 next:u64@24 ");
  CHECK(kernel.parameters[0].fields.back().target.type == Type::f64);
  CHECK(kernel.parameters[0].element.stride == 32);
  CHECK(kernel.parameters[1].fields.at(0).type == Type::bf16);
  CHECK(kernel.parameters[3].texture);
  std::string uses;
  for (const auto& each : kernel.parameters) {
    if (each.pointer)
      uses += each.name + (each.read ? " r" : "") + (each.written ? " w" : "") + (each.indices ? " i" : "") + ",";
  }
  CHECK(uses == "items r,out w,order r i,unused,");
  std::set<std::string> variables;
  for (const CudaVariable& each : kernel.variables) {
    variables.insert(each.name + " " + std::to_string(each.bytes) + (each.constant ? " c" : "") +
                     (each.initialised ? " =" : "") + (each.read ? " r" : "") + (each.written ? " w" : ""));
  }
  CHECK(listed({variables.begin(), variables.end()}) ==
        "counter 4 r w, idle 4, tables::weights 32 c r, unset 4 r, zero 4 = r");
  CHECK(kernel.thread_axes == 2);
  for (const std::string& ptx : {kernel.ptx, kernel.debug_ptx})
    check_says(ptx, {".loc\t", "k.cu\"", kernel.code->entry});
}

TEST_CASE("port: a kernel is found by any name that tells it from the others" * unless_cuda_is_built()) {
  Folder folder;
  const std::string file = folder.write("k.cu", R"(
enum Mode { fast, slow };
template <class T> __global__ void once(T* y) { *y = 1; }
template __global__ void once(short*);
template <Mode M> __global__ void twice(int* y) { *y = M; }
template __global__ void twice<fast>(int*);
template __global__ void twice<slow>(int*);
template <int N> __global__ void never(int* y) { *y = N; }
__global__ void both(int* y) { *y = 1; }
__global__ void both(float* y) { *y = 1; }
extern "C" __global__ void plain(int* y) { *y = 1; }
)");
  CudaCompiler compiler(Math::standard, "compute_90");
  const auto entry = [&](const std::string& name) { return compiler.kernel({"here", file, name}).code->entry; };
  CHECK(compiler.kernel({"here", file, "once"}).name == "once<short>");
  CHECK(entry("twice<(Mode)1>") == entry("twice<slow>"));
  CHECK(entry("twice<(Mode)0>") != entry("twice<slow>"));
  CHECK(entry("never<2 + 1>") == "_Z5neverILi3EEvPi");
  CHECK(entry("both(float *)") == "_Z4bothPf");
  CHECK(entry("plain") == "plain");
  check_says(refusal([&] { entry(""); }), {"both, never, once, plain, twice"});
  check_says(refusal([&] { entry("twice"); }), {"twice<Mode M>", "twice<(Mode)1>"});
  check_says(refusal([&] { entry("never"); }), {"name an instance of never<int N>"});
  check_says(refusal([&] { entry("both"); }), {"both(int*)", "both(float*)"});
  check_says(refusal([&] { entry("plane"); }), {"did you mean 'plain'"});
}

TEST_CASE("port: nvcc gets a user's paths and macros as text" * unless_cuda_is_built()) {
  Folder folder;
  const std::string odd = "a $(b) `c` 'd'";
  folder.write(odd + "/more/gain.h", "constexpr int gain = 3;\n");
  // lerp is free in C++17, nvcc's default, and the device half of the runtime's header is there without asking.
  const std::string file = folder.write(odd + "/k.cu", R"(#include <math.h>
#include <limits>
#include <vector>
#include <gain.h>
typedef struct { __extension__ union { int whole; unsigned bits; }; } Cell;
inline __device__ __host__ float lerp(float a, float b, float t) { return a + t * (b - a); }
__device__ inline void wait() { cudaGridDependencySynchronize(); }
size_t count(std::vector<int> more = {}) { return more.size(); }
static __global__ void k(Cell* y) { y->whole = TWICE(gain) + sizeof(TEXT) + std::numeric_limits<T>::digits; }
)");
  const KernelSource source{"here",
                            file,
                            "",
                            {{"TWICE(v)", "(2 * (v))"}, {"TEXT", R"("$HOME,`x`")"}, {"T", "short"}},
                            {folder / (odd + "/more")},
                            {"--maxrregcount=32"}};
  const CudaKernel kernel = compile_cuda_kernel(source, Math::standard, fallback_architecture);
  check_says(kernel.ptx, {", 31;"});
  CHECK(char(kernel.code->binary.at(1)) == 'E');  // a cubin is an ELF file

  KernelSource commanding = source;
  commanding.options = {"--compiler-bindir=sh"};
  check_says(refusal([&] { kernel_of(commanding); }), {"'--compiler-bindir=sh' cannot be passed"});
}

TEST_CASE("port: a file that is written for NVRTC still compiles beside host code" * unless_cuda_is_built()) {
  Folder folder;
  std::string text = "\xff\xfe";  // UTF-16
  for (const char c : std::string("#define uint64_t own_name\r\n#include <atomic>\r\nint main() {}\r\n"
                                  "__global__ void k(auto* y) { *y = FLT_MAX; }\r\n")) {
    text += {c, '\0'};
  }
  check_says(kernel_of({"here", folder.write("k.cu", text), "k<float>"}).ptx, {"2139095039"});
}

TEST_CASE("port: neither host code for another toolkit nor private names stop a kernel" * unless_cuda_is_built()) {
  Folder folder;
  const std::string file = folder.write("k.cu", R"(#include <cstdio>
namespace ops {
static __device__ float twice(float x) { return 2 * x; }
template <float (*f)(float)> static __global__ void apply(float* y) { *y = f(*y); }
template __global__ void apply<twice>(float*);
}
int main() { return cudaNoSuchCall(); }
)");
  const CudaKernel kernel = kernel_of({"here", file, "apply"});
  CHECK(kernel.parameters.at(0).name == "y");
  check_says(kernel.debug_ptx, {kernel.code->entry});
}

TEST_CASE("port: a missing header in quotes is an error, unless it is not read" * unless_cuda_is_built()) {
  Folder folder;
  const std::string text = "#ifndef GAIN\n#include \"settings.h\"\n#endif\n__global__ void k(int* y) { *y = 1; }\n";
  const std::string file = folder.write("k.cu", text);
  check_says(refusal([&] { kernel_of({"here", file}); }), {"k.cu:2", "settings.h: No such file"});
  CHECK(kernel_of({"here", file, "", {{"GAIN", "2"}}}).missing_headers.empty());
}

TEST_CASE("port: the tables of virtual functions are no variables of the user's" * unless_cuda_is_built()) {
  Folder folder;
  const std::string file = folder.write("k.cu", R"(struct One { __device__ virtual int get() { return 1; } };
struct Two : One { __device__ int get() override { return 2; } };
__global__ void k(int* x) { One one; Two two; *x = (*x ? one : two).get(); }
)");
  CHECK(kernel_of({"here", file}).variables.empty());
}

TEST_CASE("port: a compiler's crash is reported, and simple kernels need no nvcc" * unless_cuda_is_built()) {
  const std::string kernel = "#include <cstdint>\n__global__ void k(uint8_t* y) { *y = 1; }\n";
  const std::string program = kernel + "int main() { k<<<1, 1>>>(nullptr); }\n";
  const auto [code, output] = draft_with_nvcc("kill -SEGV $$", program);
  CHECK(code == 2);
  check_says(output, {"k.cu: nvcc crashed", "Segmentation fault"});

  const auto [worker_code, worker_output] = draft_with_nvcc("kill -KILL $PPID", program);
  CHECK(worker_code == 4);
  check_says(worker_output, {"compiling ", "k.cu: crashed with signal 9"});

  const std::string no_host_compiler = "echo 'nvcc fatal : Failed to preprocess host compiler properties.'; exit 1";
  CHECK(draft_with_nvcc(no_host_compiler, kernel).first == 0);
  const auto [host_code, host_output] =
      draft_with_nvcc(no_host_compiler,
                      "#include <vector>\n#include <time.h>\n#include <gains.h>\nstd::vector<int> unused;\n" + program);
  CHECK(host_code == 0);
  check_says(host_output, {": <gains.h>\n"});
  const auto [missing_code, missing_output] = draft_with_nvcc(
      no_host_compiler, "#include <utility>\n__global__ void k(std::pair<int, int>* y) { y->first = 1; }\n");
  CHECK(missing_code == 3);
  check_says(missing_output, {"nvcc cannot use the host's C++ compiler"});
}

}  // namespace
}  // namespace twinbench::port::fixture
