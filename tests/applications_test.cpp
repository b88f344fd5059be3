// The applications against answers that were worked out by hand, and their refusals.
#include <cmath>
#include <numeric>

#include "harness/measure/trial.hpp"
#include "tests/support/every_variant.hpp"
#include "twinbench/error.hpp"

namespace twinbench::test {
namespace {

using doctest::Contains;
using Floats = std::vector<float>;
using Words = std::vector<uint32_t>;

/// Both the kernels and the harness's reference must give `wanted` as the first output.
template <class T>
void expect(std::string_view name, const Task& options, Arrays inputs, const std::vector<T>& wanted) {
  const Problem& problem = find_problem(name);
  const Trial trial(problem, adopt_inputs(problem, options, std::move(inputs)));
  CHECK(elements<T>(trial.expected()[0].values) == wanted);
  for_every_variant(name, trial.task(), trial.inputs(), [&](Arrays& outputs) {
    CHECK(elements<T>(outputs[0]) == wanted);
    CHECK(trial.judge(outputs, false).passed());
  });
}

TEST_SUITE_BEGIN("compute");

TEST_CASE("histogram leaves out values that have no bin") {
  expect("histogram", {.options = {option::bins(4)}}, arrays(Array::of<int32_t>({0, 3, 3, -1, 4, INT32_MIN, 1})),
         Words{1, 1, 0, 2});
  const int64_t wraps_to_two = (int64_t{1} << 32) + 2;
  expect("histogram", {.options = {option::bins(4)}}, arrays(Array::of<int64_t>({2, wraps_to_two, -2})),
         Words{0, 0, 1, 0});
}

TEST_CASE("histogram counts equal values in the last of 2^20 bins") {
  Words wanted(1 << 20);
  wanted.back() = 70001;
  expect("histogram", {.options = {option::bins(1 << 20)}}, arrays(Array::of(Words(70001, (1 << 20) - 1))), wanted);
}

TEST_CASE("gemv multiplies rows, however long") {
  expect("gemv", {}, arrays(Array::of<float>({1, 2, 3, 4, 5, 6}, {2, 3}), Array::of<float>({1, 0, -2})),
         Floats{-5, -8});
  // More turns than an old lavapipe gives one thread.
  expect("gemv", {}, arrays(Array::of(Floats(70001, 1), {1, 70001}), Array::of(Floats(70001, 2))), Floats{140002});
}

TEST_CASE("gather keeps bits and repeats") {
  const Words bits{0x00400000, 0x7fa00005, 0x80000000};  // a subnormal, a signalling NaN and -0
  Array values = Array::copy_of(Type::f32, {3}, std::as_bytes(std::span(bits)));
  expect("gather", {}, arrays(std::move(values), Array::of<int64_t>({2, 0, 0, 1})),
         Words{bits[2], bits[0], bits[0], bits[1]});
}

TEST_CASE("scatter adds at repeated indices, and wraps") {
  expect("scatter", {.options = {option::length(4)}},
         arrays(Array::of<float>({1, 2, 4, 8}), Array::of<int32_t>({2, 0, 2, 2})), Floats{2, 0, 13, 0});
  expect("scatter", {}, arrays(Array::of<uint32_t>({UINT32_MAX, 2, 5}), Array::of<uint32_t>({1, 1, 0})), Words{5, 1});
  expect("scatter", {}, arrays(Array::of<int64_t>({UINT32_MAX, 1, -3}), Array::of<uint32_t>({0, 0, 0})),
         std::vector<int64_t>{(int64_t{1} << 32) - 3});
  // One run across three levels of tiles.
  expect("scatter", {}, arrays(Array::of(Floats(70001, 1)), Array::of(Words(70001, 1))), Floats{0, 70001});
}

TEST_CASE("on the device, an index out of range touches nothing and is reported") {
  const auto check = [](Array indices) {
    const uint64_t count = indices.size();
    const Task task{.options = {option::index_type(indices.type()), option::length(count)}};
    Floats wanted(count);
    wanted[0] = 1;
    const Arrays inputs = arrays(Array::of(Floats(count, 1)), std::move(indices));
    for (const char* name : {"gather", "scatter"}) {
      for_every_variant(name, task, inputs, [&](Arrays& outputs) {
        CHECK(elements<float>(outputs[0]) == wanted);
        CHECK(elements<uint32_t>(outputs[1]) == Words{1});
      });
    }
  };
  check(Array::of<int32_t>({0, 3, -1}));
  std::vector<int64_t> wide(1030, 1030);
  wide[0] = 0;
  check(Array::of(wide));
  for_every_variant("scatter", {.options = {option::length(2)}},
                    arrays(Array::of<uint32_t>({5, 7}), Array::of<uint32_t>({2, 1})), [](Arrays& outputs) {
                      CHECK(elements<uint32_t>(outputs[0]) == Words{0, 7});
                      CHECK(elements<uint32_t>(outputs[1]) == Words{1});
                    });
}

TEST_CASE("convolve correlates, under each boundary") {
  const auto row = [](Boundary boundary, const Floats& filter, const Floats& wanted) {
    expect("convolve", {.options = {option::boundary(boundary)}},
           arrays(Array::of<float>({1, 2, 3, 4, 5}, {1, 5}), Array::of(filter, {1, filter.size()})), wanted);
  };
  row(Boundary::periodic, {1, 0, 1}, {7, 4, 6, 8, 5});
  row(Boundary::clamp, {1, 0, 10}, {21, 31, 42, 53, 54});
  row(Boundary::zero, {1, 0, -10}, {-20, -29, -38, -47, 4});
  Floats reaches_back_six(13);
  reaches_back_six[0] = 1;
  row(Boundary::periodic, reaches_back_six, {5, 1, 2, 3, 4});

  Floats up_two_right_one(25);
  up_two_right_one[3] = 1;
  expect("convolve", {.options = {option::boundary(Boundary::periodic)}},
         arrays(Array::of<float>({1, 2, 3, 4, 5, 6, 7, 8, 9}, {3, 3}), Array::of(up_two_right_one, {5, 5})),
         Floats{5, 6, 4, 8, 9, 7, 2, 3, 1});
}

TEST_CASE("bbox reads points 12 bytes apart, and has the right identities") {
  expect("bbox", {}, arrays(Array::of<float>({1, 2, 3, 4, 5, 6, 7, 8, 9}, {3, 3})), Floats{1, 2, 3, 7, 8, 9});
  expect("bbox", {}, arrays(Array::of<float>({INFINITY, -3, -INFINITY, INFINITY, -1, -INFINITY}, {2, 3})),
         Floats{INFINITY, -3, -INFINITY, INFINITY, -1, -INFINITY});
  for_every_variant("bbox", {}, arrays(Array::of<float>({1, 3, 1, 2, NAN, 2, 3, 7, 3}, {3, 3})), [](Arrays& outputs) {
    const Floats corners = elements<float>(outputs[0]);
    CHECK((std::isnan(corners[1]) && std::isnan(corners[4])));
    CHECK(Floats{corners[0], corners[2], corners[3], corners[5]} == Floats{1, 1, 3, 3});
  });
}

TEST_CASE("bbox finds a corner wherever it lies") {
  constexpr uint64_t count = 2 * 2048 + 5;  // two tiles and a little
  for (const uint64_t at : {0, 1, 2, 3, 511, 512, 2047, 2048, 4095, 4096, 4100}) {
    Floats points(3 * count);
    std::iota(&points[3 * at], &points[3 * at] + 3, -1);
    points[3 * at + 1] = 5;
    expect("bbox", {}, arrays(Array::of(points, {count, 3})), Floats{-1, 0, 0, 0, 5, 1});
  }
}

TEST_SUITE_END();

TEST_CASE("the applications refuse bad input by name") {
  const auto adopt = [](const char* name, const Task& options, Arrays inputs) {
    adopt_inputs(find_problem(name), options, std::move(inputs));
  };
  const auto three = [] { return Array::of<float>({1, 2, 3}); };
  CHECK_THROWS_WITH(adopt("gather", {}, arrays(three(), Array::of<uint32_t>({0, 3}))),
                    "index 3, at position 1, is out of range for a length of 3");
  CHECK_THROWS_WITH(adopt("gather", {}, arrays(three(), Array::of<int64_t>({int64_t{1} << 32}))),
                    Contains("index 4294967296"));
  CHECK_THROWS_WITH(adopt("scatter", {}, arrays(three(), Array::of<int32_t>({0, 1, -1}))),
                    Contains("index -1, at position 2"));
  CHECK_THROWS_WITH(adopt("scatter", {.options = {option::length(2)}}, arrays(three(), Array::of<int32_t>({0, 1, 2}))),
                    Contains("a length of 2"));
  CHECK_THROWS_WITH(adopt("gather", {}, arrays(three(), three())), Contains("indices must be integers"));
  CHECK_THROWS_WITH(adopt("histogram", {}, arrays(three())), Contains("not f32"));
  CHECK_THROWS_WITH(adopt("gemv", {}, arrays(Array::of<float>({1, 2}, {1, 2}), three())), Contains("of shape 2"));
  CHECK_THROWS_WITH(adopt("convolve", {}, arrays(Array::of<float>({1}, {1, 1}), Array::of<float>({1, 2}, {1, 2}))),
                    Contains("odd"));
  CHECK_THROWS_WITH(adopt("bbox", {}, arrays(Array::of<float>({1, 2}, {1, 2}))), Contains("Nx3"));
  CHECK_THROWS_WITH(adopt("bbox", {}, arrays(Array(Type::f32, {0, 3}))), Contains("no points"));
  for (const double radius : {-1.0, double(NAN), double(INFINITY)}) {
    CHECK_THROWS_WITH(
        adopt("neighbors", {.options = {option::radius(radius)}}, arrays(Array::of<float>({1, 2, 3}, {1, 3}))),
        Contains("radius from 0"));
  }
}

TEST_CASE("the bounds of gemv, scatter and convolve notice one missing term") {
  const auto notices = [](const char* name, const Task& task) {
    const Trial trial(find_problem(name), task, {});
    const Expected& expected = trial.expected()[0];
    Array wrong = expected.values.clone();
    wrong.as<float>()[0] -= 0.25F;  // the smallest product of two generated terms
    return !compare(name, wrong, expected.values, expected.tolerance, true).passed();
  };
  CHECK(notices("gemv", {Type::f32, {2, 8192}}));
  CHECK(notices("scatter", {Type::f32, {8192}, {option::length(1)}}));
  CHECK(notices("convolve", {Type::f32, {4, 4}, {option::filter({63, 63})}}));
}

}  // namespace
}  // namespace twinbench::test
