// Calls as a renderer chains them: counts that stay on the device, work in place, and operands packed with no padding.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "tests/support/devices.hpp"
#include "twinbench/calls.hpp"

namespace twinbench {
namespace {

using doctest::Contains;
using Words = std::vector<uint32_t>;

Words random_words(size_t count, uint32_t below, uint32_t seed) {
  std::mt19937 random(seed);
  Words words(count);
  for (uint32_t& word : words) word = uint32_t(random() % below);
  return words;
}

TEST_CASE("a reduce takes the count that unique leaves") {
  for (Device* device : test::devices()) {
    const auto input = upload(*device, std::vector{0, 2, 5, 3, 3, 7, 4, 4, 5, 3, 2, 2, 1, 1, 0, 2});
    const auto values = upload(*device, std::vector(16, 1000));
    const DeviceArray<uint32_t> count(*device, 1);
    const DeviceArray<int> sum(*device, 1);
    unique(input, values, count).run(*device);
    reduce(values, sum).counted(count).run(*device);
    CHECK(download(*device, sum) == std::vector{22});
  }
}

TEST_CASE("the further calls give the known answers") {
  for (Device* each : test::devices()) {
    Device& device = *each;
    const auto numbers = upload(device, Words{0x31, 0x12, 0x43, 0x11, 0x52, 0x90});
    const auto offsets = upload(device, std::vector<uint64_t>{0, 1, 1, 6});
    const DeviceArray<uint32_t> out(device, 6);
    const auto result_of = [&](const Call& call, uint64_t count = 6) {
      call.run(device);
      return download(device, out.first(count));
    };
    CHECK(result_of(sort(numbers, out, {.descending = true})) == Words{0x90, 0x52, 0x43, 0x31, 0x12, 0x11});
    CHECK(result_of(sort(numbers, out, {.end_bit = 4})) == Words{0x90, 0x31, 0x11, 0x12, 0x52, 0x43});
    CHECK(result_of(argsort(numbers, out, {.descending = true, .begin_bit = 4})) == Words{5, 4, 2, 0, 1, 3});
    CHECK(result_of(select(numbers, upload(device, Words{0, 7, 0, 0, 1, 0}), out, DeviceArray<uint32_t>(device, 1)),
                    2) == Words{0x12, 0x52});
    CHECK(result_of(segmented_reduce(numbers, offsets, out.first(3), Op::min), 3) == Words{0x31, UINT32_MAX, 0x11});
    CHECK(result_of(segmented_inclusive_scan(numbers, offsets, out, Op::max)) ==
          Words{0x31, 0x12, 0x43, 0x43, 0x52, 0x90});
    CHECK(result_of(segmented_exclusive_scan(numbers, offsets, out)) == Words{0, 0, 0x12, 0x55, 0x66, 0xb8});

    const auto floats = upload(device, std::vector<float>{1, 2, 3, 4, 5, 6});
    const DeviceArray<float> product(device, 4);
    matmul(floats, floats, product, {2, 3, 2}).run(device);
    CHECK(download(device, product) == std::vector<float>{22, 28, 49, 64});
    std::vector<Half> halves;
    for (const long double value : {9.0L, 0x1p-24L, -2.0L, 1024.0L, 3.0L})
      halves.push_back({encode_float16(Type::f16, value)});
    const auto packed = upload(device, halves);
    matmul(packed.subspan(1, 2), packed.subspan(3, 2), product, {2, 1, 2}).run(device);
    CHECK(download(device, product) == std::vector<float>{0x1p-14F, 0x3p-24F, -2048, -6});
  }
}

TEST_CASE("a descending order keeps equal keys in theirs, with NaNs first, by sample and by passes") {
  constexpr size_t count = 7001;
  std::vector<float> keys;
  for (const uint32_t word : random_words(count, 40, 5)) {
    keys.push_back(word == 0 ? NAN : word == 1 ? -0.0F : float(word) - 20);
  }
  Words places(count);
  std::iota(places.begin(), places.end(), 0);
  Words order = places;
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
    return keys[a] > keys[b] || (std::isnan(keys[a]) && !std::isnan(keys[b]));
  });
  for (Device* device : test::devices()) {
    const auto given = upload(*device, keys);
    const auto values = upload(*device, places);
    const DeviceArray<float> sorted(*device, count);
    const DeviceArray<uint32_t> moved(*device, count);
    for (const uint32_t most : {0U, 1U << 18}) {
      sort_pairs(given, values, sorted, moved, {.descending = true})
          .with({{"sort.rank_up_to", 512}, {"sort.sample_up_to", most}})
          .run(*device);
      CHECK(download(*device, moved) == order);
      CHECK(std::ranges::equal(download(*device, sorted), order, [&](float key, uint32_t place) {
        return std::bit_cast<uint32_t>(key) == std::bit_cast<uint32_t>(keys[place]);
      }));
    }
  }
}

