// The causes that are named for wrong outputs, against an answer and against another kernel.
#ifdef TWINBENCH_HAS_CUDA
#include "simulator/history.hpp"

#include <doctest/doctest.h>

#include "tests/support/simulated_cuda.hpp"

namespace twinbench::test {
namespace {

using NamedCause = sim::Explanation::Cause;

// A kernel that reads x and writes y, in one workgroup.
template <class T>
struct TracedKernel {
  TracedKernel(const std::string& body, std::vector<T> input, uint32_t output_count, uint32_t thread_count)
      : program(kernel_of(std::is_same_v<T, float>    ? "float* x, float* y"
                          : std::is_same_v<T, double> ? "double* x, double* y"
                                                      : "int* x, int* y",
                          body)),
        x(std::move(input)),
        outputs(output_count),
        threads(thread_count) {}

  std::vector<T> run(sim::History* history = nullptr) const {
    SmallLaunch launch(threads);
    launch.launch.history = history;
    launch.input("x", x).input("y", std::vector<T>(outputs)).run(program);
    return launch.template values<T>(1);
  }

  [[nodiscard]] std::shared_ptr<const sim::History> trace(const std::vector<T>& expected,
                                                          std::vector<long double>& wanted) const {
    sim::TracedOutput output{"y",
                             std::is_same_v<T, float>    ? sim::Scalar::f32
                             : std::is_same_v<T, double> ? sim::Scalar::f64
                                                         : sim::Scalar::s32,
                             outputs};
    const std::vector<T> values = run();
    for (uint32_t i = 0; i < outputs && output.elements.size() < 6; ++i) {
      if (values[i] == expected[i]) continue;
      output.elements.push_back(i);
      wanted.push_back(expected[i]);
    }
    REQUIRE(!output.elements.empty());
    return sim::record_history(output, [&](sim::History& history) { run(&history); });
  }

