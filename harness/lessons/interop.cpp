// The interop lesson: a particle pipeline with each stage in either API, over shared memory and through the host.
#include "twinbench/interop.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/lessons/lesson.hpp"
#include "params/density.h"
#include "twinbench/calls.hpp"

namespace twinbench::lessons::interop {
namespace {

// One particle lies in each cell of a cubic lattice, at whole coordinates. So distances are exact, no neighbour is in
// doubt, and the host need only look `reach` cells away.
constexpr int cell_width = 16;
constexpr int reach = 2;
constexpr int radius = reach * cell_width;

struct Particles {
  Particles(int side, uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto cell_of = [](int i, int extent) {
      return std::array{i % extent, i / extent % extent, i / extent / extent};
    };
    for (int i = 0; i < side * side * side; ++i) {
      for (const int along : cell_of(i, side)) points.push_back(float(along * cell_width + int(random() % cell_width)));
    }
    for (size_t i = 0; i < points.size(); ++i) {
      corners[i % 3] = std::min(corners[i % 3], points[i]);
      corners[3 + i % 3] = std::max(corners[3 + i % 3], points[i]);
    }
    for (int i = 0; i < side * side * side; ++i) add_density(i, cell_of(i, side), side);
  }

  void add_density(int particle, std::array<int, 3> cell, int side) {
    double& density = densities.emplace_back(0);
    const auto from = [&](int axis) { return std::max(cell[axis] - reach, 0); };
    const auto to = [&](int axis) { return std::min(cell[axis] + reach, side - 1); };
    for (int z = from(2); z <= to(2); ++z) {
      for (int y = from(1); y <= to(1); ++y) {
        for (int other = (z * side + y) * side + from(0); other <= (z * side + y) * side + to(0); ++other) {
          double weight = 1;
          for (int axis = 0; axis < 3; ++axis) {
            const double apart = (points[3 * other + axis] - points[3 * particle + axis]) / radius;
            weight -= apart * apart;
          }
          if (weight < 0) continue;
          density += weight * weight * weight;
          if (other != particle) ++pairs;
        }
      }
    }
  }

  std::vector<float> points;
  std::vector<float> corners{INFINITY, INFINITY, INFINITY, 0, 0, 0};
  std::vector<double> densities;
  uint64_t pairs = 0;
};

enum Slot : uint32_t { points, corners, offsets, indices, densities, slot_count };
using Regions = std::array<Region, slot_count>;

constexpr size_t stage_count = 3;
const std::array<std::vector<Slot>, stage_count> reads{{{points}, {points}, {points, offsets, indices}}};
const std::array<std::vector<Slot>, stage_count> writes{{{corners}, {offsets, indices}, {densities}}};

/// Bit i says whether stage i runs in CUDA.
using Placement = uint32_t;
constexpr Placement placement_count = 1 << stage_count;
size_t side_of(Placement placement, size_t stage) { return placement >> stage & 1; }

std::string key(Placement placement) {
  std::string text;
  for (size_t i = 0; i < stage_count; ++i) {
    text.append(i == 0 ? "" : ", ").append(side_of(placement, i) == 0 ? "Vulkan" : "CUDA");
  }
  return text;
}

/// The three stages in one API. Wherever there are two sides, Vulkan's is the first.
struct ApiStages {
  ApiStages(Bench& owner, const Regions& arrays) : bench(owner), regions(arrays) {
    const Span<float> positions(regions[points]);
    const std::array calls{
        bbox(positions, Span<float>(regions[corners])),
        neighbors(positions, radius, Span<uint64_t>(regions[offsets]), Span<uint32_t>(regions[indices]))};
    Device& device = bench.device();
    scratch = {device, std::max(calls[0].scratch_bytes(device), calls[1].scratch_bytes(device))};
    for (const Call& call : calls) stages.push_back(call.prepare(device, scratch));
    const auto bound = [&](Slot slot) { return storage(bench.borrow(regions[slot])); };
    const DensityParams p{uint32_t(positions.size() / 3), 1.0F / (radius * radius)};
    stages.push_back(bench.prepare({"lessons/density", Type::f32}, ceil_div(p.count, DENSITY_THREADS),
                                   {bound(points), bound(offsets), bound(indices), bound(densities), value(p)},
                                   DENSITY_THREADS));
  }

  /// Zeros, unlike poison, are offsets and indices that a stage can follow safely if a hand-over should fail.
  void clear(Slot first) const {
    bench.run([&](PlanBuilder& plan) {
      for (uint32_t slot = first; slot < slot_count; ++slot) plan.fill(bench.borrow(regions[slot]), 0);
    });
  }

