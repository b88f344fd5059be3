// `twinbench translate` as a user runs it: real programs, the examples, pair files and refusals.
#include <fmt/core.h>

#include "tests/translate/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

const std::string real_programs = TWINBENCH_SOURCE_DIR "/tests/port/real/";

Names files_in(const std::string& folder, const std::string& ending) {
  Names paths;
  for (const auto& file : fs::recursive_directory_iterator(folder)) {
    if (file.path().string().ends_with(ending)) paths.push_back(file.path().string());
  }
  return paths;
}

std::string shader_of(const std::string& source, const std::string& flags = "") {
  Folder folder;
  const Finished finished = run_command("translate " + in_quotes(folder.write("k.cu", source)) + " " + flags);
  CHECK_MESSAGE(finished.code == 0, finished.output);
  return finished.output;
}

void check_refused(const std::string& words, const Names& parts, int code = 2) {
  const Finished finished = run_command("translate " + words);
  CHECK_MESSAGE(finished.code == code, words, "\n", finished.output);
  check_says(finished.output, parts);
}

const char* const scaling_kernel = R"(#define GAIN 3  // of the amplifier
constexpr int rounds = 2;

// Scales a tile.
template <int TILE, int MODE>
__global__ void scale(const float* __restrict__ in, float* out, int n) {
  __shared__ float tile[TILE + 1];

  // Stage it.
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i < n ? in[i] : 0;  /* zero beyond the end */
  if constexpr (MODE == 1) tile[threadIdx.x] *= GAIN * rounds;
  if (i < n) out[i] = tile[threadIdx.x];
}
)";

