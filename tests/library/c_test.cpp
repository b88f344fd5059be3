// The C header: each function makes the call that its C++ namesake does, and failures come back as results.
#include <doctest/doctest.h>

#include <algorithm>

#include "c/boundary.hpp"
#include "tests/support/devices.hpp"

namespace twinbench {
namespace {

using doctest::Contains;

/// All that a plan tells a device.
std::vector<std::string> launches_of(const Call& call) {
  std::vector<std::string> launches;
  for (const Step& step : call.plan(test::vulkan_device()).steps) {
    std::string text = step.label();
    for (const Argument& argument : std::get<Dispatch>(step.work).arguments) {
      if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
        text += " " + std::to_string(buffer->view.slot) + ":" + std::to_string(buffer->view.bytes);
      }
    }
    launches.push_back(text);
  }
  return launches;
}

TEST_CASE("each C function makes the same launches as the C++ one") {
  const auto f = [](uint64_t count) { return tb_span{TB_F32, count}; };
  const auto u = [](uint64_t count) { return tb_span{TB_U32, count}; };
  const auto w = [](uint64_t count) { return tb_span{TB_U64, count}; };
  const auto floats = Span<float>::unbound;
  const auto words = Span<uint32_t>::unbound;
  const auto wides = Span<uint64_t>::unbound;
  const tb_shape square{2, {6, 6}};
  const std::vector<std::pair<tb_call*, Call>> pairs{
      {tb_add(f(36), f(36), f(36)), add(floats(36), floats(36), floats(36))},
      {tb_counted(tb_reduce(f(36), f(1), TB_MAX), u(1)), reduce(floats(36), floats(1), Op::max).counted(words(1))},
      {tb_scan(f(36), f(36), TB_MIN, true), exclusive_scan(floats(36), floats(36), Op::min)},
      {tb_segmented_reduce(f(36), w(4), f(3), TB_MAX), segmented_reduce(floats(36), wides(4), floats(3), Op::max)},
      {tb_segmented_scan(f(36), u(4), f(36), TB_SUM, false),
       segmented_inclusive_scan(floats(36), words(4), floats(36))},
      {tb_transpose(f(36), f(36), square), transpose(floats(36), floats(36), {6, 6})},
      {tb_stencil(f(36), f(36), square, nullptr, TB_ZERO, 3),
       stencil(floats(36), floats(36), {6, 6}, {{}, Boundary::zero, 3})},
      {tb_sort(u(200000), u(200000), {false, 4, 20}), sort(words(200000), words(200000), {false, 4, 20})},
      {tb_sort_pairs(f(36), w(36), f(36), w(36), {}), sort_pairs(floats(36), wides(36), floats(36), wides(36))},
      {tb_argsort(f(200000), u(200000), {true}), argsort(floats(200000), words(200000), {true})},
      {tb_select(f(36), u(36), f(36), u(1)), select(floats(36), words(36), floats(36), words(1))},
      {tb_unique(f(36), f(36), u(1)), unique(floats(36), floats(36), words(1))},
      {tb_histogram(w(36), u(5)), histogram(wides(36), words(5))},
      {tb_gemv(f(36), f(9), f(4)), gemv(floats(36), floats(9), floats(4))},
      {tb_matmul({TB_F16, 6}, {TB_F16, 12}, f(8), {3, {2, 3, 4}}),
       matmul(Span<Half>::unbound(6), Span<Half>::unbound(12), floats(8), {2, 3, 4})},
      {tb_gather(f(36), w(5), f(5), u(1)), gather(floats(36), wides(5), floats(5), words(1))},
      {tb_scatter(f(36), u(36), f(5), u(1)), scatter(floats(36), words(36), floats(5), words(1))},
      {tb_convolve(f(36), f(3), f(36), square, {2, {1, 3}}, TB_PERIODIC),
       convolve(floats(36), floats(3), floats(36), {6, 6}, {1, 3}, Boundary::periodic)},
      {tb_bbox(f(36), f(6)), bbox(floats(36), floats(6))},
      {tb_neighbors(f(36), 1, w(13), u(7)), neighbors(floats(36), 1, wides(13), words(7))}};
  for (const auto& pair : pairs) {
    REQUIRE_MESSAGE(pair.first != nullptr, tb_last_error());
    CHECK(launches_of(pair.first->call) == launches_of(pair.second));
    tb_destroy_call(pair.first);
  }
}

TEST_CASE("a C function that fails says why, and those that take its result leave that message") {
  const tb_span floats{TB_F32, 8};
  CHECK(tb_counted(tb_add(floats, {TB_U32, 8}, floats), {TB_U32, 1}) == nullptr);
  CHECK(tb_last_error() == std::string("add: 'b' is u32, and must be f32"));
  CHECK(tb_last_failure() == TB_USAGE);
  CHECK_FALSE(tb_run(tb_sort(tb_subspan(floats, 4, 5), floats, {}), nullptr));
  CHECK(doctest::String(tb_last_error()) == Contains("do not fit"));
  CHECK(tb_transpose(floats, floats, {4}) == nullptr);
  CHECK(doctest::String(tb_last_error()) == Contains("at most 3 extents"));
  CHECK(tb_counted(tb_sort(floats, floats, {}), {TB_U64, 1}) == nullptr);
  CHECK(doctest::String(tb_last_error()) == Contains("is u32"));
  CHECK(tb_sort({TB_F32, uint64_t{1} << 62}, floats, {}) == nullptr);
  CHECK(tb_last_failure() == TB_UNSUPPORTED);
}

}  // namespace
}  // namespace twinbench
