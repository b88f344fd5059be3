// The indexing lesson: how threads are numbered and grouped, and the order in which workgroups really start.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::indexing {
namespace {

struct Geometry {
  const char* name;
  Dim3 grid;
  Dim3 block;
  uint32_t shown_group;  ///< The table follows one thread of this workgroup.
};

constexpr std::array<Geometry, 3> geometries{
    {{"1D", {3, 1, 1}, {40, 1, 1}, 2}, {"2D", {3, 2, 1}, {8, 8, 1}, 5}, {"3D", {3, 2, 2}, {8, 4, 2}, 8}}};
constexpr uint32_t shown_thread = 37;
constexpr uint32_t runs = 3;

uint32_t volume(const Dim3& extents) { return extents[0] * extents[1] * extents[2]; }
Dim3 unflatten(uint32_t i, const Dim3& extents) {
  return {i % extents[0], i / extents[0] % extents[1], i / extents[0] / extents[1]};
}
std::string triple(const Dim3& v) { return fmt::format("{}, {}, {}", v[0], v[1], v[2]); }

Dim3 group_of(const Whereabouts& w) { return {w.group_x, w.group_y, w.group_z}; }
Dim3 thread_of(const Whereabouts& w) { return {w.thread_x, w.thread_y, w.thread_z}; }
Dim3 global_of(const Whereabouts& w) { return {w.global_x, w.global_y, w.global_z}; }

/// Every thread knows its place, and no two of a workgroup share a lane of one subgroup.
bool consistent(const std::vector<Whereabouts>& records, const Geometry& geometry, uint32_t width) {
  std::set<Dim3> seats;
  for (uint32_t i = 0; i < records.size(); ++i) {
    const Whereabouts& w = records[i];
    const Dim3 group = unflatten(i / volume(geometry.block), geometry.grid);
    const Dim3 thread = unflatten(i % volume(geometry.block), geometry.block);
    Dim3 global{};
    for (size_t axis = 0; axis < 3; ++axis) global[axis] = group[axis] * geometry.block[axis] + thread[axis];
    if (group_of(w) != group || thread_of(w) != thread || global_of(w) != global) return false;
    if (w.lane >= width || !seats.insert({i / volume(geometry.block), w.subgroup, w.lane}).second) return false;
  }
  return true;
}

/// Returns how many threads were not where rows of `width` threads would put them.
uint32_t measure_geometry(Bench& bench, const Geometry& geometry) {
  const uint32_t threads = volume(geometry.block);
  const uint32_t width = bench.capabilities().subgroup_width;
  const View view = bench.allocate(uint64_t{volume(geometry.grid)} * threads * sizeof(Whereabouts) / 4);
  bench.poison(view);
  bench.run([&](PlanBuilder& plan) {
    plan.dispatch({{"lessons/whereami", Type::u32, {geometry.block.begin(), geometry.block.end()}},
                   geometry.grid,
                   geometry.block,
                   {storage(view)}});
  });
  const auto records = bench.fetch<Whereabouts>(view);
  const std::string name = geometry.name;
  bench.expect(consistent(records, geometry, width), name + ": a thread reported the wrong place");

  const Whereabouts& shown = records[geometry.shown_group * threads + shown_thread];
  bench.record(name + " group", triple(group_of(shown)));
  bench.record(name + " thread", triple(thread_of(shown)));
  bench.record(name + " global", triple(global_of(shown)));
  bench.record(name + " subgroup", std::to_string(shown.subgroup));
  bench.record(name + " lane", std::to_string(shown.lane));
  if (geometry.block[1] != 1 && geometry.block[2] == 1) {
    for (uint32_t y = 0; y < geometry.block[1]; ++y) {
      std::string row;
      for (uint32_t x = 0; x < geometry.block[0]; ++x) {
        row += fmt::format("{}{}", x == 0 ? "" : " ", records[y * geometry.block[0] + x].subgroup);
      }
      bench.record(fmt::format("row {} subgroups", y), row);
    }
  }
  uint32_t elsewhere = 0;
  for (uint32_t i = 0; i < records.size(); ++i) {
    if (records[i].subgroup != i % threads / width || records[i].lane != i % threads % width) ++elsewhere;
  }
  return elsewhere;
}

void measure_order(Bench& bench) {
  std::vector<uint32_t> in_order(bench.size(4096, 256));
  std::iota(in_order.begin(), in_order.end(), 0);
  const View counter = bench.allocate(1);
  const View view = bench.allocate(in_order.size());
  const auto prepared = bench.prepare([&](PlanBuilder& plan) {
    plan.fill(counter, 0);
    plan.fill(view, ~0U);
    plan.launch({"lessons/take_ticket"}, in_order.size(), LESSON_THREADS, {storage(counter), storage(view)});
  });

  std::set<std::vector<uint32_t>> orders;
  uint32_t furthest = 0;
  for (uint32_t run = 1; run <= runs; ++run) {
    prepared->run();
    const auto tickets = bench.fetch<uint32_t>(view);
    std::vector<uint32_t> order = in_order;
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return tickets[a] < tickets[b]; });
    bool each_once = true;
    std::string first;
    for (uint32_t turn = 0; turn < order.size(); ++turn) {
      each_once = each_once && tickets[order[turn]] == turn;
      furthest = std::max(furthest, std::max(turn, order[turn]) - std::min(turn, order[turn]));
      if (turn < 8) first += fmt::format("{}{}", turn == 0 ? "" : " ", order[turn]);
    }
    bench.expect(each_once, "the workgroups did not take one ticket each");
    bench.record(fmt::format("run {} first", run), first);
    orders.insert(std::move(order));
  }
  bench.record("groups", double(in_order.size()));
  bench.record("furthest", furthest);
  bench.record("orders", double(orders.size()));
}

