// neighbors, and its reference, against brute force.
#include <algorithm>
#include <cmath>

#include "harness/problems/neighbor_lists.hpp"
#include "harness/problems/problem.hpp"
#include "tests/support/every_variant.hpp"
#include "twinbench/error.hpp"

namespace twinbench::test {
namespace {

struct Lists {
  std::vector<uint64_t> offsets{0};
  std::vector<uint32_t> indices;
};

/// The definition as a user would write it. It is right while the radius is far from overflow and underflow.
template <class T>
Lists brute_force(const std::vector<T>& points, double radius) {
  const auto square = [](T x) {
    volatile const T rounded = x * x;  // so that it is not fused with a sum
    return rounded;
  };
  Lists lists;
  for (size_t i = 0; i < points.size(); i += 3) {
    for (size_t j = 0; j < points.size(); j += 3) {
      const T squared =
          square(points[i] - points[j]) + square(points[i + 1] - points[j + 1]) + square(points[i + 2] - points[j + 2]);
      if (i != j && squared <= square(T(radius))) lists.indices.push_back(uint32_t(j / 3));
    }
    lists.offsets.push_back(lists.indices.size());
  }
  return lists;
}

template <class T>
void expect(const std::vector<T>& points, double radius, const Lists& wanted) {
  const auto check = [&](Arrays& outputs) {
    sort_lists(outputs[0], outputs[1]);
    CHECK(elements<uint64_t>(outputs[0]) == wanted.offsets);
    CHECK(elements<uint32_t>(outputs[1]) == wanted.indices);
  };
  const Arrays inputs = arrays(Array::of(points, {points.size() / 3, 3}));
  Arrays reference = neighbor_lists(inputs[0], radius, UINT64_MAX);
  check(reference);
  for_every_variant("neighbors", {.options = {option::radius(radius), option::capacity(wanted.indices.size())}}, inputs,
                    check);
}

template <class T>
size_t expect_brute_force(const std::vector<T>& points, double radius) {
  const Lists wanted = brute_force(points, radius);
  expect(points, radius, wanted);
  return wanted.indices.size();
}

/// side^3 points, `spacing` apart from `origin` on.
template <class T>
std::vector<T> lattice(int side, double origin, double spacing) {
  std::vector<T> points;
  for (int i = 0; i < side * side * side; ++i) {
    for (const int step : {i % side, i / side % side, i / side / side}) points.push_back(T(origin + step * spacing));
  }
  return points;
}

TEST_SUITE_BEGIN("compute");

TEST_CASE("neighbors has no cap: 200 points at one place have 199 each") {
  CHECK(expect_brute_force(std::vector<float>(600, 0.25F), 0.1) == 200 * 199);
  CHECK(expect_brute_force(std::vector<float>(600, -3e38F), 0) == 200 * 199);
}

TEST_CASE_TEMPLATE("neighbors includes pairs exactly at the radius", T, float, double) {
  const T beyond = std::nextafter(T(5), T(6));
  expect<T>({0, 0, 0, 3, 4, 0, 0, 0, -5, -beyond, 0, 0}, 5, {{0, 2, 3, 4, 4}, {1, 2, 0, 0}});
  CHECK(expect_brute_force(lattice<T>(7, -0.75, 0.25), 0.25) == 6 * 7 * 7 * 6);
  // No multiple of 0.1 is exact, so here the last bit of each operation decides.
  CHECK(expect_brute_force(lattice<T>(8, -0.3, 0.1), 0.3) > 0);
}

TEST_CASE_TEMPLATE("neighbors matches brute force on clustered, coincident and outlying points", T, float, double) {
  for (const Distribution distribution : {Distribution::skewed, Distribution::narrow, Distribution::special}) {
    CAPTURE(name(distribution));
    const Instance instance = generate_inputs(find_problem("neighbors"), {type_of<T>(), {700, 3}}, {distribution, 7});
    CHECK(expect_brute_force(elements<T>(instance.inputs[0]), instance.task[option::radius]) > 7000);
  }
}

TEST_CASE_TEMPLATE("neighbors is right where numbers are as far apart as the radius", T, float, double) {
  // Around a power of two, the gap between numbers goes from 1 to 2.
  const double coarse = 2 / std::numeric_limits<T>::epsilon();
  std::vector<T> points = lattice<T>(6, coarse - 3, 1);
  const std::vector<T> mirrored = lattice<T>(4, -coarse - 2, 1);
  points.insert(points.end(), mirrored.begin(), mirrored.end());
  for (const double radius : {0.06, 0.125, 0.5, 0.9995, 1.0, 2.0}) {
    CAPTURE(radius);
    CHECK(expect_brute_force(points, radius) > 0);
  }
}

TEST_CASE("neighbors is right for radii whose squares a float cannot hold") {
  for (const float radius : {0x1p-60F, 0x1p100F}) {
    expect<float>({0, 0, 0, radius, 0, 0, 0, radius * 1.001F, 0}, radius, {{0, 1, 2, 2}, {1, 0}});
  }
}

TEST_CASE("neighbors only counts if the indices lack room") {
  for_every_variant("neighbors", {.options = {option::radius(1), option::capacity(5)}},
                    arrays(Array::of(std::vector<float>(9), {3, 3})), [](Arrays& outputs) {
                      CHECK(elements<uint64_t>(outputs[0]) == std::vector<uint64_t>{0, 2, 4, 6});
                      CHECK(elements<uint32_t>(outputs[1]) == std::vector<uint32_t>(5, poison_word));
                    });
}

TEST_SUITE_END();

TEST_CASE("the memory of neighbors follows the points, not the cells in their box") {
  const Algorithm& neighbors = find_algorithm("neighbors");
  const Task task{Type::f32, {1000000, 3}, {option::radius(1e-12)}};
  CHECK(make_plan(neighbors, neighbors.variant("tuned"), task, vulkan_device().capabilities()).scratch_bytes <
        48000000);
}

TEST_CASE("a result that is too large is refused with the size that it needs") {
  const Array points = Array::of(std::vector<float>(300000), {100000, 3});
  CHECK_THROWS_WITH(neighbor_lists(points, 1, uint64_t{1} << 32),
                    doctest::Contains("9999900000 neighbours need 39999600000 bytes"));
}

}  // namespace
}  // namespace twinbench::test