  Bench& bench;
  Regions regions;
  DeviceArray<std::byte> scratch;
  std::vector<std::unique_ptr<Prepared>> stages;
};

void copy_through_host(Device& from, Region source, Device& to, Region target, std::vector<std::byte>& host) {
  host.resize(std::max<size_t>(host.size(), source.bytes));
  from.download(host.data(), source);
  to.upload(target, host.data());
}

/// The points start in Vulkan and the results end there. An array is copied when a side first needs it.
void run_through_host(const std::vector<ApiStages>& sides, Placement placement, std::vector<std::byte>& host) {
  std::array<std::array<bool, 2>, slot_count> current{{{true, false}}};
  const auto bring = [&](Slot slot, size_t side) {
    if (std::exchange(current[slot][side], true)) return;
    const ApiStages& other = sides[1 - side];
    copy_through_host(other.bench.device(), other.regions[slot], sides[side].bench.device(), sides[side].regions[slot],
                      host);
  };
  for (size_t i = 0; i < stage_count; ++i) {
    const size_t side = side_of(placement, i);
    for (const Slot slot : reads[i]) bring(slot, side);
    sides[side].stages[i]->run();
    for (const Slot slot : writes[i]) current[slot][side] = true;
  }
  bring(corners, 0);
  bring(densities, 0);
}

/// The median wall time of a few runs of `work`, after one to warm up, in microseconds.
double median_wall_us(const std::function<void()>& work) {
  work();
  std::vector<double> times(5);
  for (double& time : times) time = wall_us(work);
  return median(times);
}

/// Checks a first run from cleared memory, and then times more.
void measure_run(const ApiStages& vulkan, const Particles& particles, const std::string& what,
                 const std::function<void()>& run) {
  Bench& bench = vulkan.bench;
  vulkan.clear(corners);
  run();
  // A weight is exact and its cube is rounded twice at most; then at most 125 positive terms are added.
  const auto close = [](double wanted, float found) { return std::abs(found - wanted) <= 128 * 0x1p-24 * wanted; };
  bench.expect(download(bench.device(), Span<float>(vulkan.regions[corners])) == particles.corners,
               what + ": the bounding box is wrong");
  bench.expect(
      std::ranges::equal(particles.densities, download(bench.device(), Span<float>(vulkan.regions[densities])), close),
      what + ": a density is wrong");
  bench.record(what + " us", median_wall_us(run));
}

void measure_pipeline(const std::vector<Bench*>& benches, std::optional<Interop> interop) {
  Bench& vulkan = *benches.front();
  const Particles particles(int(vulkan.size(64, 10)), vulkan.lab().seed);
  const uint64_t count = particles.densities.size();
  const std::array<uint64_t, slot_count> words{3 * count, 6, 2 * (count + 1), particles.pairs, count};
  vulkan.record("particles", double(count));
  const auto make_sides = [&](const std::function<Region(Bench&, uint32_t)>& region_of) {
    std::vector<ApiStages> sides;
    for (Bench* bench : benches) {
      Regions regions;
      for (uint32_t slot = 0; slot < slot_count; ++slot) regions[slot] = region_of(*bench, slot);
      sides.emplace_back(*bench, regions);
    }
    vulkan.device().upload(sides.front().regions[points], particles.points.data());
    return sides;
  };

  const auto apart = make_sides([&](Bench& bench, uint32_t slot) { return bench.region(bench.allocate(words[slot])); });
  std::vector<std::byte> host;
  for (Placement placement = 0; placement < (benches.size() == 2 ? placement_count : 1); ++placement) {
    if (benches.size() == 2) apart.back().clear(points);
    measure_run(apart.front(), particles, key(placement) + " host", [&] { run_through_host(apart, placement, host); });
  }
  if (!interop) return;

  std::vector<SharedArray<uint32_t>> arrays(slot_count);
  for (uint32_t slot = 0; slot < slot_count; ++slot) arrays[slot] = interop->allocate<uint32_t>(words[slot]);
  const auto joined = make_sides([&](Bench& bench, uint32_t slot) { return arrays[slot].on(bench.device()).region(); });
  for (Placement placement = 0; placement < placement_count; ++placement) {
    std::vector<const Prepared*> stages(stage_count);
    for (size_t i = 0; i < stage_count; ++i) stages[i] = joined[side_of(placement, i)].stages[i].get();
    Sequence sequence = interop->sequence(stages);
    measure_run(joined.front(), particles, key(placement) + " shared", [&] { sequence.run(); });
  }
}

constexpr std::array<uint32_t, 5> trip_kibibytes{4, 64, 1024, 16384, 65536};
std::string trip_key(uint32_t kibibytes) { return std::to_string(kibibytes) + " KiB"; }

/// An array goes to CUDA, which writes its first word, and comes back.
void measure_round_trips(Bench& vulkan, Bench& cuda, Interop interop) {
  std::vector<std::byte> host;
  for (const uint32_t kibibytes : trip_kibibytes) {
    const auto array = interop.allocate<uint32_t>(uint64_t{kibibytes} * 256);
    const Region here = array.on(vulkan.device()).region();
    const Buffer there = cuda.device().allocate(here.bytes);
    const auto marking = [&](Region target) {
      return cuda.prepare([&](PlanBuilder& plan) { plan.fill(cuda.borrow(target.slice(0, 4)), kibibytes); });
    };
    const auto measure_trip = [&](const std::string& what, const std::function<void()>& trip) {
      const Answer marked{vulkan.borrow(here.slice(0, 4)), [&](uint32_t) { return kibibytes; }};
      vulkan.poison(marked.output);
      vulkan.record(what + " us", median_wall_us(trip));
      vulkan.check(what, marked);
    };
    const auto in_place = marking(array.on(cuda.device()).region());
    Sequence sequence = interop.sequence({in_place.get()});
    measure_trip(trip_key(kibibytes) + " shared", [&] { sequence.run(); });
    const auto in_copy = marking(there.region());
    measure_trip(trip_key(kibibytes) + " host", [&] {
      copy_through_host(vulkan.device(), here, cuda.device(), there.region(), host);
      in_copy->run();
      copy_through_host(cuda.device(), there.region(), vulkan.device(), here, host);
    });
  }
}

void measure(Lab& lab) {
  Bench* vulkan = lab.find(Api::vulkan);
  Bench* cuda = lab.find(Api::cuda);
  if (vulkan == nullptr) throw Error(Failure::unavailable, "the interop lesson needs Vulkan, which owns the memory");
  if (cuda == nullptr) {
    vulkan->record("obstacle", "CUDA is not available, or --route left it out");
    return measure_pipeline({vulkan}, {});
  }
  std::optional<Interop> interop;
  try {
    interop.emplace(vulkan->device(), &cuda->device());
  } catch (const Error& error) {
    if (error.failure() != Failure::unavailable) throw;
    vulkan->record("obstacle", error.what());
  }
  measure_pipeline({vulkan, cuda}, interop);
  if (interop) measure_round_trips(*vulkan, *cuda, *interop);
}

/// Wall times belong to neither API, so the columns are not `tabulate`'s.
void add_table(Writeup& page, const Sheet& sheet, DataTable table, const std::vector<RowKey>& rows) {
  table.headings.insert(table.headings.end(), {"copies through the host, µs", "shared, µs"});
  for (const RowKey& row : rows) {
    if (std::isnan(sheet[row.key + " host us"])) continue;
    table.rows.push_back(
        {row.leading.front(), number(sheet[row.key + " host us"]), number(sheet[row.key + " shared us"])});
  }
  table.chart->series = {1, 2};
  table.chart->y_label = "wall time, µs";
  table.chart->log_y = true;
  if (!table.rows.empty()) page.tables.push_back(std::move(table));
}

void explain(Writeup& page) {
  const Sheet& sheet = page.sheets.back();
  std::vector<RowKey> placements;
  for (Placement each = 0; each < placement_count; ++each) placements.push_back({{words(key(each))}, key(each)});
  add_table(page, sheet,
            {.title = "Wall time of the pipeline for " + number(sheet["particles"]).text + " particles",
             .headings = {"box, neighbours, density"},
             .chart = Chart{}},
            placements);
  const auto trips = map_each(trip_kibibytes, [](uint32_t n) { return RowKey{{number(n)}, trip_key(n)}; });
  add_table(page, sheet,
            {.title = "Wall time to take an array from Vulkan to CUDA and back",
             .headings = {"KiB"},
             .chart = Chart{.kind = Chart::Kind::lines, .log_x = true}},
            trips);

  page.say(
      "Vulkan can export an allocation and a timeline semaphore as file descriptors, and CUDA can import them. Both "
      "then address the same bytes, and a hand-over is one API signalling a value that the other waits for. Without "
      "that, each array that a stage needs crosses the bus twice: down to the host, and up again.");
  if (!sheet.text("obstacle").empty()) {
    page.say("Nothing was shared here: " + sheet.text("obstacle") + ".");
  }
  const auto ratio = [&](const std::string& numerator, const std::string& denominator) {
    Readings figures = page.ratio(numerator + " us", denominator + " us");
    for (Reading& figure : figures) figure.api = "this run";
    return figures;
  };
  const std::string small = trip_key(trip_kibibytes.front());
  const std::string large = trip_key(trip_kibibytes.back());
  page.conclude(
      ratio(large + " host", large + " shared"), 2, "×",
      "Copying 64 MiB there and back multiplied the time of sharing it by {}: sharing moves no data.",
      "Copying 64 MiB there and back multiplied the time of sharing it by only {}, so sharing saves little here.");
  page.conclude(
      ratio(small + " shared", small + " host"), 1, "×",
      "For 4 KiB, sharing was no faster: the time of copying, multiplied by {}. A hand-over has a fixed price "
      "however little passes, so move neighbouring stages together.",
      "Even for 4 KiB, sharing was faster: the time of copying, multiplied by {}.");
  page.conclude(
      ratio(key(0b010) + " shared", key(0) + " shared"), 1.25, "×",
      "Running only the neighbour search in CUDA multiplied the pipeline's time by {}. That is two hand-overs, "
      "and any gap between the APIs' own speeds, which the first and last rows show: a half-ported program is a step "
      "on the way, not the place to stop.",
      "Running only the neighbour search in CUDA multiplied the pipeline's time by {}: at this size, two "
      "hand-overs are no reason to keep a stage out of either API.");
}

}  // namespace

Lesson lesson() {
  return {"interop",
          "A particle pipeline with stages in either API: shared memory against copies through the host",
          "What does it cost to hand an array from one API to the other, with a copy and without?",
          {"lessons/density"},
          measure,
          explain};
}

}  // namespace twinbench::lessons::interop