/// Three arrays and two single words in one buffer, with a word between each two that must never change.
struct Packed {
  Packed(Device& device, uint64_t capacity, uint64_t offset) : memory(device, offset + 3 * capacity + 8) {
    for (Span<uint32_t>* part : {&a, &count, &b, &single, &out}) {
      *part = memory.subspan(offset, part == &count || part == &single ? 1 : capacity);
      offset += part->size() + 1;
    }
  }
  [[nodiscard]] ptrdiff_t place_of(Span<uint32_t> part) const {
    return ptrdiff_t(part.region().offset - memory.region().offset) / 4;
  }

  DeviceArray<uint32_t> memory;
  Span<uint32_t> a, count, b, single, out;
};

/// A call on a `Packed`, and what it writes to `out` and `single`, given the parts of `a` and `b` that count.
struct Form {
  const char* name;
  Call (*call)(const Packed&);
  std::pair<Words, std::optional<uint32_t>> (*answer)(Words a, const Words& b, const Words& whole_a);
  bool spoils_rest = false;  ///< It may write all of `out` up to the count.
};

using Answer = std::pair<Words, std::optional<uint32_t>>;

const std::vector<Form> forms{{"reduce", [](const Packed& p) { return reduce(p.a, p.single); },
                               [](Words a, const Words&, const Words&) {
                                 return Answer{{}, std::reduce(a.begin(), a.end())};
                               }},
                              {"scan", [](const Packed& p) { return inclusive_scan(p.a, p.out); },
                               [](Words a, const Words&, const Words&) {
                                 std::inclusive_scan(a.begin(), a.end(), a.begin());
                                 return Answer{a, {}};
                               }},
                              {"sort", [](const Packed& p) { return sort(p.a, p.out); },
                               [](Words a, const Words&, const Words&) {
                                 std::sort(a.begin(), a.end());
                                 return Answer{a, {}};
                               }},
                              {"unique", [](const Packed& p) { return unique(p.a, p.out, p.single); },
                               [](Words a, const Words&, const Words&) {
                                 std::sort(a.begin(), a.end());
                                 a.erase(std::unique(a.begin(), a.end()), a.end());
                                 return Answer{a, a.size()};
                               },
                               true},
                              {"select", [](const Packed& p) { return select(p.a, p.b, p.out, p.single); },
                               [](Words a, const Words& b, const Words&) {
                                 Words kept;
                                 std::copy_if(a.begin(), a.end(), std::back_inserter(kept),
                                              [&](const uint32_t& x) { return b[&x - a.data()] != 0; });
                                 return Answer{kept, kept.size()};
                               }},
                              {"gather", [](const Packed& p) { return gather(p.a, p.b, p.out, p.single); },
                               [](Words a, const Words& b, const Words& whole_a) {
                                 std::transform(b.begin(), b.end(), a.begin(),
                                                [&](uint32_t index) { return whole_a[index]; });
                                 return Answer{a, 0};
                               }},
                              {"scatter", [](const Packed& p) { return scatter(p.a, p.b, p.out, p.single); },
                               [](Words a, const Words& b, const Words& whole_a) {
                                 Words sums(whole_a.size());
                                 for (size_t i = 0; i < a.size(); ++i) sums[b[i]] += a[i];
                                 return Answer{sums, 0};
                               }}};

