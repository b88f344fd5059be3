// Random kernels and their translations agree on the simulator. TWINBENCH_RANDOM_KERNELS=N tries N of them.
#include <fmt/core.h>

#include <random>

#include "tests/translate/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

/// Writes kernels with no race and no undefined behaviour, whose threads part in every way that CUDA allows.
class KernelWriter {
 public:
  explicit KernelWriter(uint64_t seed) : random_(seed) {}

  std::string kernel() {
    std::string text = "__shared__ unsigned tile[128];\n";
    for (const char* name : {"helper0", "helper1"}) {
      in_helper_ = true;
      text += fmt::format(
          "__device__ unsigned {}(unsigned& v0, unsigned v1, const unsigned* p) {{\nunsigned v2 = v1 * 3, v3 = "
          "p[0];\n{}return v2 ^ v3;\n}}\n",
          name, block(2, {Level::warp}));
      ++helpers_;
    }
    in_helper_ = false;
    return text + fmt::format(R"(__global__ void random_kernel(const float* x, const int* k, int* out, int n) {{
const int i = blockIdx.x * blockDim.x + threadIdx.x;
const unsigned* p = reinterpret_cast<const unsigned*>(k) + i % 290;
unsigned v0 = p[0], v1 = p[1], v2 = i, v3 = 7;
for (int part = 0; part < 4 && i < n; ++part) out[4 * i + part] = 0;
tile[threadIdx.x] = v0;
__syncthreads();
{}if (i < n) reinterpret_cast<uint4*>(out)[i] = make_uint4(v0, v1, v2, v3);
}}
)",
                              block(3, {Level::workgroup}) + block(3, {Level::workgroup}));
  }

 private:
  /// Which threads are certain to be together.
  enum class Level { thread, warp, workgroup };
  struct Where {
    Level level = Level::thread;
    std::optional<Level> loop;  ///< Of the innermost loop, whose later turns need as many threads.
  };

  unsigned below(unsigned count) { return unsigned(random_() % count); }
  std::string variable() { return "v" + std::to_string(below(4)); }

  std::string value(int depth) {
    if (depth == 0)
      return std::array{variable(), variable(), std::to_string(below(40)) + "u", std::string("threadIdx.x"),
                        fmt::format("p[{}]", below(8))}[below(5)];
    static constexpr std::array forms{
        "({0} + {1})",
        "({0} * {1})",
        "({0} - {1})",
        "({0} ^ {1} >> 3)",
        "unsigned(int({0}) % (int({1} % 9) * 2 - 21))",
        "unsigned(int({0}) / int({1} % 5 + 2))",
        "unsigned(int({0}) >> {1} % 32)",
        "({0} << {1} % 32)",
        "({0} < {1} ? {1} : 3u)",
        "unsigned(int({0}) < int({1}))",
        "unsigned(short({0}) * (unsigned char)({1}))",
        "unsigned(min(int({0}), int({1})))",
        "unsigned((long long)int({0}) * int({1}) >> 17)",
        "unsigned(__float2int_rz(float(int({0})) * float({1} % 5)))",
        "unsigned(roundf(float({0} % 99) / 2) + fmaxf(__uint_as_float({1} | 0x7fc00000), 2))",
        "(unsigned({0} % 1000 * 0.1) + {1})"};
    const std::string first = value(depth - 1);
    return fmt::format(fmt::runtime(forms.at(below(forms.size()))), first, value(int(below(unsigned(depth)))));
  }

  /// A number that the threads at that level agree on.
  std::string agreed(Level level) {
    if (level == Level::thread) return value(1);
    const std::string factor = std::to_string(1 + below(5));
    if (level == Level::workgroup) return "(blockIdx.x * " + factor + " + " + std::to_string(below(3)) + ")";
    return below(3) == 0 ? "__shfl_sync(~0u, " + variable() + ", " + factor + ")"
                         : "(threadIdx.x / 32 * " + factor + " + blockIdx.x)";
  }

  std::string condition(Level level) { return fmt::format("{} % {} != 0", agreed(level), 2 + below(2)); }
  Level up_to(Level level) { return Level(below(unsigned(level) + 1)); }

  std::string meeting(Level level) {
    if (level == Level::workgroup && below(2) == 0) {
      const std::string stored = value(1);
      return fmt::format(
          "__syncthreads();\ntile[threadIdx.x] = {};\n__syncthreads();\n{} += tile[(threadIdx.x + {}) % 128];\n",
          stored, variable(), below(99));
    }
    static constexpr std::array forms{"__shfl_down_sync(~0u, {0}, {1})", "__shfl_up_sync(~0u, {0}, {1}, 16)",
                                      "__shfl_xor_sync(~0u, {0}, {1})", "__ballot_sync(~0u, {0} % 2)",
                                      "(threadIdx.x / 32 == {1} % 4 ? __any_sync(~0u, {0} % 31 == 0) : 5)"};
    if (helpers_ != 0 && below(3) == 0)
      return fmt::format("v1 += helper{}(v0, {}, p + 1);\n", below(helpers_), value(0));
    const std::string operand = value(1);
    const std::string result = fmt::format(fmt::runtime(forms.at(below(forms.size()))), operand, below(32));
    return variable() + " += " + result + ";\n";
  }

  std::string jump(const Where& where) {
    if (where.loop && below(3) != 0) {
      // Threads that leave early would be missed by the meetings that the loop may have.
      const Level level = std::max(up_to(where.level), *where.loop);
      return level > where.level || where.level < *where.loop
                 ? ""
                 : fmt::format("if ({}) {};\n", condition(level), below(2) == 0 ? "break" : "continue");
    }
    if (where.level == Level::thread) return "";
    const std::string leaves = agreed(Level::warp) + " % 4 == 3";
    if (in_helper_) return "if (" + leaves + ") return " + value(1) + ";\n";
    return "if (" + leaves + ") {\nif (i < n) out[4 * i] = " + value(1) + ";\nreturn;\n}\n";
  }

  std::string statement(int depth, const Where& where) {
    const unsigned kind = below(depth == 0 ? 5 : 9);
    const Level inner = up_to(where.level);
    if (kind < 2 || (kind < 4 && where.level == Level::thread)) {
      const std::string result = value(2);
      return variable() + std::array{" = ", " += ", " ^= "}[below(3)] + result + ";\n";
    }
    if (kind < 4) return meeting(where.level);
    if (kind == 4) return jump(where);
    if (kind < 7) {
      const std::string test = condition(inner);
      const std::string body = block(depth - 1, {inner, where.loop});
      return "if (" + test + ") {\n" + body +
             (kind == 5 ? "}\n" : "} else {\n" + block(depth - 1, {inner, where.loop}) + "}\n");
    }
    const std::string turns = agreed(inner);
    const std::string body = block(depth - 1, {inner, inner});
    if (kind == 7)
      return fmt::format("for (unsigned j{0} = 0, end = {1} % 4; j{0} < end; ++j{0}) {{\nv3 += j{0};\n{2}}}\n", depth,
                         turns, body);
    return fmt::format("{{\nunsigned left = {} % 3;\ndo {{\n{}}} while (left-- != 0);\n}}\n", turns, body);
  }

  std::string block(int depth, const Where& where) {
    std::string text;
    for (unsigned count = 2 + below(3); count != 0; --count) text += statement(depth, where);
    return text;
  }

  std::mt19937_64 random_;
  unsigned helpers_ = 0;
  bool in_helper_ = false;
};

TEST_CASE("translate: random kernels agree with their translations" * doctest::test_suite("translate") *
          unless_translator_is_built()) {
  check_each(random_seeds(16), "agree", [](const std::string& seed) {
    Folder folder;
    const std::string kernel = KernelWriter(std::stoul(seed)).kernel();
    folder.write("k.cu", kernel);
    return translated_verdict(folder.write("pair.toml", pair_of_four_results("k.cu", "random_kernel")), folder,
                              "--device sim") +
           kernel;
  });
}

}  // namespace
}  // namespace twinbench::port::fixture
