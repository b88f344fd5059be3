// Everything that the workbench does before a kernel runs: pair files, compiling, reflection and drafts.
#include <cmath>
#include <numeric>

#include "harness/files/files.hpp"
#include "harness/machine/backends.hpp"
#include "harness/port/draft.hpp"
#include "harness/port/port.hpp"
#include "harness/port/sweep.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

Number value_of(const std::string& text) { return Expression(text, "here").evaluate({Numbers{{"n", 1000}}}); }

TEST_CASE("port: expressions follow the usual precedence, and keep 64-bit integers exact") {
  CHECK(value_of("ceil(n / 256)") == 4);
  CHECK(value_of("2 + 3 * 2^3^2 // 100") == 17);
  CHECK(value_of("-2**2") == -4);
  CHECK(value_of("-1 % 768") == 767);
  CHECK(value_of("if(n >= 1000 && n != 7, sum(k, 4, k * k), 1 / 0)") == 14);
  CHECK(std::isnan(value_of("max(nan, 1) + min(1, 2)")));
  CHECK(Expression("2^64 - 1", "").encode(Type::u64, {}) == ~uint64_t{0});
  CHECK(interpolate("f<{n / 8}, {2}>", {Numbers{{"n", 64}}}, "") == "f<8, 2>");

  check_says(refusal([] { value_of("ceil(m / 2)"); }), {"here", "unknown name 'm'", "'n'"});
  check_says(refusal([] { value_of("ciel(n)"); }), {"did you mean 'ceil'"});
  check_says(refusal([] { value_of("(n + "); }), {"at the end"});
  check_says(refusal([] { value_of(std::string(500, '(')); }), {"nested"});
  check_says(refusal([] { (void)Expression("7 / 2", "").count({}); }), {"3.5", "ceil()"});
  check_says(refusal([] { (void)Expression("2^32", "").encode(Type::u32, {}); }), {"4294967296 does not fit u32"});
  check_says(refusal([] { (void)Expression("-1e40", "").encode(Type::f32, {}); }), {"-1e+40 does not fit f32"});
  CHECK(Expression("-inf", "").encode(Type::f16, {}) == 0xfc00);
  const Array three = Array::of<float>({1, 2, 3});
  check_says(refusal([&] {
               (void)Expression("x[i + 1]", "").tabulate(Type::f32, {3}, {}, {{"x", &three}});
             }),
             {"no index 3"});
}

TEST_CASE("port: every f16 survives the host, and a formula's value may overflow") {
  std::vector<uint16_t> all(65536);
  std::iota(all.begin(), all.end(), 0);
  std::vector<uint16_t> back(all.size());
  pack(Type::f16, unpack(Type::f16, {all.size()}, std::as_bytes(std::span(all))),
       std::as_writable_bytes(std::span(back)));
  CHECK(back == all);
  const Array halves = Expression("if(i == 0, 2051, -65520)", "").tabulate(Type::f16, {2}, {}, {});
  CHECK(halves.as<float>()[0] == 2052);
  CHECK(halves.as<float>()[1] == -INFINITY);
  check_says(refusal([] { (void)Expression("256", "").tabulate(Type::u8, {1}, {}, {}); }), {"% 2^8"});
}

TEST_CASE("port: a random float never rounds up to the end of its range") {
  Saxpy pair;
  const Loaded loaded(pair.change("toml", "f32", "f16") / "saxpy.toml", {{"n", 50000}});
  const Array values = random_array({}, 0, loaded.sized, 1);
  CHECK(std::ranges::max(values.as<float>()) < 1);
  CHECK(std::ranges::max(values.as<float>()) > 0.999F);
}

