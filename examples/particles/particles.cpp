// Moving a program between the APIs one stage at a time: a bounding box, neighbours and SPH density over shared
// arrays, with each stage in either API. It runs every placement, checks it against the CPU and times it, and then
// times a bare hand-over beside a copy through the host. With no CUDA device it runs in Vulkan alone.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <twinbench/calls.hpp>
#include <twinbench/interop.hpp>
#include <twinbench/vulkan.hpp>
#ifdef WITH_CUDA
#include <twinbench/cuda_adopt.hpp>
#endif

#include "density.hpp"

namespace tb = twinbench;

namespace {

constexpr uint32_t density_spirv[] = {
#include "density.comp.inc"
};
constexpr DensityParams params{.count = 4000, .radius = 0.125F, .scale = 0.2F};

struct Arrays {
  tb::SharedArray<float> points;
  tb::SharedArray<float> corners;
  tb::SharedArray<uint64_t> offsets;
  tb::SharedArray<uint32_t> indices;
  tb::SharedArray<float> densities;
};

/// The program's own kernel as a stage: a launch in CUDA, and a plan of one dispatch in Vulkan.
std::unique_ptr<tb::Prepared> prepare_density(tb::Device& device, const Arrays& arrays) {
#ifdef WITH_CUDA
  if (device.capabilities().api == tb::Api::cuda) {
    return tb::cuda::prepare(device, [&](tb::cuda::Stream stream) {
      using tb::cuda::data;
      launch_density(data(arrays.points.on(device)), data(arrays.offsets.on(device)), data(arrays.indices.on(device)),
                     data(arrays.densities.on(device)), params, stream);
    });
  }
#endif
  const tb::Memory memory{{arrays.points.on(device).region(), arrays.offsets.on(device).region(),
                           arrays.indices.on(device).region(), arrays.densities.on(device).region()}};
  std::vector<tb::Argument> arguments;
  for (uint32_t i = 0; i < 4; ++i) arguments.push_back(tb::storage({i, 0, memory.operands[i].bytes}));
  arguments.push_back(tb::value(params));
  const auto spirv = std::as_bytes(std::span(density_spirv));
  const auto code = std::make_shared<tb::KernelCode>(tb::KernelCode{{spirv.begin(), spirv.end()}});
  tb::PlanBuilder plan(device.capabilities());
  plan.dispatch({{.name = "density", .code = code}, {(params.count + 127) / 128, 1, 1}, {128, 1, 1}, arguments});
  return device.prepare(plan.finish(), memory);
}

/// All three stages, prepared in one API.
struct Stages {
  Stages(tb::Device& device, const Arrays& arrays) {
    const tb::Span<float> points = arrays.points.on(device);
    const tb::Call box = tb::bbox(points, arrays.corners.on(device));
    const tb::Call search = tb::neighbors(points, params.radius, arrays.offsets.on(device), arrays.indices.on(device));
    scratch = {device, std::max(box.scratch_bytes(device), search.scratch_bytes(device))};
    prepared = {box.prepare(device, scratch), search.prepare(device, scratch), prepare_density(device, arrays)};
  }

