#include "tests/support/fake_gpu.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "params/core.h"
#include "twinbench/error.hpp"

namespace twinbench::test {
namespace {

constexpr double empty_kernel_us = 2;
constexpr double copied_bytes_per_us = 1000;

std::span<uint32_t> words_of(Region region) { return {std::bit_cast<uint32_t*>(region.address), region.bytes / 4}; }

class FakePlan final : public Prepared {
 public:
  FakePlan(FakeGpu& gpu, Api api, Plan plan, Memory memory)
      : gpu_(gpu), api_(api), plan_(std::move(plan)), memory_(std::move(memory)) {}

  void run() override { execute(false); }
  [[nodiscard]] std::vector<KernelResources> resources() const override { return {{plan_.steps.at(0).label(), 24, 0}}; }

  double execute(bool timed) const {  // NOLINT(modernize-use-nodiscard): an untimed run has no use for its time
    double microseconds = 0;
    for (const Step& step : plan_.steps)
      microseconds += std::visit([&](auto& work) { return execute(work, timed); }, step.work);
    return microseconds;
  }

 private:
  [[nodiscard]] double execute(const Native& call, bool timed) const {
    Dispatch dispatch{{call.name}};
    for (const View& view : call.views) dispatch.arguments.push_back(address(view));
    return execute(dispatch, timed);
  }

  [[nodiscard]] double execute(const Dispatch& dispatch, bool timed) const {
    if (!gpu_.lasting_fault.empty()) throw Error(Failure::device, gpu_.lasting_fault);
    FakeLaunch launch{api_, dispatch.kernel.name, {}, timed};
    gpu_.log.push_back((api_ == Api::cuda ? "cuda " : "vulkan ") + launch.kernel + (timed ? " timed" : ""));
    auto& buffers = launch.buffers;
    for (const Argument& argument : dispatch.arguments) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      if (buffer != nullptr) buffers.push_back(words_of(memory_.resolve(buffer->view)));
    }
    if (launch.kernel == "core/fill") {
      FillParams fill{};
      std::memcpy(&fill, std::get<ValueArgument>(dispatch.arguments.at(1)).bytes.data(), sizeof fill);
      std::ranges::fill(buffers[0], fill.word);
    }
    // Only a copy's time matters here, and moving the bytes would make the tests slow.
    if (launch.kernel == "core/copy") return double(2 * buffers[0].size_bytes()) / copied_bytes_per_us;
    if (launch.kernel.starts_with("core/")) return empty_kernel_us;

    gpu_.before_kernel(launch);
    for (size_t i = 0; i < buffers[2].size() && !launch.skip; ++i) buffers[2][i] = buffers[0][i] + buffers[1][i];
    gpu_.after_kernel(launch);
    return launch.microseconds;
  }

  FakeGpu& gpu_;
  Api api_;
  Plan plan_;
  Memory memory_;
};

class FakeStopwatch final : public Stopwatch {
 public:
  FakeStopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples)
      : untimed_(dynamic_cast<const FakePlan*>(untimed)),
        timed_(dynamic_cast<const FakePlan&>(timed)),
        samples_(samples) {}

  std::vector<double> measure() override {
    std::vector<double> times(samples_);
    for (double& time : times) {
      if (untimed_ != nullptr) untimed_->execute(false);
      time = timed_.execute(true);
    }
    return times;
  }

 private:
  const FakePlan* untimed_;
  const FakePlan& timed_;
  uint32_t samples_;
};

class FakeDevice final : public Device {
 public:
  FakeDevice(FakeGpu& gpu, const Survey& survey, const DeviceOptions& options)
      : gpu_(gpu), capabilities_(survey.devices.at(choose_device(survey, options)).capabilities) {
    capabilities_.limits = capabilities_.limits.within(options.imposed);
  }

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  [[nodiscard]] uint64_t free_bytes() const override { return capabilities_.memory_bytes; }

  Buffer allocate(uint64_t bytes) override {
    gpu_.on_allocate(capabilities_.api, bytes);
    ++gpu_.allocations;
    auto* words = new uint32_t[bytes / 4 + 1];
    return {{0, 0, std::bit_cast<uint64_t>(words), bytes}, [words] { delete[] words; }};
  }
  void upload(Region target, const void* source) override {
    std::memcpy(words_of(target).data(), source, target.bytes);
  }
  void download(void* target, Region source) override { std::memcpy(target, words_of(source).data(), source.bytes); }

  void compile(const Plan& /*plan*/) override {}
  std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) override {
    return std::make_unique<FakePlan>(gpu_, capabilities_.api, plan, memory);
  }
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override {
    return std::make_unique<FakeStopwatch>(untimed, timed, samples);
  }

 private:
  FakeGpu& gpu_;
  Capabilities capabilities_;
};

Backend fake_backend(FakeGpu& gpu, Api api, const Survey& survey) {
  return {api, [&] { return survey; },
          [&](const DeviceOptions& options) { return std::make_unique<FakeDevice>(gpu, survey, options); }};
}

const Variant* fake_vendor(std::string_view algorithm) {
  static const Variant add{
      "library", "A library's add", {Type::u32, Type::f32}, [](PlanBuilder& plan, const Task&, Views views) {
        const std::string call = plan.setting(call_setting, 0, {0, 1}) == 0 ? "add" : "add_pairs";
        plan.name_baseline("fake::" + call, "Fake 1.0");
        plan.native({"vendor/" + call, {views[0], views[1], views[2], plan.scratch(1000)}});
      }};
  return algorithm == "add" ? &add : nullptr;
}

}  // namespace

FakeGpu::FakeGpu()
    : cuda{{device(Api::cuda, "Fake GPU", "aaaa")}},
      vulkan{{device(Api::vulkan, "Fake GPU", "aaaa")}},
      backends{fake_backend(*this, Api::cuda, cuda), fake_backend(*this, Api::vulkan, vulkan)} {
  backends.front().other_route = fake_vendor;
}

Survey::Entry FakeGpu::device(Api api, const std::string& name, const std::string& uuid, bool software) {
  Capabilities caps{.api = api, .name = name, .uuid = uuid, .driver = "fake driver", .software = software};
  caps.l2_bytes = api == Api::cuda ? 1 << 18 : 0;
  caps.memory_bytes = 32 << 20;
  caps.limits = Limits::none();
  return {caps};
}

}  // namespace twinbench::test