  sim::Program program;
  std::vector<T> x;
  uint32_t outputs;
  uint32_t threads;
};

struct ExpectedCause {
  NamedCause cause;
  const char* part;
};

// Explains the wrong kernel against the right one's values alone, and then against its history.
template <class T>
void check_explanations(const std::vector<T>& x, uint32_t outputs, const char* right_body, const char* wrong_body,
                        ExpectedCause alone, ExpectedCause together) {
  const auto threads = static_cast<uint32_t>(std::min<size_t>(x.size(), 100));
  const TracedKernel<T> right(right_body, x, outputs, threads);
  const TracedKernel<T> wrong(wrong_body, x, outputs, threads);
  std::vector<long double> wanted;
  const auto history = wrong.trace(right.run(), wanted);
  const sim::Explanation by_answer = sim::explain_against(*history, wanted);
  const sim::Explanation by_sides =
      sim::explain_difference(*right.trace(wrong.run(), wanted), "the original", *history, "the port");
  INFO(std::string(wrong_body), "\n", by_answer.text, "\n", by_sides.text);
  CHECK(by_answer.cause == alone.cause);
  CHECK(by_answer.text.find(alone.part) != std::string::npos);
  CHECK(by_sides.cause == together.cause);
  CHECK(by_sides.text.find(together.part) != std::string::npos);
}

template <class T>
std::vector<T> stepped(size_t count, double first, double step) {
  std::vector<T> values;
  for (size_t i = 0; i < count; ++i) values.push_back(static_cast<T>(first + step * static_cast<double>(i)));
  return values;
}

TEST_CASE("simulator: differences in float arithmetic get their names") {
  const char* const fused = "y[t] = fmaf(x[t], x[t], -9.0f);";
  const char* const unfused = "const float square = x[t] * x[t];\n y[t] = square - 9.0f;";
  check_explanations(stepped<float>(20, 2.9991, 1e-4), 20, fused, unfused,
                     {NamedCause::fusion, "At line 1 of the kernel, the product 2.9991 * 2.9991"},
                     {NamedCause::fusion, "line 1 of the original computes fma(2.9991, 2.9991, -9)"});
  check_explanations(stepped<float>(20, 2.9991, 1e-4), 20, unfused, fused, {NamedCause::fusion, "is fused"},
                     {NamedCause::fusion, "is fused"});
  check_explanations(stepped<double>(8, 1, 1), 8, "y[t] = x[t] * 0.3;", "y[t] = x[t] * 0.3f;",
                     {NamedCause::precision, "literal"}, {NamedCause::precision, "1 * 0.3 = 0.3"});
  check_explanations(stepped<double>(4, 0.7, 1), 4, "double s = 0; for (int k = 0; k < 500; ++k) s += x[t]; y[t] = s;",
                     "float s = 0;\n for (int k = 0; k < 500; ++k) s += x[t];\n y[t] = s;",
                     {NamedCause::precision, "line 2 of the kernel, a sum of 500 terms is kept in f32"},
                     {NamedCause::precision, "accumulator"});
  check_explanations(stepped<float>(12, -3.5, 0.75), 12, "y[t] = floorf(x[t]);", "y[t] = int(x[t]);",
                     {NamedCause::rounding, "Rounding down"}, {NamedCause::rounding, "floor(-3.5) = -4"});
}

TEST_CASE("simulator: differences in integer arithmetic get their names") {
  const std::vector<int> x = stepped<int>(16, -9, 1);
  check_explanations(x, 16, "y[t] = (x[t] % 5 + 5) % 5;", "y[t] = x[t] % 5;", {NamedCause::rounding, "-9 % 5 = -4"},
                     {NamedCause::rounding, "quotient down"});
  check_explanations(x, 16, "y[t] = x[t] >> 1;", "y[t] = unsigned(x[t]) >> 1;", {NamedCause::signedness, "as signed"},
                     {NamedCause::signedness, "as signed"});
  check_explanations(x, 16, "if (x[t] >= 0) y[t] = 1;\n else y[t] = 2;", "if (x[t] > 0) y[t] = 1;\n else y[t] = 2;",
                     {NamedCause::ties, "both its operands are 0"}, {NamedCause::ties, "line 2 of the port writes 2"});
  check_explanations(x, 16, "y[t] = x[t] * 3 + 1;", "const int v = x[t] * 3;\n y[t] = v + 2;",
                     {NamedCause::unknown, "-27 + 2 = -25 at line 2. It is made from x[0]."},
                     {NamedCause::unknown,
                      "line 1 of the original computes -27 + 1 = -26, and line 2 of the port computes -27 + 2 = -25."});
  check_explanations(x, 16, "y[t] = 1;", "if (t < 15) y[t] = 1;", {NamedCause::unwritten, "y[15]"},
                     {NamedCause::unwritten, "No thread of the port"});
}

TEST_CASE("simulator: ties and lost elements get their names") {
  const std::vector<int> repeats{4, 9, 1, 9, 7, 7, 2, 7, 3, 0, 8, 5};
  const auto arg_max = [](const std::string& test) {
    return "if (t >= 3) return; int* r = x + 4 * t, b = 0;\n for (int k = 1; k < 4; ++k) if (" + test +
           ") b = k;\n y[t] = b;";
  };
  check_explanations(repeats, 3, arg_max("r[k] > r[b]").c_str(), arg_max("r[k] >= r[b]").c_str(),
                     {NamedCause::ties, "chooses x[3] and the answer x[1], which are both 9"},
                     {NamedCause::ties, "line 2 of the port"});
  check_explanations(repeats, 3, arg_max("r[k] > r[b]").c_str(), arg_max("r[k] < r[b]").c_str(),
                     {NamedCause::unknown, "written at line 3"}, {NamedCause::unknown, "writes 2"});

  const char* const whole_sum = "atomicAdd(y, x[t]);";
  check_explanations(stepped<int>(12, 1, 1), 1, whole_sum,
                     "__shared__ int s[12]; s[t] = x[t];\n for (int gap = 6; gap > 0; gap /= 2) { __syncthreads();\n "
                     "if (t < gap) s[t] += s[t + gap]; }\n if (t == 0) y[0] = s[0];",
                     {NamedCause::lost_elements,
                      "4 elements of x never reach the result in the kernel: x[2], x[5], x[8] and 1 more, which is "
                      "what y[0] lacks. x[2] gets as far as line 3"},
                     {NamedCause::lost_elements, "in the original but not in the port"});
  check_explanations(stepped<int>(12, 1, 1), 1, whole_sum, "if (t < 11) atomicAdd(y, x[t]);",
                     {NamedCause::lost_elements, "x[11], which is what y[0] lacks. Nothing reads"},
                     {NamedCause::lost_elements, "x[11]"});
}

}  // namespace
}  // namespace twinbench::test
#endif