void check_counts(Device& device, const Form& form, uint32_t capacity, uint32_t offset) {
  const Packed p(device, capacity, offset);
  const Call call = form.call(p).counted(p.count);
  std::set<uint32_t> counts{capacity, capacity / 3, 0U, UINT32_MAX, 1U, capacity + 1};
  for (const Step& step : call.plan(device).steps) {
    if (step.only_for) counts.insert({step.only_for->least, step.only_for->most});
  }
  // Large and small counts in turn, so that what one leaves in the scratch can spoil the next.
  Words turns(counts.rbegin(), counts.rend());
  for (auto place = turns.begin() + 1; turns.end() - place > 1; place += 2)
    std::rotate(place, turns.end() - 1, turns.end());
  const DeviceArray<std::byte> scratch(device, call.scratch_bytes(device));
  const auto prepared = call.prepare(device, scratch);
  for (const uint32_t count : turns) {
    INFO(form.name, " of ", count, " in ", capacity, ", at word ", offset);
    Words expected = random_words(p.memory.size(), 1 << 30, count);
    const Words b = random_words(capacity, 3, count + 1);
    std::copy(b.begin(), b.end(), expected.begin() + p.place_of(p.b));
    expected[p.place_of(p.count)] = count;
    upload(device, expected, p.memory);
    prepared->run();

    const Words after = download(device, p.memory);
    const auto a = expected.begin() + p.place_of(p.a);
    const uint32_t live = std::min(count, capacity);
    const auto [out, single] = form.answer({a, a + live}, {b.begin(), b.begin() + live}, {a, a + capacity});
    if (form.spoils_rest) std::copy_n(after.begin() + p.place_of(p.out), live, expected.begin() + p.place_of(p.out));
    std::copy(out.begin(), out.end(), expected.begin() + p.place_of(p.out));
    if (single) expected[p.place_of(p.single)] = *single;
    CHECK((after == expected));
  }
}

TEST_CASE("one prepared call serves every count, at any alignment, and touches nothing else" *
          doctest::test_suite("compute")) {
  for (Device* device : test::devices()) {
    for (const Form& form : forms) {
      check_counts(*device, form, 300, 1);
      check_counts(*device, form, 3001, 2);
      check_counts(*device, form, 150007, 0);
    }
  }
}

TEST_CASE("the short cuts of sort, unique and scatter follow a count on the device" * doctest::test_suite("compute")) {
  const std::vector<Form> short_cuts{{"sort by buckets",
                                      [](const Packed& p) {
                                        return forms[2].call(p).with({{"sort.buckets_from", 0}});
                                      },
                                      forms[2].answer},
                                     {"sort with ties",
                                      [](const Packed& p) {
                                        return forms[2].call(p).with({{"sort.mean_tie", 6}});
                                      },
                                      forms[2].answer},
                                     {"descending sort by buckets",
                                      [](const Packed& p) {
                                        return sort(p.a, p.out, {.descending = true}).with({{"sort.buckets_from", 0}});
                                      },
                                      [](Words a, const Words&, const Words&) {
                                        std::sort(a.rbegin(), a.rend());
                                        return Answer{a, {}};
                                      }},
                                     {"unique with a bitmap",
                                      [](const Packed& p) {
                                        return forms[3].call(p).with({{"unique.bitmap_from", 1 << 15}});
                                      },
                                      forms[3].answer, true},
                                     {"grouped scatter",
                                      [](const Packed& p) {
                                        return forms[6].call(p).with({{"scatter.group_from", 0}});
                                      },
                                      forms[6].answer}};
  for (Device* device : test::devices()) {
    for (const Form& form : short_cuts) check_counts(*device, form, 150007, 0);
  }
}

TEST_CASE("a count on the device runs the launches that suit it, whatever the capacity") {
  const Device& device = test::vulkan_device();
  const auto one = Span<uint32_t>::unbound(1);
  for (const bool distinct : {false, true}) {
    const auto call_of = [&](uint64_t count) {
      const auto keys = Span<uint32_t>::unbound(count);
      return distinct ? unique(keys, keys, one) : sort(keys, keys);
    };
    const Plan plan = call_of(1 << 24).counted(one).plan(device);
    for (const uint32_t count : {1U, 500U, 4000U, 1U << 20}) {
      CHECK(plan.for_count(count).steps.size() <= call_of(count).plan(device).steps.size() + 1);
    }
    CHECK(plan.scratch_bytes == call_of(1 << 24).counted(one).with({{"sort.branches", 0}}).plan(device).scratch_bytes);
  }
}

TEST_CASE("unique with a count on the device leaves out the sorted keys' heads only where every key has a bit") {
  const auto keys = Span<uint32_t>::unbound((1 << 27) + 5);
  const auto one = Span<uint32_t>::unbound(1);
  const Plan plan = unique(keys, keys, one).counted(one).plan(test::vulkan_device());
  const auto launches = [&](uint32_t count, const std::string& kernel) {
    return std::ranges::count_if(plan.for_count(count).steps,
                                 [&](const Step& step) { return step.label().starts_with(kernel); });
  };
  for (const uint32_t count : {(1U << 27) - 1, 1U << 27, UINT32_MAX}) {
    CHECK(launches(count, "unique/heads") == (count < 1 << 27 ? 1 : 0));
    CHECK(launches(count, "unique/read_bitmap") == 2);
  }
}