  tb::DeviceArray<std::byte> scratch;
  std::array<std::unique_ptr<tb::Prepared>, 3> prepared;
};

struct Answer {
  std::vector<float> corners{1, 1, 1, 0, 0, 0};
  std::vector<uint64_t> offsets{0};
  std::vector<double> densities;
};

Answer solve_on_cpu(const std::vector<float>& points) {
  Answer answer;
  for (size_t i = 0; i < points.size(); i += 3) {
    for (size_t axis = 0; axis < 3; ++axis) {
      answer.corners[axis] = std::min(answer.corners[axis], points[i + axis]);
      answer.corners[3 + axis] = std::max(answer.corners[3 + axis], points[i + axis]);
    }
    double sum = 0;
    uint64_t within = 0;
    const float* own = &points[i];
    for (const float* other = points.data(); other != points.data() + points.size(); other += 3) {
      const double x = other[0] - own[0];
      const double y = other[1] - own[1];
      const double z = other[2] - own[2];
      const double weight = 1 - (x * x + y * y + z * z) / (params.radius * params.radius);
      if (weight < 0) continue;
      sum += weight * weight * weight;
      ++within;
    }
    answer.offsets.push_back(answer.offsets.back() + within - 1);
    answer.densities.push_back(params.scale * sum);
  }
  return answer;
}

template <class T>
void clear(tb::Device& device, const tb::SharedArray<T>& array) {
  tb::upload(device, std::vector<T>(array.on(device).size()), array.on(device));
}

bool is_right(tb::Device& device, const Arrays& arrays, const Answer& answer) {
  const auto close = [](double wanted, float found) { return std::abs(found - wanted) <= 1e-5 * wanted; };
  return tb::download(device, arrays.corners.on(device)) == answer.corners &&
         tb::download(device, arrays.offsets.on(device)) == answer.offsets &&
         std::ranges::equal(answer.densities, tb::download(device, arrays.densities.on(device)), close);
}

double median_microseconds(const std::function<void()>& work) {
  std::array<double, 9> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The CUDA device that is the same GPU, or null.
std::unique_ptr<tb::Device> open_cuda([[maybe_unused]] const tb::Device& vulkan) {
#ifdef WITH_CUDA
  const tb::Survey survey = tb::cuda::survey();
  for (uint32_t i = 0; i < survey.devices.size(); ++i) {
    if (survey.devices[i].capabilities.uuid == vulkan.capabilities().uuid) return tb::cuda::open({.index = i});
  }
#endif
  std::printf("CUDA does not have %s, so Vulkan runs alone.\n", vulkan.capabilities().name.c_str());
  return nullptr;
}

/// A round trip to CUDA and back, with no work there.
void time_hand_over(tb::Interop& interop, tb::Device& vulkan, tb::Device& cuda) {
  constexpr size_t bytes = size_t{64} << 20;
  const auto shared = interop.allocate<std::byte>(bytes);
  const auto idle = cuda.prepare({}, {});
  tb::Sequence round_trip = interop.sequence({idle.get()});
  const double sharing = median_microseconds([&] { round_trip.run(); });

  const tb::Buffer copy = cuda.allocate(bytes);
  std::vector<std::byte> host(bytes);
  const double copying = median_microseconds([&] {
    vulkan.download(host.data(), shared.on(vulkan).region());
    cuda.upload(copy.region(), host.data());
    cuda.download(host.data(), copy.region());
    vulkan.upload(shared.on(vulkan).region(), host.data());
  });
  std::printf("64 MiB to CUDA and back: %.0f us shared, %.0f us through the host\n", sharing, copying);
}

}  // namespace

int main() try {
  const auto vulkan = tb::vulkan::open();
  const auto cuda = open_cuda(*vulkan);
  tb::Interop interop(*vulkan, cuda.get());

  // 1. Scatter the particles. On a lattice of 1/1024 their distances are exact, so no neighbour is in doubt.
  std::vector<float> points(size_t{3} * params.count);
  uint32_t state = 1;
  for (float& coordinate : points) coordinate = float((state = state * 1664525 + 1013904223) >> 22) / 1024;
  Arrays arrays{.points = interop.allocate<float>(points.size()),
                .corners = interop.allocate<float>(6),
                .offsets = interop.allocate<uint64_t>(params.count + 1),
                .densities = interop.allocate<float>(params.count)};
  tb::upload(*vulkan, points, arrays.points.on(*vulkan));

  // 2. Count the neighbours once, to learn the room that their indices need.
  tb::neighbors(arrays.points.on(*vulkan), params.radius, arrays.offsets.on(*vulkan)).run(*vulkan);
  arrays.indices = interop.allocate<uint32_t>(tb::download(*vulkan, arrays.offsets.on(*vulkan)).back());

  // 3. Prepare each stage in each API.
  std::vector<Stages> sides;
  sides.emplace_back(*vulkan, arrays);
  if (cuda) sides.emplace_back(*cuda, arrays);

  // 4. Run each placement: bit i of its number says whether stage i is CUDA's.
  const Answer answer = solve_on_cpu(points);
  std::printf("%-10s %-10s %-10s %s\n", "box", "neighbours", "density", "wall time");
  for (size_t placement = 0; placement < (cuda ? 8 : 1); ++placement) {
    std::vector<const tb::Prepared*> stages;
    for (size_t i = 0; i < 3; ++i) {
      const size_t side = placement >> i & 1;
      stages.push_back(sides[side].prepared[i].get());
      std::printf("%-10s ", side == 0 ? "vulkan" : "cuda");
    }
    clear(*vulkan, arrays.corners);
    clear(*vulkan, arrays.offsets);
    clear(*vulkan, arrays.indices);
    clear(*vulkan, arrays.densities);
    tb::Sequence pipeline = interop.sequence(stages);
    pipeline.run();
    if (!is_right(*vulkan, arrays, answer)) {
      std::puts("wrong");
      return 1;
    }
    std::printf("%.0f us\n", median_microseconds([&] { pipeline.run(); }));
  }
  if (cuda) time_hand_over(interop, *vulkan, *cuda);
  return 0;
} catch (const tb::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