TEST_CASE("port: a mistake in a pair file is named with its line") {
  const auto after = [](const std::string& from, const std::string& to) {
    return Saxpy().change("toml", from, to).refused();
  };
  check_says(after("shape", "shpae"), {"saxpy.toml:8: unknown key 'shpae'; did you mean 'shape'?"});
  check_says(after("ulp", "ulps"), {"saxpy.toml:15:", "did you mean 'ulp'?"});
  check_says(after("kernel =", "kernal ="), {"saxpy.toml:19:", "did you mean 'kernel'?"});
  check_says(after("[sizes]", "schema = 2\nfuture = 1\n[sizes]"), {"schema 2", "newer twinbench"});
  check_says(after("n = 1000003", "größe = 3"), {"saxpy.toml:4: not valid TOML", "accent"});
  check_says(after("n = 1000003", "n = = 3"), {"saxpy.toml:4: not valid TOML"});
  check_says(after("n = 1000003", "n = \"m\"\nm = \"n\""), {"circle"});
  check_says(after("n = 1000003", "n = 4294967297"), {"4294967297 does not fit u32"});
  check_says(after("\"f32\"", "\"float32\""), {"saxpy.toml:7:", "did you mean 'f32'?"});
  check_says(after("{ u32 = \"n\" }", "\"n\""), {"n is a size"});
  check_says(after("\"x\", \"y\"", "\"x\", \"yy\""), {"unknown buffer 'yy'"});
  check_says(after("[[steps]]", "[steps]"), {"double brackets"});
  check_says(after("fill = \"random\"", "file = \"absent.npy\""), {"absent.npy"});
  check_says(after("expect = { formula = \"2 * x + y\" }", "against = \"scna\""), {"did you mean 'scan'?"});
  check_says(after("\"f32\"", "\"float\""), {"did you mean 'f32'?"});
  check_says(after("glsl =", "vulkan ="), {"did you mean 'glsl'?"});
  check_says(after("[\"n\"]", "[n]"), {"saxpy.toml:8: not valid TOML", "in plain quotes"});
  check_says(after(", kernel", ",\n kernel"), {"saxpy.toml:19: not valid TOML", "on one line"});
  check_says(after("1000003", "\"1 ? 20 : 3\""), {"saxpy.toml:4:", "write if("});
}

TEST_CASE("port: sizes come from files, which must fit their buffers") {
  Saxpy pair;
  write_array(pair / "x.npy", Array::of<double>({1, 2, 3}));
  pair.change("toml", "fill = \"random\"", "file = \"x.npy\"");
  check_says(pair.refused(), {"x.npy has shape [3], but x has shape [1000003]"});
  pair.change("toml", "n = 1000003", "");
  const Loaded loaded(pair / "saxpy.toml");
  CHECK(loaded.sized.label() == "n=3");
  CHECK(sweepable_sizes(loaded.sized).empty());

  write_array(pair / "big.npy", Array::of<int64_t>({1, 256}));
  check_says(refusal([&] { ArrayFiles().get({DataSource::file, "", {}, pair / "big.npy"}, Type::u8); }), {"256", "u8"});
}

TEST_CASE("port: a file takes the reading options of run") {
  Saxpy pair;
  pair.write("t.csv", "measured in May\nleft;right\n1,5;10\n2,5;20\n4,0;30\n");
  const std::string table =
      R"({ path = "t.csv", skip = 1, header = true, skip-footer = 1, decimal = "comma", column = )";
  pair.change("toml", "n = 1000003", "").change("toml", "fill = \"random\"", "file = " + table + "\"left\" }");
  pair.change("toml", "{ formula = \"2 * x + y\" }", table + "[2] }");
  Loaded loaded(pair / "saxpy.toml");
  const Contents contents = make_contents(loaded.sized, loaded.files, 1);
  const Answers answers(loaded.sized, contents, loaded.files);
  CHECK(std::ranges::equal(contents[0].value().as<float>(), std::array{1.5F, 2.5F}));
  CHECK(std::ranges::equal(answers.expected(1)->values.as<float>(), std::array{10.0F, 20.0F}));

  check_says(pair.change("toml", "\"comma\"", "\"colon\"").refused(), {"saxpy.toml:9:", "colon"});
  check_says(pair.change("toml", "decimal", "decimals").refused(), {"did you mean 'decimal'?"});
}

TEST_CASE("port: each disagreement with a shader is named before anything runs") {
  const auto after = [](const std::string& from, const std::string& to) {
    return Saxpy().change("comp", from, to).refused();
  };
  check_says(after("a * x[i]", "b * x[i]"), {"saxpy.comp:13: error", "undeclared"});
  check_says(after("binding = 1", "binding = 3"), {"y takes binding 1", "uses y at binding 3"});
  check_says(Saxpy().change("comp", "float a;", "float a; float b;").change("comp", "a * x", "a * b * x").refused(),
             {"args has 2 values", "which has 3"});
  check_says(after("uint n;\n  float a;", "float a; uint n;"), {"'a'", "is f32 (4 bytes), but args gives it u32"});
  check_says(after("float a;", "layout(offset = 8) float a;"), {"at offset 8", "at offset 4"});
  check_says(after("256", "64"), {"block is 256x1x1", "is 64x1x1"});
  check_says(after("float y[]", "double y[]"), {"y is f32", "has f64"});
  check_says(after("binding = 1", "std140, binding = 1"), {"stride of 4 bytes", "stride of 16"});
  check_says(after("void main() {", "shared float big[gl_WorkGroupSize.x * 1024]; void main() { big[n] = a;"),
             {"1048576 bytes of shared memory"});
}

