// Seeded properties over random shapes, types and values: the references against plain serial code, the generators
// against their descriptions, and the tuned kernels against the references.
#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"
#include "tests/support/contenders.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// RC_PARAMS="seed=7 max_success=1000" in the environment searches further.
void holds(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=40", 0);
  CHECK(rc::check([&] { property(); }));
}

uint64_t below(uint64_t bound) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<uint64_t>(0, bound)); }

template <class Range>
const auto& one_of(const Range& choices) {
  return choices[below(choices.size())];
}

/// From 1 to 2^bits, spread over the powers of two.
uint64_t any_count(uint64_t bits) { return 1 + below(uint64_t{2} << below(bits)); }

Input any_input() { return {one_of(all_distributions), below(1000000)}; }

Task any_task(const std::string& algorithm, uint64_t bits) {
  Task task{one_of(find_algorithm(algorithm).variant("tuned").types)};
  const uint64_t rank = algorithm == "transpose" ? 2 + below(2) : algorithm == "stencil" ? 1 + below(3) : 1;
  while (task.shape.size() < rank) task.shape.push_back(any_count(bits / rank + 1));
  if (algorithm == "reduce" || algorithm == "scan") task.set(option::op, one_of(all_ops));
  if (algorithm == "scan") task.set(option::exclusive, below(2) == 1);
  if (algorithm == "sort" && below(2) == 1) task.set(option::value_type, Type::u32);
  if (algorithm == "stencil") {
    task.set(option::boundary, one_of(all_boundaries));
    task.set(option::steps, 1 + uint32_t(below(9)));
    task.set(option::weights, {(double(below(9)) - 4) / 4, (double(below(9)) - 4) / 8});
  }
  return task;
}

/// Requires that the judge passes `outputs`, which were worked out another way.
void agree(const Trial& trial, Array first, std::optional<Array> second = {}) {
  Arrays outputs;
  outputs.push_back(std::move(first));
  if (second) outputs.push_back(std::move(*second));
  const std::string report =
      trial.judge(outputs, false).report(task_flags(find_algorithm(trial.problem().name), trial.task()));
  if (!report.empty()) RC_FAIL(report);
}

/// Exact for every type.
std::vector<long double> numbers(const Array& array) {
  return with_type(array.type(),
                   [&]<class T>(T) { return std::vector<long double>(array.as<T>().begin(), array.as<T>().end()); });
}

Array picked(const Array& from, const std::vector<uint64_t>& indices) {
  Array result(from.type(), {indices.size()});
  const uint32_t size = size_of(from.type());
  for (uint64_t i = 0; i < indices.size(); ++i) {
    std::ranges::copy(from.bytes().subspan(indices[i] * size, size), result.bytes().begin() + ptrdiff_t(i * size));
  }
  return result;
}

TEST_CASE("the references of sort and unique agree with a stable comparison sort") {
  holds([] {
    const Task task{one_of(all_types), {any_count(18)}, {option::value_type(one_of(all_types))}};
    const Input input = any_input();
    const Trial sort(find_problem("sort"), task, input);
    const std::vector<long double> keys = numbers(sort.inputs()[0]);
    const auto before = [&](uint64_t i, uint64_t j) {
      return std::isnan(keys[j]) ? !std::isnan(keys[i]) : keys[i] < keys[j];
    };
    std::vector<uint64_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), before);
    agree(sort, picked(sort.inputs()[0], order), picked(sort.inputs()[1], order));

    order.erase(std::unique(order.begin(), order.end(), std::not_fn(before)), order.end());
    const Trial unique(find_problem("unique"), {task.type, task.shape}, input);
    agree(unique, picked(unique.inputs()[0], order), Array::of<uint32_t>({uint32_t(order.size())}));
  });
}

TEST_CASE("the references of scan and reduce agree with one serial loop") {
  holds([] {
    Task task = any_task("scan", 17);
    task.set(option::exclusive, false);
    const Input input = any_input();
    const Trial scan(find_problem("scan"), task, input);
    Array prefix = scan.inputs()[0].clone();
    with_type(task[option::op] == Op::sum ? sum_type(task.type) : task.type, [&]<class T>(T) {
      const std::span<T> x = prefix.as<T>();
      std::conditional_t<std::is_integral_v<T>, T, long double> running = x[0];
      for (T& element : x.subspan(1)) {
        if (task[option::op] == Op::sum) {
          running += element;
        } else if (std::isnan(element) || (task[option::op] == Op::min ? element < running : element > running)) {
          running = element;
        }
        element = T(running);
      }
    });
    agree(Trial(find_problem("reduce"), task, input), picked(prefix, {prefix.size() - 1}));
    agree(scan, std::move(prefix));
  });
}

TEST_CASE("the reference of transpose agrees with its definition") {
  holds([] {
    const Trial trial(find_problem("transpose"), any_task("transpose", 16), any_input());
    const uint64_t columns = trial.task().shape.back();
    const uint64_t rows = *(trial.task().shape.end() - 2);
    std::vector<uint64_t> sources(trial.inputs()[0].size());
    for (uint64_t i = 0; i < sources.size(); ++i) {
      sources[i] = i / (rows * columns) * (rows * columns) + i % rows * columns + i / rows % columns;
    }
    agree(trial, picked(trial.inputs()[0], sources));
  });
}

