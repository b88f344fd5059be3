// Sharing between the APIs. Without an NVIDIA GPU, only Vulkan's half and the order of the hand-overs can be tested.
#include "twinbench/interop.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sched.h>

#include <filesystem>

#include "harness/lessons/lesson.hpp"
#include "sharing.hpp"
#include "tests/support/devices.hpp"
#include "twinbench/calls.hpp"

namespace twinbench {
namespace {

using doctest::Contains;
using std::vector;

TEST_CASE("stages in either API see each other's writes, in every placement and on every run") {
  const vector<Device*> devices = test::devices();
  Device& vulkan = *devices.front();
  Interop interop(vulkan, test::cuda_device());
  constexpr uint32_t n = 100003;
  const std::array arrays{interop.allocate<uint32_t>(n), interop.allocate<uint32_t>(n)};
  for (uint32_t placement = 0; placement < (devices.size() == 2 ? 8 : 1); ++placement) {
    vector<std::unique_ptr<Prepared>> stages;
    for (uint32_t i = 0; i < 3; ++i) {
      Device& device = *devices[placement >> i & 1];
      const Span<uint32_t> source = arrays[i % 2].on(device);
      stages.push_back(add(source, source, arrays[1 - i % 2].on(device)).prepare(device, {}));
    }
    Sequence sequence = interop.sequence({stages[0].get(), stages[1].get(), stages[2].get()});
    for (const uint32_t start : {placement + 1, placement + 100}) {
      upload(vulkan, vector(n, start), arrays[0].on(vulkan));
      sequence.run();
      CHECK(download(vulkan, arrays[1].on(vulkan)) == vector(n, 8 * start));
    }
  }
}

TEST_CASE("the interop lesson checks every placement that the machine has") {
  const Machine machine({.validate = test::flags().validation});
  const lessons::LessonResult findings = lessons::run_lesson(lessons::find_lesson("interop"), machine, 1);
  CHECK(findings.mismatches.empty());
  // Two results for each of eight placements, and five round trips: all of them both shared and copied.
  CHECK(findings.checks == (machine.devices().size() == 2 ? 2 * (2 * 8 + 5) : 2));
  CHECK(machine.validation_messages() == 0);
}

/// Keeps all of the process's threads on one core. There a thread that is woken preempts its waker, which makes the
/// rare order of a race the common one.
class OnOneCore {
 public:
  OnOneCore() {
    REQUIRE(sched_getaffinity(0, sizeof before_, &before_) == 0);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    allow(one);
  }
  OnOneCore(OnOneCore&&) = delete;
  ~OnOneCore() { allow(before_); }

 private:
  static void allow(const cpu_set_t& cores) {
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      sched_setaffinity(std::stoi(thread.path().filename()), sizeof cores, &cores);
    }
  }

  cpu_set_t before_{};
};

TEST_CASE("Vulkan exports memory, releases and acquires it, and is freed from a wait that nothing will end") {
  Device& device = test::vulkan_device();
  auto& exporter = dynamic_cast<Exporter&>(device);
  int number = -1;
  {
    const ExportedMemory memory = exporter.export_memory(32);
    number = memory.descriptor.number();
    CHECK(fcntl(number, F_GETFD) != -1);
    const Span<int> both(memory.buffer.region());
    const auto up = add(both.first(4), both.first(4), both.subspan(4, 4)).prepare(device, {});
    const auto down = add(both.subspan(4, 4), both.subspan(4, 4), both.first(4)).prepare(device, {});
    const auto timeline = exporter.make_timeline(nullptr);
    const vector regions{both.region()};
    const auto before = timeline->leg({up.get()}, {}, regions);
    const auto after = timeline->leg({down.get()}, regions, {});
    // Many times, since the host's signal races with the end of the first leg.
    const OnOneCore crowded;
    for (uint64_t value = 0; value < 3000; value += 3) {
      upload(device, vector{1, 2, 3, 4}, both);
      before->submit(value);
      after->submit(value + 2);
      before->finish();
      after->abandon();
      after->finish();
      REQUIRE(download(device, both.first(4)) == vector{4, 8, 12, 16});
    }
  }
  CHECK(fcntl(number, F_GETFD) == -1);
}

/// Either API's side, which only writes down what it is asked to do.
struct PaperSide final : Device, Exporter, Importer {
  struct PaperStage final : Prepared {
    void run() override {}
    [[nodiscard]] vector<KernelResources> resources() const override { return {}; }
  };
  struct PaperLeg final : Leg {
    PaperLeg(const PaperSide& owner, std::string text) : side(owner), work(std::move(text)) {}
    void submit(uint64_t value) override { *side.log += std::to_string(value) + ":" + work + " "; }
    void finish() override {
      if (side.faulty) throw Error(Failure::device, "a fault");
    }
    void abandon() override { *side.log += "abandon " + work + " "; }
    const PaperSide& side;
    std::string work;
  };
  struct End final : Timeline {
    explicit End(const PaperSide& owner) : side(owner) {}
    [[nodiscard]] uint64_t handle() const override { return 0; }
    [[nodiscard]] std::unique_ptr<Leg> leg(vector<const Prepared*> stages, std::span<const Region> acquired,
                                           std::span<const Region> released) const override {
      return std::make_unique<PaperLeg>(side, std::string(acquired.size(), '<') + side.facts.name +
                                                  std::to_string(stages.size()) + std::string(released.size(), '>'));
    }
    const PaperSide& side;
  };

