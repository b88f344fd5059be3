// The floats lesson: one expression with several answers, and fast against precise functions.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/lessons/lesson.hpp"
#include "harness/problems/generate.hpp"

namespace twinbench::lessons::floats {
namespace {

constexpr float big = 0x1p24F;
constexpr float near_one = 1 + 0x1p-12F;  // its square is 1 + 2^-11 + 2^-24, which is one bit too long
constexpr float tiny = 0x1p-127F;
constexpr ExpressionParams operands{.big = big,
                                    .minus_big = -big,
                                    .one = 1,
                                    .another_one = 1,
                                    .a = near_one,
                                    .b = near_one,
                                    .c = -(1 + 0x1p-11F),
                                    .precise_a = near_one,
                                    .precise_b = near_one,
                                    .tiny = tiny,
                                    .minus_two = -2,
                                    .two = 2,
                                    .halfway = 2.5F,
                                    .minus_one = -1,
                                    .modulus = 768};

enum class MayDiffer { none, vulkan, both };

struct FloatCase {
  uint32_t index;
  const char* key;
  const char* text;
  float standard;              ///< C++'s answer, rounding after every operation.
  MayDiffer may_differ;        ///< Which APIs may give another.
  std::optional<float> other;  ///< The only other one, unless the result is undefined.
  const char* reason;          ///< Why, if one does.
};

const std::array<FloatCase, EXPRESSION_COUNT> expressions{{
    {EXPRESSION_LEFT_SUM, "left", "(2^24 + 1) + -2^24, precise", 0, MayDiffer::none, {}, ""},
    {EXPRESSION_RIGHT_SUM, "right", "2^24 + (1 + -2^24), precise", 1, MayDiffer::none, {}, ""},
    {EXPRESSION_CANCELLED, "cancelled", "(2^24 + 1) - 2^24", 0, MayDiffer::vulkan, 1.0F,
     "the compiler cancelled the two 2^24 as if floats were real numbers, which GLSL allows without `precise`."},
    {EXPRESSION_PRODUCT, "product", "a * a + c", 0, MayDiffer::both, 0x1p-24F,
     "the compiler fused a * a + c into one instruction, which rounds once instead of twice. That is nearer the truth, "
     "but not the same bits; __fmul_rn and `precise` forbid it."},
    {EXPRESSION_PRECISE_PRODUCT, "precise product", "a * a + c, precise", 0, MayDiffer::none, {}, ""},
    {EXPRESSION_SUBNORMAL, "subnormal", "2^-127 + 2^-127", 2 * tiny, MayDiffer::vulkan, 0.0F,
     "2^-127 was flushed to zero, as Vulkan allows for any subnormal. CUDA keeps them, unless it is given -ftz or "
     "--use_fast_math."},
    {EXPRESSION_POWER,
     "power",
     "pow(-2, 2)",
     4,
     MayDiffer::vulkan,
     {},
     "pow(-2, 2) is not 4: GLSL's pow is exp2(y * log2(x)), and is undefined for a negative x."},
    {EXPRESSION_ROUND, "round", "round(2.5)", 3, MayDiffer::vulkan, 2.0F,
     "round(2.5) is 2: GLSL lets a half go either way, where C rounds it away from zero."},
    {EXPRESSION_REMAINDER,
     "remainder",
     "-1 % 768, in integers",
     -1,
     MayDiffer::vulkan,
     {},
     "-1 % 768 is not -1: GLSL leaves % undefined for a negative operand, which breaks a periodic boundary."},
}};

/// An error that a specification allows: in units in the last place (ULP), or else as a distance.
struct Allowance {
  double ulp = 0;
  double distance = 0;
};

struct MathFunction {
  uint32_t index;
  const char* key;
  double (*exact)(double);
  /// For arguments in (0, 1], from the CUDA Programming Guide and from Vulkan's appendix on SPIR-V.
  Allowance precise, fast, vulkan;
};

constexpr float numerator = 0.7F;
const std::array<MathFunction, 4> functions{{
    {FUNCTION_DIVIDE, "divide", [](double x) { return numerator / x; }, {0}, {2}, {3}},
    {FUNCTION_SQRT, "sqrt", [](double x) { return std::sqrt(x); }, {0}, {2}, {5}},
    {FUNCTION_EXP, "exp", [](double x) { return std::exp(x); }, {2}, {3}, {5}},
    {FUNCTION_SIN, "sin", [](double x) { return std::sin(x); }, {2}, {0, 0x1p-21}, {0, 0x1p-11}},
}};

std::string show(float x) { return std::isnan(x) ? "NaN" : fmt::format("{:.3g}", x); }

void measure_expressions(Bench& bench) {
  const View view = bench.allocate(EXPRESSION_COUNT);
  bench.poison(view);
  bench.prepare({"lessons/expressions", Type::f32}, 1, {storage(view), value(operands)}, 1)->run();
  const auto results = bench.fetch<float>(view);
  for (const FloatCase& expression : expressions) {
    const float found = results[expression.index];
    const bool free = expression.may_differ == MayDiffer::both ||
                      (expression.may_differ == MayDiffer::vulkan && bench.capabilities().api == Api::vulkan);
    if (!free || expression.other) {
      bench.expect(found == expression.standard || (free && found == expression.other),
                   fmt::format("{} is {}, which the API does not allow", expression.text, found));
    }
    bench.record(fmt::format("{} value", expression.key), show(found));
    bench.record(fmt::format("{} differs", expression.key), found == expression.standard ? 0 : 1);
  }
}

/// Between two floats of one sign; anything else is very far.
double ulp_between(float a, float b) {
  return std::abs(double(std::bit_cast<uint32_t>(a)) - std::bit_cast<uint32_t>(b));
}

void measure_function(Bench& bench, const MathFunction& function, bool fast, const std::vector<float>& arguments,
                      View input, View sums) {
  const bool vulkan = bench.capabilities().api == Api::vulkan;
  const Allowance cuda_allowance = fast ? function.fast : function.precise;
  const Allowance allowed = vulkan ? function.vulkan : cuda_allowance;
  const std::string key = function.key + std::string(fast ? " fast" : "");
  constexpr float shrink = 0.999F;
  const auto evaluate = [&](uint32_t rounds) {
    bench.poison(sums);
    return bench.prepare({"lessons/evaluate", Type::f32, {function.index, fast ? 1U : 0U}},
                         arguments.size() / LESSON_THREADS,
                         {storage(input), storage(sums), value(EvaluateParams{rounds, numerator, shrink})});
  };

  evaluate(1)->run();
  const auto found = bench.fetch<float>(sums);
  double worst = 0;
  double inexact = 0;
  bool within = true;
  for (size_t i = 0; i < found.size(); ++i) {
    const double exact = function.exact(arguments[i]);
    const double ulp = ulp_between(found[i], float(exact));
    worst = std::max(worst, ulp);
    inexact += ulp != 0 ? 1 : 0;
    within = within && (ulp <= allowed.ulp || std::abs(found[i] - exact) <= allowed.distance);
  }
  bench.expect(within, key + ": an error is larger than the API allows");
  bench.record(key + " ulp", worst);
  bench.record(key + " inexact", 100 * inexact / double(found.size()));

  // The timed run is checked too, over its first workgroup. A round adds its own error and two roundings.
  const uint32_t rounds = bench.size(256, 16);
  bench.record(key + " us", bench.time_us(*evaluate(rounds)));
  const auto timed = bench.fetch<float>(sums.slice(0, uint64_t{4} * LESSON_THREADS));
  within = true;
  for (size_t i = 0; i < timed.size(); ++i) {
    double exact = 0;
    float x = arguments[i];
    for (uint32_t r = 0; r < rounds; ++r, x *= shrink) exact += function.exact(x);
    within =
        within && std::abs(timed[i] - exact) <= (allowed.ulp + rounds) * 0x1p-23 * exact + rounds * allowed.distance;
  }
  bench.expect(within, key + ": a timed sum is further off than rounding explains");
}

void measure(Bench& bench) {
  measure_expressions(bench);
  std::vector<float> arguments(uint64_t{bench.full_grid()} * LESSON_THREADS);
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = float(std::ldexp(double(random_bits(bench.lab().seed, i) >> 32) + 1, -32));
  }
  const View input = bench.store(arguments);
  const View sums = bench.allocate(arguments.size());
  for (const MathFunction& function : functions) {
    measure_function(bench, function, false, arguments, input, sums);
    if (bench.capabilities().api == Api::cuda) measure_function(bench, function, true, arguments, input, sums);
  }
}

void explain_expressions(Writeup& page) {
  std::vector<RowKey> rows;
  page.say(
      "A float has 24 bits, so 2^24 + 1 rounds to 2^24, and the first two rows differ on any machine. A parallel sum "
      "changes the order of additions, which is why float results are compared within a bound, not bit for bit.");
  for (const FloatCase& expression : expressions) {
    rows.push_back({{words(expression.text), words(show(expression.standard))}, expression.key});
    std::string apis;
    for (const Sheet& sheet : page.sheets) {
      if (sheet[fmt::format("{} differs", expression.key)] == 1) apis += (apis.empty() ? "" : " and ") + sheet.label();
    }
    if (!apis.empty()) page.say(fmt::format("In {}, {}", apis, expression.reason));
  }
  if (page.explanation.size() == 1) {
    page.say("Every expression gave C++'s answer here. Vulkan promises that only for the rows marked precise.");
  }
  page.table("The same expression (a = 1 + 2^-12, c = -1 - 2^-11)", {"expression", "C++, unfused"}, rows,
             {{"value", ""}}, {});
}

/// Whether Vulkan's functions miss the nearest float for just as many arguments as CUDA's fast ones.
bool vulkan_is_fast(Sheets sheets) {
  return sheets.size() == 2 && std::all_of(functions.begin(), functions.end(), [&](const MathFunction& function) {
           const std::string key = function.key;
           return sheets[0][key + " fast inexact"] == sheets[1][key + " inexact"];
         });
}

void explain_functions(Writeup& page) {
  const auto rows = map_each(functions, [](const MathFunction& function) {
    return RowKey{function.key, function.key};
  });
  const auto add_table = [&](const char* title, const std::string& key) -> DataTable& {
    return page.table(title, {"function"}, rows, {{key, ""}, {"fast " + key, "fast"}}, {});
  };
  add_table("The worst error on (0, 1], in steps from the nearest float (ULP)", "ulp");
  add_table("Results that are not the nearest float, in %", "inexact");
  DataTable& times = add_table("The time of many calls, in µs", "us");
  times.chart = Chart{.y_label = "µs"};
  for (size_t column = 1; column < times.headings.size(); ++column) times.chart->series.push_back(column);

  page.conclude(
      page.count("divide inexact"), 1e-9, "% of the arguments",
      "Plain division missed the nearest float for {}. Vulkan allows 2.5 ULP, which is enough for a multiplication "
      "by the reciprocal.",
      "Plain division always gave the nearest float{where}. CUDA promises that; Vulkan does not.");
  page.conclude(
      page.count("sin ulp"), 16, " ULP",
      "Plain sin was off by up to {}. Vulkan bounds only its absolute error, which near zero is many ULP; CUDA's "
      "fast __sinf makes the same bargain.",
      "Plain sin stayed within {}.");
  page.conclude(page.ratio("sin us", "sin fast us"), 1.3, "×",
                "The fast sin was faster by {}: that is what the accuracy costs. GLSL offers no such choice.",
                "The fast sin gained only {}, so here it gives up accuracy for little.");
  if (vulkan_is_fast(page.sheets)) {
    page.say(
        "Vulkan missed exactly as many results as CUDA's fast functions, which points to the same instructions. So a "
        "shader that beats its CUDA twin at such maths may only be less accurate: compare it with --use_fast_math.");
  }
}

void explain(Writeup& page) {
  explain_expressions(page);
  explain_functions(page);
}

}  // namespace

Lesson lesson() {
  return {"floats",
          "The same expression with different answers; fast against precise maths",
          "What are (2^24 + 1) − 2^24, pow(-2, 2) and -1 % 768, in each language?",
          {"lessons/expressions", "lessons/evaluate"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::floats