TEST_CASE("port: a missing device feature is named") {
  Saxpy pair;
  pair.change("comp", "a * x[i]", "float(double(a) * x[i])");
  const Loaded loaded(pair / "saxpy.toml");
  Capabilities plain = test::vulkan_device().capabilities();
  plain.features.clear();
  KernelCache kernels(Math::standard, "");
  check_says(refusal([&] {
               make_programs(loaded.sized, kernels, {false, true}, {nullptr, &plain});
             }),
             {"step 1 (saxpy)", "needs shaderFloat64"});
}

TEST_CASE("port: each disagreement with a CUDA kernel is named before anything runs" *
          doctest::skip(!built_with_cuda())) {
  const auto after = [](const std::string& from, const std::string& to) {
    return Saxpy().change("cu", from, to).refused();
  };
  check_says(after("y[n] =", "\n\nz[n] ="), {"saxpy.cu(3): error", "\"z\" is undefined"});
  check_says(after("void saxpy", "void saxpy2"), {"saxpy.toml:19: unknown kernel 'saxpy'; did you mean 'saxpy2'?"});
  check_says(after("float* y", "float* y, int extra"), {"args has 4 arguments", "takes 5"});
  check_says(after("unsigned n", "size_t n"), {"parameter 1 (n)", "u64 (8 bytes)", "u32 n (4 bytes)"});
  check_says(after("float a", "int a"), {"parameter 2 (a)", "i32"});
  check_says(after("float* y", "double* y"), {"y is f32", "has f64"});
  check_says(after("float a, const float* x", "const float* x, float a"), {"(x)", "is a pointer"});
  check_says(after("void", "void __launch_bounds__(128)"), {"at most 128 threads"});
  check_says(after("y[n] =", "extern __shared__ float s[]; y[n] = s[n] *"), {"dynamic shared memory"});
  check_says(after("__global__", "template <int N> __global__"), {"is a template", "int N"});
  check_says(Saxpy()
                 .change("cu", "a * x", "w[n] * x")
                 .change("cu", "__global__", "__constant__ float w[4];\n__global__")
                 .refused(),
             {"__constant__ w"});
}

TEST_CASE("port: a CUDA file compiles with its host code and headers in it" * doctest::skip(!built_with_cuda())) {
  Folder folder;
  folder.write("lib/util.h", R"(#pragma once
#include <stdexcept>
#define BOTH __host__ __device__
#define CHECK(call) do { if (call) throw std::runtime_error("}"); } while (0)
BOTH inline float square(float x) { return x * x; }
struct Range {
  int begin, end;
  void print() const { std::cout << begin; }
  BOTH int size() const { return end - begin; }
};
class Timer {
 public:
  Timer() : name_("{") { cudaEventCreate(&start_); }
 private:
  cudaEvent_t start_;
  std::string name_;
};
)");
  const std::string source = R"(#include <cuda_fp16.h>
#include <bits/stdc++.h>
#include <torch/extension.h>
#include "util.h"
using namespace std;
static std::vector<float> host_data;
namespace outer { namespace {
template <class T, int N>
__global__ void __launch_bounds__(64) fill(T* __restrict__ out, const __half* in, Range range, bool flag = true) {
  out[range.size()] = std::sqrt(square(in[N])) + FLT_MAX * M_PI * SCALE + uint8_t(flag) + INFINITY;
}
} }
void launch(torch::Tensor t) { outer::fill<float, 2><<<1, 1>>>(t.data_ptr<float>(), nullptr, {}); CHECK(1); }
PYBIND11_MODULE(name, m) { m.def("launch", &launch); }
)";
  KernelSource spec{
      "here", folder.write("fill.cu", source), "outer::fill<double, 3>", {{"SCALE", "2"}}, {folder / "lib"}};
  const compile::CudaKernel kernel = compile_cuda_kernel(spec, Math::standard, fallback_architecture);
  REQUIRE(kernel.parameters.size() == 4);
  CHECK(kernel.parameters[0].name == "out");
  CHECK(kernel.parameters[0].element.type == Type::f64);
  CHECK(kernel.parameters[1].element.type == Type::f16);
  CHECK(kernel.parameters[1].read_only);
  CHECK(kernel.parameters[2].element.bytes == 8);
  CHECK(kernel.parameters[3].name == "flag");
  CHECK(kernel.most_threads == 64);

  folder.write("lib/util.h", replaced(read_source(folder / "lib/util.h"), "x * x", "x * y"));
  check_says(refusal([&] { compile_cuda_kernel(spec, Math::standard, fallback_architecture); }), {"util.h(5): error"});
}