void measure(Bench& bench) {
  uint32_t elsewhere = 0;
  for (const Geometry& geometry : geometries) elsewhere += measure_geometry(bench, geometry);
  bench.record("elsewhere", elsewhere);
  bench.record("width", bench.capabilities().subgroup_width);
  measure_order(bench);
}

DataTable names_table(const Sheet& sheet) {
  DataTable table{"What one thread saw in each of three launches, in " + sheet.label(),
                  {"CUDA", "GLSL", "1D", "2D", "3D"}};
  const auto add = [&](const char* cuda, const char* glsl, const std::function<std::string(const Geometry&)>& text) {
    auto& row = table.rows.emplace_back(std::vector{words(cuda), words(glsl)});
    for (const Geometry& geometry : geometries) row.push_back(words(text(geometry)));
  };
  const auto seen = [&](const char* key) {
    return [&sheet, key](const Geometry& geometry) { return sheet.text(fmt::format("{} {}", geometry.name, key)); };
  };
  add("gridDim", "gl_NumWorkGroups", [](const Geometry& geometry) { return triple(geometry.grid); });
  add("blockDim", "gl_WorkGroupSize", [](const Geometry& geometry) { return triple(geometry.block); });
  add("blockIdx", "gl_WorkGroupID", seen("group"));
  add("threadIdx", "gl_LocalInvocationID", seen("thread"));
  add("blockIdx * blockDim + threadIdx", "gl_GlobalInvocationID", seen("global"));
  add("flat index: x fastest, then y", "gl_LocalInvocationIndex",
      [](const Geometry&) { return std::to_string(shown_thread); });
  add("flat index / warpSize", "gl_SubgroupID", seen("subgroup"));
  add("flat index % warpSize", "gl_SubgroupInvocationID", seen("lane"));
  return table;
}

void explain(Writeup& page) {
  std::vector<RowKey> by_row;
  std::vector<RowKey> by_run;
  for (uint32_t y = 0; y < geometries[1].block[1]; ++y) by_row.push_back({{number(y)}, fmt::format("row {}", y)});
  for (uint32_t run = 1; run <= runs; ++run) by_run.push_back({{number(run)}, fmt::format("run {}", run)});
  page.tables.push_back(names_table(page.sheets.front()));
  page.table("The warp, or subgroup, of each thread of an 8×8 block", {"y"}, by_row, {{"subgroups", ""}}, {});
  page.table("The first eight blocks to start, of " + number(page.sheets.front()["groups"]).text, {"run"}, by_run,
             {{"first", ""}}, {});
  page.say(
      "A launch is a grid of blocks (in Vulkan, workgroups), and a block is a box of threads (invocations). Every "
      "thread runs the same code, and finds its own share of the work from these numbers alone.");
  page.remark(
      page.count("width"), " threads",
      "A block runs as warps (subgroups) of {}. A block that is no multiple of that leaves lanes of its last warp "
      "idle.");
  page.conclude(
      page.count("elsewhere"), 1, "",
      "Some threads{where} were not in the warp and lane that their flat index gives. Vulkan allows that, so ask "
      "gl_SubgroupID instead of dividing.",
      "Warps were cut from the flat index{where}, so neighbours along x share one: let x follow the direction in "
      "which memory is contiguous. CUDA promises this arrangement, and Vulkan does not.");
  page.conclude(
      page.count("furthest"), 1, " places",
      "Blocks did not start in the order of their numbers: one was out by {}. So a block must not count on another "
      "having run, or even started.",
      "Every block started in its turn{where}. That is this device's habit: neither API promises any order.");
  page.conclude(page.count("orders"), 2, " different orders", "Three runs of the same launch gave {}.",
                "Three runs of the same launch gave the same order{where}.");
}

}  // namespace

Lesson lesson() {
  return {"indexing",
          "Grids, blocks, warps and threads beside GLSL's names; the order in which blocks really ran",
          "Which warp has the thread at (5, 4) of an 8×8 block? Does block 0 start first?",
          {"lessons/whereami", "lessons/take_ticket"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::indexing