  PaperSide(const char* name, std::string& shared_log) : facts{.name = name}, log(&shared_log) {}
  [[nodiscard]] const Capabilities& capabilities() const override { return facts; }
  [[nodiscard]] uint64_t free_bytes() const override { return 0; }
  Buffer allocate(uint64_t /*bytes*/) override { return {}; }
  void upload(Region /*target*/, const void* /*source*/) override {}
  void download(void* /*target*/, Region /*source*/) override {}
  void compile(const Plan& /*plan*/) override {}
  std::unique_ptr<Prepared> prepare(const Plan& /*plan*/, const Memory& /*memory*/) override { return {}; }
  std::unique_ptr<Stopwatch> stopwatch(const Prepared*, const Prepared&, uint32_t) override { return {}; }

  [[nodiscard]] std::string obstacle() const override { return lack; }
  ExportedMemory export_memory(uint64_t /*bytes*/) override { return {{}, Descriptor(-1)}; }
  std::unique_ptr<Timeline> make_timeline(std::optional<Descriptor>* descriptor) override {
    if (descriptor != nullptr) descriptor->emplace(-1);
    return std::make_unique<End>(*this);
  }
  [[nodiscard]] bool runs(const Prepared& some) const override { return &some == &stage; }
  Buffer import_memory(ExportedMemory& /*memory*/) override { return {}; }
  std::unique_ptr<Timeline> import_timeline(Descriptor& /*descriptor*/) override {
    return std::make_unique<End>(*this);
  }

  Capabilities facts;
  std::string* log;
  PaperStage stage;
  std::string lack;
  bool faulty = false;
};

TEST_CASE("a sequence hands over only where the API changes, and begins and ends in Vulkan") {
  std::string log;
  PaperSide vulkan("V", log);
  PaperSide cuda("C", log);
  Interop interop(vulkan, &cuda);
  const auto kept = interop.allocate<int>(1);
  interop.allocate<int>(1);
  Sequence sequence = interop.sequence({&cuda.stage, &cuda.stage, &vulkan.stage, &cuda.stage});
  CHECK(sequence.hand_overs() == 4);
  sequence.run();
  CHECK(std::exchange(log, "") == "0:V0> 1:<C2> 2:<V1> 3:<C1> 4:<V0 ");

  cuda.faulty = true;
  CHECK_THROWS_WITH(sequence.run(), "a fault");
  CHECK(log == "5:V0> 6:<C2> 7:<V1> 8:<C1> 9:<V0 abandon <C2> abandon <V1> abandon <C1> abandon <V0 ");
  CHECK_THROWS_WITH(sequence.run(), Contains("has failed before"));
}

TEST_CASE("devices that cannot share are refused") {
  std::string log;
  PaperSide vulkan("V", log);
  PaperSide cuda("C", log);
  CHECK_THROWS_WITH(Interop(test::vulkan_device(), &cuda), Contains("are not one GPU"));
  CHECK_THROWS_WITH(Interop(vulkan, &test::vulkan_device()), Contains("a CUDA device second"));
  vulkan.lack = "it lacks a thing";
  CHECK_THROWS_WITH(Interop(vulkan, &cuda), "V cannot share with CUDA: it lacks a thing");
}

}  // namespace
}  // namespace twinbench