TEST_CASE("port: --math reaches the SPIR-V") {
  const KernelSource spec{"here", example("saxpy/saxpy.comp")};
  const compile::Shader plain = compile::reflect(load_spirv(spec), "", spec.file);
  Folder folder;
  const auto reloaded = [&](const compile::Shader& shader, Math math) {
    const auto code = compile::code_of(specialise(shader, {}, math, spec.file).spirv).binary;
    const std::string bytes(reinterpret_cast<const char*>(code.data()), code.size());
    return compile::reflect(compile::load_spirv({"here", folder.write("module.spv", bytes)}), "",
                            "module.spv");  // which validates it
  };
  const compile::Shader strict = reloaded(plain, Math::strict);
  static constexpr uint32_t no_contraction = 42;
  const auto decorations = [](const compile::Shader& shader) {
    return std::ranges::count(shader.spirv, no_contraction);
  };
  CHECK(decorations(strict) >= decorations(plain) + 2);
  CHECK(reloaded(strict, Math::strict).spirv.size() <= strict.spirv.size() + 9);
  CHECK(reloaded(plain, Math::fast).spirv.size() < plain.spirv.size());

  std::string damaged = read_whole_file(folder / "module.spv");
  damaged.resize(damaged.size() - 16);
  check_says(refusal([&] { compile::load_spirv({"here", folder.write("module.spv", damaged)}); }), {"not valid"});
}

TEST_CASE("port: --math reaches NVRTC" * doctest::skip(!built_with_cuda())) {
  const KernelSource spec{"here", example("saxpy/saxpy.cu")};
  const auto ptx = [&](Math math) { return compile_cuda_kernel(spec, math, fallback_architecture).ptx; };
  check_says(ptx(Math::standard), {"fma.rn.f32"});
  check_says(ptx(Math::fast), {"fma.rn.ftz.f32"});
  CHECK(ptx(Math::strict).find("fma.") == std::string::npos);
}

TEST_CASE("port: a draft fits the kernels that it was made from") {
  const std::vector<std::array<std::string, 3>> sources{
      {"saxpy/saxpy.cu", "saxpy/saxpy.comp", ""},
      {"scan/scan.cu", "scan/scan_tiles.comp", "scan_tiles"},
      {"blur/blur.cu", "blur/blur.comp", ""},
      {"nbody/nbody.cu", "nbody/kick.comp", "nbody::kick"},
      {"broken/trusted.cu", "broken/push_offset.comp", "move_points"},
  };
  for (const auto& source : sources) {
    Folder folder;
    Names files{example(source[1])};
    if (built_with_cuda()) files.push_back(example(source[0]));
    const std::string text = draft_pair(files, {.kernel = source[2], .defines = {{"THREADS", "64"}}}, folder / "");
    INFO(text);
    Loaded loaded(folder.write("pair.toml", text));
    CHECK(loaded.programs(false).sides[1].has_value());
    if (source[0].starts_with("saxpy")) {
      const std::string factor = built_with_cuda() ? "2.0" : "1.0";  // Only the host code tells it.
      check_says(text, {R"({ u32 = "n" }, { f32 = )" + factor, "ceil(n / 256)"});
    }
    if (source[0].starts_with("blur")) check_says(text, {R"(shape = ["height", "width"])", "binding = 4"});
  }
}

TEST_CASE("port: a sweep shrinks a failure to the smallest sizes") {
  const auto smallest = [](const std::function<bool(uint64_t, uint64_t)>& fails) {
    return sweep({{"m", 5000}, {"n", 300}}, {16}, [&](const Numbers& sizes) {
      CHECK((sizes.at("m") <= 5000 && sizes.at("n") <= 300));
      return fails(uint64_t(sizes.at("m")), uint64_t(sizes.at("n")));
    });
  };
  CHECK_FALSE(smallest([](uint64_t, uint64_t) { return false; }).has_value());
  CHECK(smallest([](uint64_t m, uint64_t) { return m > 777; }) == Numbers{{"m", 778}, {"n", 1}});
  CHECK(smallest([](uint64_t m, uint64_t n) { return m > 16 && n % 7 == 3; }) == Numbers{{"m", 17}, {"n", 3}});
}

TEST_CASE("port: --size takes values, lists and ranges by name") {
  const auto choices = [](const Names& given) { return parse_size_choices(given); };
  CHECK(choices({"n=2^20"}) == std::vector<Numbers>{{{"n", 1 << 20}}});
  CHECK(choices({"n=2^2..2^4", "7", "m=1", "k=2", "3"}).size() == 8);
  check_says(refusal([&] { choices({"1000"}); }), {"n=2^20"});
  check_says(refusal([&] { Loaded(example("saxpy/saxpy.toml"), {{"m", 1}}); }), {"unknown size 'm'"});
}

}  // namespace
}  // namespace twinbench::port::fixture