TEST_SUITE("translate") {
  // TWINBENCH_WRITE_SHADERS=1 rewrites the reference shaders, so that a change shows as a diff.
  TEST_CASE("translate: each real program gives its reference shader, which is correct" *
            unless_translator_is_built()) {
    const Names pairs = files_in(real_programs, ".toml");
    REQUIRE(pairs.size() >= 20);
    check_each(pairs, "correct", [](const std::string& pair) {
      Folder folder;
      const std::string output = translated_verdict(pair, folder);
      const std::string reference = fs::path(pair).replace_extension(".comp").string();
      const Names shaders = fs::exists(folder / "twin") ? files_in(folder / "twin", ".comp") : Names{};
      const std::string shader = shaders.size() == 1 ? read_whole_file(shaders[0]) : "";
      if (std::getenv("TWINBENCH_WRITE_SHADERS") != nullptr) write_whole_file(reference, shader);
      return shader == read_source(reference) ? output : reference + " differs from:\n" + shader;
    });
  }

  TEST_CASE("translate: every example is correct" * unless_translator_is_built()) {
    Names pairs = files_in(example(""), ".toml");
    std::erase_if(pairs, [](const std::string& path) { return path.find("/broken/") != std::string::npos; });
    // The shaders of these are broken, and their kernels are right.
    for (const char* name :
         {"negative_modulo", "nan_max", "pow", "optimiser", "vec3_stride", "subgroup_width", "race", "tile_edges"}) {
      pairs.push_back(example("broken/") + name + ".toml");
    }
    const Names exercises = files_in(example("../course"), "pair.toml");
    pairs.insert(pairs.end(), exercises.begin(), exercises.end());
    check_each(pairs, "correct", [](const std::string& pair) {
      Folder folder;
      if (!pair.ends_with("/pair.toml")) return translated_verdict(pair, folder);
      const fs::path exercise = fs::path(pair).parent_path();
      folder.write("kernel.cu", read_source(exercise.parent_path() / "solutions" / exercise.filename() / "kernel.cu"));
      return translated_verdict(folder.write("pair.toml", read_source(pair)), folder);
    });
  }

  TEST_CASE("translate: names, comments and constants stay, and only what is used is added" *
            unless_translator_is_built()) {
    const std::string shader = shader_of(scaling_kernel, "--kernel 'scale<64, 1>' --block 64");
    check_says(shader,
               {"const int GAIN = 3;  // of the amplifier", "const int rounds = 2;",
                "layout(constant_id = 3) const int TILE = 64;", "shared float tile[TILE + 1];",
                "// Scales a tile.\nvoid main() {\n  // Stage it.\n", "/* zero beyond the end */", "*= GAIN * rounds;",
                "restrict readonly buffer", "local_size_x = 64, local_size_x_id = 0", "gl_GlobalInvocationID.x"});
    CHECK(std::ranges::count(shader, '\n') <= 30);
    CHECK(shader.find("MODE") == std::string::npos);
  }

  TEST_CASE("translate: a shader keeps infinities and NaNs at the width of its data" * unless_translator_is_built()) {
    // Without that, NVIDIA's driver makes anything of a product with an infinite constant.
    const auto scaling = [](const std::string& type, const char* factor) {
      return shader_of("__global__ void k(" + type + "* a) { a[threadIdx.x] *= a[256 + threadIdx.x] * " + factor +
                       "; }");
    };
    check_says(scaling("float", "0.1"), {"4461, 32);"});
    check_says(scaling("double", "float(threadIdx.x)"), {"4461, 64);"});
    check_says(scaling("int", "0.1"), {"4461, 64);"});
    CHECK(scaling("int", "3").find("4461") == std::string::npos);
  }

  TEST_CASE("translate: a file gives one shader however an editor saved it" * unless_translator_is_built()) {
    const std::string clean = shader_of(scaling_kernel, "--kernel 'scale<8, 0>'");
    std::string windows = "\xff\xfe";
    for (const char c : std::string_view(scaling_kernel))
      windows += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{c, '\0'};
    CHECK(shader_of(windows, "--kernel 'scale<8, 0>'") == clean);
  }

  TEST_CASE("translate: a pair's sizes still reach its shader, or are fixed" * unless_translator_is_built()) {
    Folder folder;
    folder.write("k.cu", scaling_kernel);
    const std::string pair = folder.write("pair.toml", R"toml([sizes]
n = 1000
tile = 32
mode = 1
[buffers]
x = { type = "f32", shape = ["n"], fill = "random" }
y = { type = "f32", shape = ["n"], expect = { formula = "6 * x" }, check = { ulp = 1 } }
[[steps]]
cuda = { file = "k.cu", kernel = "scale<{tile}, {mode}>" }
block = ["tile"]
grid = ["ceil(n / tile)"]
args = ["x", "y", { i32 = "n" }]
)toml");
    check_passes_at_every_width(translated_verdict(pair, folder, "--html " + in_quotes(folder / "twins.html")),
                                "correct");
    check_says(read_whole_file(folder / "twins.html"), {"k.cu", "scale.comp", "Stage it."});
    check_run(in_quotes(folder / "twin/pair.toml") + " --no-time --size tile=128", 0, {"verdict: correct"});
    check_run(in_quotes(folder / "twin/pair.toml") + " --no-time --size mode=0", 2, {"(mode) == 1"});
  }

  TEST_CASE("translate: one command goes from a .cu file to a checked shader" * unless_translator_is_built()) {
    Folder folder;
    check_passes_at_every_width(translated_verdict(example("saxpy/saxpy.cu"), folder), "agree");
    check_says(read_whole_file(folder / "twin/draft.toml"), {"# guess"});
    check_says(read_whole_file(folder / "twin/pair.toml"), {"saxpy.comp"});
  }

  TEST_CASE("translate: a pair sets a variable under any name that port takes" * unless_translator_is_built()) {
    Folder folder;
    folder.write("k.cu", R"(namespace outer::inner { __constant__ int taps[2]; }
namespace { __device__ int bias = 1; }
namespace other { __device__ int bias = 700000; }
template <class T> __constant__ T mask[2];
template <int N> __device__ int calls;
template <class T> struct Box { T held; };
template <class T> __constant__ int extra;
__global__ void k(int* y) {
  y[0] = outer::inner::taps[1] + 10 * mask<int>[1] + 100 * int(mask<float>[0]) + 1000 * bias;
  y[0] += extra<Box<int>> + other::bias;
  ++calls<3>;
})");
    const std::string pair = folder.write("pair.toml", R"toml([buffers]
y = { type = "i32", shape = [1], expect = 758642 }
a = { type = "i32", shape = [2], fill = [1, 2] }
b = { type = "i32", shape = [2], fill = [3, 4] }
c = { type = "f32", shape = [2], fill = [6, 7] }
[[steps]]
cuda = { file = "k.cu" }
block = [1]
grid = [1]
args = ["y", { buffer = "a", variable = "inner::taps" }, { buffer = "b", variable = "mask<int>" },
        { buffer = "c", variable = "mask<float>" }, { i32 = 8, variable = "bias" },
        { i32 = 50000, variable = "extra<Box<int> >" }]
)toml");
    check_passes_at_every_width(translated_verdict(pair, folder), "correct");
  }

  TEST_CASE("translate: a buffer that is only read as another type passes its check" * unless_translator_is_built()) {
    Folder folder;
    const std::string kernel = folder.write("k.cu", R"(#include <cuda_fp16.h>
__global__ void k(const half* x, const int4* packed, float2* out) {
  const int i = threadIdx.x;
  const float2 four = reinterpret_cast<const float2*>(x)[i];
  out[i].x = __low2float(reinterpret_cast<const half2&>(four.y));
  out[i].y = reinterpret_cast<const unsigned short*>(packed)[i];
}
void launch(const half* x, const int4* packed, float2* out) {
  cudaMalloc(&x, 256);
  k<<<1, 32>>>(x, packed, out);
})");
    check_passes_at_every_width(translated_verdict(kernel, folder), "agree");
  }

  TEST_CASE("translate: a file takes the branches that it takes under nvcc" * unless_translator_is_built()) {
    const std::string shader = shader_of(R"(#include <cuda_fp16.h>
#include <cub/cub.cuh>
#include <cuda/std/limits>
__global__ void k(int* x) {
  assert(x != nullptr);
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  x[0] = cuda::std::numeric_limits<short>::max();
#else
  x[1] = 0;
#endif
})");
    check_says(shader, {"x[0] = 32767;"});
    CHECK(shader.find("x[1]") == std::string::npos);
  }

  TEST_CASE("translate: a local constant may be the length of an array that is passed on" *
            unless_translator_is_built()) {
    const std::string shader = shader_of(R"(__device__ void halve(float* row) {
  for (int i = 0; i < 4; ++i) row[i] /= 2;
}
template <int N>
__global__ void k(float* x) {
  constexpr int square = N * N;
  float cells[square] = {0};
  cells[threadIdx.x % square] = *x;
  halve(cells);
  *x = cells[1];
})",
                                         "--kernel 'k<2>'");
    check_says(shader, {"const int square = N * N;", "float row[square]"});
  }

  TEST_CASE("translate: hundreds of temporaries in one scope each get a name" * unless_translator_is_built()) {
    std::string body;
    for (int i = 0; i < 300; ++i) body += "  x[at++] = at;\n";
    check_says(shader_of("__global__ void k(int* x, int at) {\n" + body + "}\n"), {"int value_300 ="});
  }

  TEST_CASE("translate: every place without a translation is listed, with its line" * unless_translator_is_built()) {
    Folder folder;
    const Finished finished = run_command("translate " + in_quotes(translated_kernels + "refused.cu") +
                                          " --kernel parent --output " + in_quotes(folder / "k.comp"));
    CHECK(finished.code == 2);
    CHECK_FALSE(fs::exists(folder / "k.comp"));
    const Names lines = split(read_source(translated_kernels + "refused.cu"), '\n');
    size_t marked = 0;
    for (size_t i = 0; i < lines.size(); ++i) {
      const size_t mark = lines[i].find("// refused: ");
      if (mark == std::string::npos) continue;
      const size_t at = finished.output.find(fmt::format("refused.cu:{}: ", i + 1));
      REQUIRE_MESSAGE(at != std::string::npos, lines[i], "\n", finished.output);
      check_says(finished.output.substr(at, finished.output.find('\n', at) - at), {lines[i].substr(mark + 12)});
      ++marked;
    }
    CHECK(marked == 7);
  }

  TEST_CASE("translate: an object that is made with a pointer into itself is refused" * unless_translator_is_built()) {
    Folder folder;
    check_refused(in_quotes(folder.write(
                      "k.cu", R"(struct Cursor { int first; int* at; __device__ Cursor() : first(1), at(&first) {} };
__global__ void k(int* x) { Cursor cursor; cursor.first = 2; *x = *cursor.at; })")),
                  {"the Cursor that is made here points into itself"});
  }

  TEST_CASE("translate: an error matters only if the kernel reaches it" * unless_translator_is_built()) {
    const std::string file =
        "#include <nosuch/library.h>\nnosuch::Handle handle;\nvoid host() { nosuch::start(); }\n__global__ void k(int* "
        "x) {\n  x[0] = 1;\n}\n";
    check_says(shader_of(file), {"x[0] = 1;"});
    Folder folder;
    check_refused(in_quotes(folder.write("a.cu", replaced(file, "= 1", "= missing"))), {"a.cu:5: ", "missing"});
    check_refused(in_quotes(folder.write("b.cu", replaced(file, "x[0] = 1;", "x[0] = 1; handle.count += 1;"))),
                  {"b.cu:5: "});
    check_refused(in_quotes(folder.write("c.cu", "#include \"absent.h\"\n" + file)), {"c.cu:1: ", "absent.h"});
    check_refused(in_quotes(folder.write("d.cu", scaling_kernel)), {"scale is a template"});
    check_refused(in_quotes(folder / "d.cu") + " --kernel 'scale<float>'", {"does not take the template arguments"});
    check_refused(
        in_quotes(folder.write("e.cu", std::string("namespace tiles {\n") + scaling_kernel + "}")) + " --kernel scale",
        {"scale is a template"});
    check_refused(in_quotes(folder / "d.cu") + " --kernel other", {"no kernel other", "scale"});
    check_refused(in_quotes(folder / "d.cu") + " --block 64,64", {"at most 1024"});
  }

  TEST_CASE("translate: it replaces no file" * unless_translator_is_built()) {
    Saxpy folder;
    const std::string before = read_whole_file(folder / "saxpy.comp");
    check_refused(in_quotes(folder / "saxpy.cu") + " --output " + in_quotes(folder / "saxpy.comp"),
                  {"will not replace"});
    check_refused(in_quotes(folder / "saxpy.toml") + " --output " + in_quotes(folder / "."), {"will not replace"});
    check_refused(in_quotes(folder / "saxpy.cu") + " --output " + in_quotes(folder / "saxpy.cu"), {"saxpy.cu"});
    CHECK(read_whole_file(folder / "saxpy.comp") == before);
    CHECK_FALSE(fs::exists(folder / "pair.toml"));
  }
}

TEST_CASE("translate: without the translator, it says what to install") {
  Saxpy folder;
  fs::copy_file(fs::read_symlink("/proc/self/exe").parent_path() / "twinbench", folder / "twinbench");
  const int status = std::system((in_quotes(folder / "twinbench") + " translate " + in_quotes(folder / "saxpy.cu") +
                                  " 2>" + in_quotes(folder / "log"))
                                     .c_str());
  CHECK(WEXITSTATUS(status) == 3);
  check_says(read_whole_file(folder / "log"), {"libclang-19-dev", "scripts/run translate"});
}

}  // namespace
}  // namespace twinbench::port::fixture
