// The typed calls: that each reaches its algorithm with its options, and that each rule is enforced.
#include "twinbench/calls.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "tests/support/devices.hpp"

namespace twinbench {
namespace {

using doctest::Contains;
using std::vector;

/// Runs the call that `make` makes for an output of `count` elements, and returns that output.
template <class T, class Make>
vector<T> result_of(Device& device, uint64_t count, Make make) {
  const DeviceArray<T> output(device, count);
  make(output).run(device);
  return download(device, output);
}

TEST_CASE("the library's core calls give the known answers") {
  for (Device* each : test::devices()) {
    Device& device = *each;
    const auto numbers = upload(device, vector{3, -1, 4, -1, 5, 9});
    const auto ints = [&](uint64_t count, auto make) { return result_of<int>(device, count, make); };
    CHECK(ints(6, [&](auto& out) { return add(numbers, numbers, out); }) == vector{6, -2, 8, -2, 10, 18});
    CHECK(ints(1, [&](auto& out) { return reduce(numbers, out); }) == vector{19});
    CHECK(ints(1, [&](auto& out) { return reduce(numbers, out, Op::min); }) == vector{-1});
    CHECK(ints(1, [&](auto& out) { return reduce(numbers.subspan(4, 2), out); }) == vector{14});
    CHECK(ints(1, [&](auto& out) { return reduce({}, out); }) == vector{0});
    CHECK(ints(6, [&](auto& out) { return inclusive_scan(numbers, out, Op::max); }) == vector{3, 3, 4, 4, 5, 9});
    CHECK(ints(6, [&](auto& out) { return exclusive_scan(numbers, out); }) == vector{0, 3, 2, 6, 5, 10});
    CHECK(ints(6, [&](auto& out) { return transpose(numbers, out, {2, 3}); }) == vector{3, -1, -1, 5, 4, 9});
    CHECK(ints(6, [&](auto& out) { return sort(numbers, out); }) == vector{-1, -1, 3, 4, 5, 9});

    const auto labels = upload(device, vector<uint64_t>{10, 11, 12, 13, 14, 15});
    const DeviceArray<int> keys(device, 6);
    CHECK(result_of<uint64_t>(device, 6, [&](auto& out) { return sort_pairs(numbers, labels, keys, out); }) ==
          vector<uint64_t>{11, 13, 10, 12, 14, 15});
    CHECK(result_of<uint32_t>(device, 1, [&](auto& out) { return unique(numbers, keys, out); }) == vector{5U});
    CHECK(download(device, keys.first(5)) == vector{-1, 3, 4, 5, 9});

    const auto cells = upload(device, vector<float>{1, 2, 3, 4, 5});
    const StencilOptions twice{.weights = {{0, 1}}, .boundary = Boundary::periodic, .steps = 2};
    CHECK(result_of<float>(device, 5, [&](auto& out) { return stencil(cells, out, {5}, twice); }) ==
          vector<float>{9, 13, 12, 11, 15});
  }
}

TEST_CASE("the library's application calls give the known answers") {
  for (Device* each : test::devices()) {
    Device& device = *each;
    const auto floats = [&](uint64_t count, auto make) { return result_of<float>(device, count, make); };
    const auto values = upload(device, vector<float>{1, 2, 3, 4, 5, 6});
    const auto three = values.first(3);
    const auto indices = upload(device, vector<int64_t>{4, 0, 4});
    const DeviceArray<uint32_t> refused(device, 1);
    CHECK(result_of<uint32_t>(device, 5, [&](auto& out) { return histogram(indices, out); }) ==
          vector<uint32_t>{1, 0, 0, 0, 2});
    CHECK(floats(2, [&](auto& out) { return gemv(values, three, out); }) == vector<float>{14, 32});
    CHECK(floats(3, [&](auto& out) { return gather(values, indices, out, refused); }) == vector<float>{5, 1, 5});
    CHECK(floats(5, [&](auto& out) { return scatter(three, indices, out, refused); }) == vector<float>{2, 0, 0, 0, 4});
    CHECK(download(device, refused) == vector{0U});
    CHECK(floats(3, [&](auto& out) { return gather(three, indices, out, refused); }) == vector<float>{0, 1, 0});
    CHECK(download(device, refused) == vector{1U});
    CHECK(floats(6, [&](auto& out) {
            return convolve(values, three, out, {2, 3}, {1, 3}, Boundary::zero);
          }) == vector<float>{8, 14, 8, 23, 32, 17});

    const auto points = upload(device, vector<float>{0, 0, 0, 9, -9, 9, 0, 1, 0});
    CHECK(floats(6, [&](auto& out) { return bbox(points, out); }) == vector<float>{0, -9, 0, 9, 1, 9});
    const DeviceArray<uint64_t> offsets(device, 4);
    neighbors(points, 1, offsets).run(device);
    CHECK(download(device, offsets) == vector<uint64_t>{0, 1, 1, 2});
    CHECK(result_of<uint32_t>(device, 2, [&](auto& out) { return neighbors(points, 1, offsets, out); }) ==
          vector<uint32_t>{2, 0});
  }
}

TEST_CASE("a library call is the plan that compare times, and its scratch is known before its memory exists") {
  const Device& device = test::vulkan_device();
  const Algorithm& algorithm = find_algorithm("sort");
  const Plan timed = make_plan(algorithm, algorithm.variant("tuned"), {Type::f32, {100003}}, device.capabilities());
  const Call call = sort(Span<float>::unbound(100003), Span<float>::unbound(100003));
  CHECK(call.scratch_bytes(device) == timed.scratch_bytes + scratch_alignment);
  CHECK(std::ranges::equal(call.plan(device).steps, timed.steps, {}, &Step::label, &Step::label));

  const auto ints = Span<int>::unbound(5);
  const Plan tuned = add(ints, ints, ints).with({{"add.threads", 512}}).plan(device);
  CHECK(std::get<Dispatch>(tuned.steps.at(0).work).block[0] == 512);
}

TEST_CASE("a library call that breaks a rule is refused, with the operand and the cause") {
  for (Device* each : test::devices()) {
    Device& device = *each;
    constexpr uint64_t n = 100000;
    const DeviceArray<int> memory(device, 3 * n);
    const Span<int> input = memory.first(n);
    const Span<int> output = memory.subspan(n, n);
    const uint64_t needed = sort(input, output).scratch_bytes(device);
    const DeviceArray<std::byte> scratch(device, needed);
    const auto prepare = [&](const Call& call, Span<std::byte> room) { (void)call.prepare(device, room); };

    CHECK_THROWS_WITH((void)sort(input, output.first(7)), "sort: 'sorted keys' has 7 elements, and must have 100000");
    CHECK_THROWS_WITH((void)transpose(input, output, {3, 4}), Contains("'input' has 100000 elements"));
    CHECK_THROWS_WITH((void)bbox(Span<float>::unbound(10), Span<float>::unbound(6)), Contains("'points' has 10"));
    CHECK_THROWS_WITH((void)reduce({}, output.first(1), Op::min), "an empty array has no min");
    CHECK_THROWS_WITH((void)Call("add", {}, {}), "add takes 3 operands, not 0");

    CHECK_THROWS_WITH(prepare(add(input, output, input), scratch), "add: 'sum' is an output, and overlaps 'a'");
    CHECK_THROWS_WITH(prepare(sort(input, memory.subspan(n - 4, n)), scratch), Contains("overlaps 'keys'"));
    CHECK_THROWS_WITH(sort(input, Span<int>(memory.region().slice(4 * n + 2, 4 * n))).run(device),
                      "sort: 'sorted keys' must start at a multiple of 4 bytes");
    CHECK_THROWS_WITH(prepare(sort(Span<int>::unbound(n), output), scratch), "sort: 'keys' has no memory");
    CHECK_THROWS_WITH(prepare(sort(input, output), scratch.first(needed - 1)), Contains("the scratch has"));
    CHECK_THROWS_WITH(prepare(sort(Span<int>(scratch.first(4 * n).region()), output), scratch),
                      "sort: 'keys' overlaps the scratch");

    Region foreign = input.region();
    foreign.handle = foreign.handle == 0 ? 1 : 0;
    CHECK_THROWS_WITH(prepare(sort(Span<int>(foreign), output), scratch), Contains("memory, and the device is"));
    CHECK_THROWS_WITH(download(device, Span<int>(foreign)), Contains("memory, and the device is"));
    CHECK_THROWS_WITH(upload(device, vector{1, 2, 3}, output.first(2)), Contains("do not fit"));
    CHECK_THROWS_AS((void)memory.subspan(uint64_t{1} << 62, 1), Error);  // whose offset in bytes wraps to 0
  }
}

TEST_CASE("scratch may start at any address, and a call stays inside it") {
  for (Device* each : test::devices()) {
    Device& device = *each;
    const auto ones = upload(device, vector<int>(100000, 1));
    const DeviceArray<int> prefix(device, ones.size());
    const Call call = inclusive_scan(ones, prefix).with({{"scan.tickets", 1}});  // which are kept in scratch
    const uint64_t needed = call.scratch_bytes(device);
    REQUIRE(needed != 0);
    for (const ptrdiff_t offset : {1, 16, 64, 255}) {
      const vector<std::byte> before(needed + 256, std::byte{0xa5});
      const auto room = upload(device, before);
      upload(device, vector<int>(ones.size()), prefix);
      call.prepare(device, room.subspan(offset, needed))->run();
      CHECK(download(device, prefix).back() == 100000);
      vector<std::byte> after = download(device, room);
      std::fill_n(after.begin() + offset, needed, before[0]);
      CHECK(after == before);
    }
  }
}

TEST_CASE("a device array that was moved from is empty") {
  DeviceArray<int> first = upload(test::vulkan_device(), vector{1, 2});
  const Span<int>& view = first;
  const DeviceArray<int> second = std::move(first);
  CHECK(view.size() == 0);
  CHECK(download(test::vulkan_device(), second) == vector{1, 2});
}

TEST_CASE("lavapipe has the subgroup width that LP_NATIVE_VECTOR_WIDTH asks for" * doctest::test_suite("compute") *
          doctest::skip(std::getenv("LP_NATIVE_VECTOR_WIDTH") == nullptr)) {
  CHECK(std::to_string(32 * test::vulkan_device().capabilities().subgroup_width) ==
        std::getenv("LP_NATIVE_VECTOR_WIDTH"));
}

}  // namespace
}  // namespace twinbench