std::vector<long double> plain_stencil_step(const std::vector<long double>& cells, const Task& task) {
  std::vector<long double> next(cells.size());
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    long double around = 0;
    int64_t stride = std::ssize(cells);
    for (const uint64_t axis_extent : task.shape) {
      const auto extent = int64_t(axis_extent);
      stride /= extent;
      const int64_t at = i / stride % extent;
      for (int64_t to : {at - 1, at + 1}) {
        if (task[option::boundary] == Boundary::clamp) to = std::clamp<int64_t>(to, 0, extent - 1);
        if (task[option::boundary] == Boundary::periodic) to = (to + extent) % extent;
        if (to >= 0 && to < extent) around += cells[i + (to - at) * stride];
      }
    }
    next[i] = task[option::weights][0] * cells[i] + task[option::weights][1] * around;
  }
  return next;
}

TEST_CASE("the reference of stencil agrees with its definition") {
  holds([] {
    const Trial trial(find_problem("stencil"), any_task("stencil", 12), any_input());
    std::vector<long double> cells = numbers(trial.inputs()[0]);
    for (uint32_t step = 0; step < trial.task()[option::steps]; ++step) cells = plain_stencil_step(cells, trial.task());
    with_float_type(trial.task().type, [&]<class T>(T) { agree(trial, Array::of<T>({cells.begin(), cells.end()})); });
  });
}

// Lengths either side of 2^16, which decides how the cores share the work.
TEST_CASE("the references of scatter and histogram agree with one serial loop") {
  for (const auto& [count, length] :
       {std::pair<uint32_t, uint32_t>{0, 3}, {140001, 7}, {140001, 70001}, {30011, 140001}}) {
    const Task task{Type::f32, {count}, {option::bins(length), option::length(length)}};
    const Trial scatter(find_problem("scatter"), task, {});
    const Array& indices = scatter.inputs()[1];
    std::vector<float> sums(length);
    std::vector<uint32_t> counts(length);
    for (uint32_t i = 0; i < count; ++i) {
      sums[indices.as<uint32_t>()[i]] += scatter.inputs()[0].as<float>()[i];
      ++counts[indices.as<uint32_t>()[i]];
    }
    const Expected& expected = scatter.expected()[0];
    CHECK(compare("sums", Array::of(sums), expected.values, expected.tolerance).summary() == "sums: right");
    // One more rounding is within the bound of a sum, but a lone term, or none, must be exact.
    for (float& sum : sums) sum = sum == 0 ? 1 : std::nextafter(sum, 0.F);
    CHECK(compare("sums", Array::of(sums), expected.values, expected.tolerance).wrong ==
          std::ranges::count_if(counts, [](uint32_t terms) { return terms < 2; }));

    Instance instance{task};
    instance.inputs.push_back(indices.clone());
    CHECK(difference(find_problem("histogram").reference(instance)[0].values, Array::of(counts)).identical());
  }
}

TEST_CASE("generated data is what its distribution says, and depends on the seed alone") {
  holds([] {
    const Type type = one_of(all_types);
    const uint64_t count = 1000 + any_count(14);
    const uint64_t seed = below(1000000);
    const auto made = [&](Distribution distribution, uint64_t from) {
      return numbers(generate_array(type, {count}, {distribution, from}, Use::keys));
    };
    const auto commonest = [](std::vector<long double> values) {
      std::ranges::sort(values);
      return uint64_t(std::ranges::count(values, values[0]));
    };
    CHECK(made(Distribution::uniform, seed) == made(Distribution::uniform, seed));
    CHECK(made(Distribution::uniform, seed) != made(Distribution::uniform, seed + 1));
    CHECK(commonest(made(Distribution::uniform, seed)) < 3);
    CHECK(commonest(made(Distribution::skewed, seed)) > count / 20);
    CHECK(commonest(made(Distribution::equal, seed)) == count);
    CHECK(std::ranges::is_sorted(made(Distribution::sorted, seed)));
    CHECK(std::ranges::is_sorted(made(Distribution::reversed, seed), std::greater()));
    CHECK(commonest(made(Distribution::sorted, seed)) < 3);
    const auto narrow = std::ranges::minmax(made(Distribution::narrow, seed));
    CHECK((narrow.min >= 0 && 8 * narrow.max > count && 4 * narrow.max < count));
    CHECK(std::ranges::max(numbers(generate_below(bits_of(type), {count}, any_input(), 77))) < 77);
  });
}

TEST_CASE("parallel loops cover each index once, and pass an exception on") {
  holds([] {
    std::vector<int> visits(below(5000));
    const auto visit = [&](uint64_t begin, uint64_t end) {
      for (uint64_t i = begin; i < end; ++i) ++visits[i];
    };
    parallel_for(visits.size(), visit, any_count(8));
    CHECK(std::ranges::count(visits, 1) == visits.size());
  });
  const auto fail_once = [](uint64_t i) {
    if (i == 50) throw Error(Failure::usage, "fifty");
  };
  CHECK_THROWS_WITH(parallel_tasks(100, fail_once), "fifty");
}

TEST_CASE("the tuned kernels are right on random shapes, types and values" * doctest::test_suite("compute")) {
  for (const std::string algorithm : {"add", "reduce", "scan", "transpose", "stencil", "unique", "sort"}) {
    std::vector<Contender> tuned = test::contenders(find_algorithm(algorithm));
    std::erase_if(tuned, [](const Contender& who) { return who.variant->name != "tuned"; });
    holds([&] {
      const Conformance suite{&find_problem(algorithm), tuned, [](const CaseResult& result) {
                                if (result.row.status != Status::pass)
                                  RC_FAIL(result.row.reason + "\n" + result.report);
                              }};
      const Case one{any_task(algorithm, 15), any_input()};
      if (test::is_left_out(one.task.type)) return;
      for (const Tally& tally : suite.run(std::array{one})) CHECK(tally.passed == 1);
    });
  }
}

}  // namespace
}  // namespace twinbench