TEST_CASE("every call takes operands that are aligned only to their elements") {
  using Floats = Span<float>;
  const std::vector<Call (*)(Floats, Floats)> calls{
      [](Floats x, Floats y) { return add(x, x, y); },
      [](Floats x, Floats y) { return exclusive_scan(x, y); },
      [](Floats, Floats y) { return inclusive_scan(y, y); },
      [](Floats, Floats y) { return sort(y, y, {.descending = true}); },
      [](Floats x, Floats y) {
        return transpose(x, y, {48, 48});
      },
      [](Floats x, Floats y) {
        return stencil(x, y, {48, 48});
      },
      [](Floats x, Floats y) {
        return convolve(x, x.first(9), y, {48, 48}, {3, 3});
      },
      [](Floats x, Floats y) { return gemv(x, x.first(48), y.first(48)); },
      [](Floats x, Floats y) {
        return matmul(x, x, y, {48, 48, 48});
      },
      [](Floats x, Floats y) { return bbox(x, y.first(6)); }};
  constexpr uint64_t count = uint64_t{48} * 48;
  const Words words = random_words(2 * count + 4, 100, 1);
  const std::vector<float> values(words.begin(), words.end());
  for (Device* device : test::devices()) {
    const DeviceArray<float> memory(*device, values.size() + 3);
    for (size_t i = 0; i < calls.size(); ++i) {
      const auto result_at = [&](uint64_t offset) {
        const Floats all = memory.subspan(offset, values.size());
        upload(*device, values, all);
        calls[i](all.first(count), all.subspan(count, count)).run(*device);
        return download(*device, all);
      };
      CAPTURE(i);
      const std::vector<float> aligned = result_at(0);
      CHECK((aligned != values));
      CHECK((result_at(1 + i % 3) == aligned));
    }
  }
}

TEST_CASE("wrong offsets touch nothing outside the operands") {
  for (Device* device : test::devices()) {
    const Packed p(*device, 3001, 0);
    for (const uint32_t below : {3000U, UINT32_MAX}) {
      Words before = random_words(p.memory.size(), below, below);
      upload(*device, before, p.memory);
      segmented_reduce(p.a, p.b, p.out.first(3000)).run(*device);
      segmented_inclusive_scan(p.a, p.b, p.out).run(*device);
      const Words after = download(*device, p.memory);
      std::copy_n(after.begin() + p.place_of(p.out), 3001, before.begin() + p.place_of(p.out));
      CHECK((after == before));
    }
  }
}

TEST_CASE("a count, an order or an overlap that makes no sense is refused by name") {
  Device& device = test::vulkan_device();
  const Packed p(device, 100, 0);
  CHECK_THROWS_WITH((void)add(p.a, p.b, p.out).counted(p.count), "add takes no count on the device");
  CHECK_THROWS_WITH((void)sort(p.a, p.out).counted(p.count).counted(p.single), Contains("no second count"));
  CHECK_THROWS_WITH((void)sort(p.a, p.out).counted(p.b), Contains("'count on the device' has 100 elements"));
  CHECK_THROWS_WITH(unique(p.a, p.out, p.count).counted(p.count).run(device),
                    Contains("overlaps 'count on the device'"));
  CHECK_THROWS_WITH(select(p.a, p.b, p.a, p.count).run(device),
                    Contains("'selected' is an output, and overlaps 'values'"));
  CHECK_THROWS_WITH(sort_pairs(p.a, p.b, p.b, p.a).run(device),
                    Contains("'sorted keys' is an output, and overlaps 'values'"));
  CHECK_THROWS_WITH(sort(p.a, p.a).with_variant("radix").run(device), Contains("overlaps 'keys'"));
  CHECK_THROWS_WITH((void)sort(p.a, p.out, {.begin_bit = 8, .end_bit = 33}), Contains("from 8 up to 33"));
  CHECK_THROWS_WITH((void)argsort(Span<float>::unbound(100), p.out, {.end_bit = 8}), Contains("for integer keys"));
  CHECK_THROWS_WITH((void)segmented_reduce(p.a, p.b, p.out), Contains("'offsets' has 100 elements, and must have 101"));
  const auto halves = Span<Half>::unbound(4);
  CHECK_THROWS_WITH((void)matmul(halves, halves, Span<float>::unbound(4), {2, 2, 2}).with_variant("wgmma").plan(device),
                    Contains("needs CUDA"));
}

}  // namespace
}  // namespace twinbench
