// The transfers lesson: kinds of host memory, and copies that overlap a kernel.
#include <algorithm>
#include <cstring>

#include "harness/lessons/lesson.hpp"
#include "harness/problems/generate.hpp"
#include "twinbench/error.hpp"

namespace twinbench::lessons::transfers {
namespace {

struct Kind {
  HostAccess access;
  const char* key;
};

constexpr std::array<Kind, 4> kinds{{{HostAccess::pageable, "pageable"},
                                     {HostAccess::pinned, "pinned"},
                                     {HostAccess::write_combined, "write-combined"},
                                     {HostAccess::on_device, "on the device"}}};

/// The host can read uncached memory at a few MB/s, so it is timed over only this much.
constexpr uint64_t window_bytes = 64 << 10;

using Words = std::vector<uint32_t>;

/// A host that wakes late adds as much as a whole copy takes, and can only add, so the best run is the truest.
double best_wall_us(const std::function<void()>& work) {
  double best = wall_us(work);
  for (int run = 1; run < 10; ++run) best = std::min(best, wall_us(work));
  return best;
}

void measure_kind(Bench& bench, Probes& probes, const Kind& kind, const Words& data, View on_device) {
  const uint64_t bytes = on_device.bytes;
  const std::optional<HostMemory> memory = probes.allocate(kind.access, bytes);
  if (!memory) return;
  const std::string key = kind.key;
  const Region host = memory->buffer.region();
  const Region device = bench.region(on_device);
  const Answer arrived{on_device, [&](uint32_t i) { return data[i]; }};
  const auto record_speed = [&](const char* what, uint64_t moved, const std::function<void()>& work) {
    bench.record(key + " " + what, gigabytes_per_second(moved, best_wall_us(work)));
  };
  const auto time_job = [&](const char* what, const Job& job) {
    const auto batch = probes.batch({job}, Submission::one_by_one);
    record_speed(what, bytes, [&] { batch->run(); });
  };
  bench.record(key + " origin", memory->origin);

  // Each step is checked by the next: the words go out to the device, come back, and go out again.
  Words window(window_bytes / 4);
  std::memcpy(memory->data, data.data(), bytes);
  record_speed("write", window_bytes, [&] { std::memcpy(memory->data, data.data(), window_bytes); });
  bench.poison(on_device);
  time_job("upload", Copy{host, device});
  std::memset(memory->data, 0, bytes);
  time_job("download", Copy{device, host});
  record_speed("read", window_bytes, [&] { std::memcpy(window.data(), memory->data, window_bytes); });
  bench.expect(std::equal(window.begin(), window.end(), data.begin()),
               key + ": the host read other words than it sent");

  bench.poison(on_device);
  if (kind.access == HostAccess::pageable) {
    probes.batch({Copy{host, device}}, Submission::one_by_one)->run();
  } else {
    const View in_place = bench.borrow(host);
    time_job("kernel", bench.prepare([&](PlanBuilder& plan) { plan.copy(in_place, on_device); }).get());
  }
  bench.check(key + " round trip", arrived);
}

HostMemory pinned(Probes& probes, uint64_t bytes) {
  std::optional<HostMemory> memory = probes.allocate(HostAccess::pinned, bytes);
  if (!memory) memory = probes.allocate(HostAccess::write_combined, bytes);
  if (!memory) throw Error(Failure::unsupported, "the device has no host memory to copy from");
  return std::move(*memory);
}

/// One turn of a pipeline: the next chunk goes up while this one is worked on and the last one comes down.
void measure_overlap(Bench& bench, Probes& probes, const Words& data, Submission how, const Branching& kernel) {
  const uint64_t bytes = data.size() * 4;
  const std::string key = how == Submission::side_by_side ? "apart" : "in order";
  if (!probes.batch({}, how)) return;
  // Vulkan's queue families own the buffers that they use, so each way of submitting has its own.
  const HostMemory sent = pinned(probes, bytes);
  const HostMemory received = pinned(probes, bytes);
  const Region next = bench.region(bench.allocate(data.size()));
  const Region last = bench.region(bench.allocate(data.size()));
  std::memcpy(sent.data, data.data(), bytes);
  probes.batch({Copy{sent.buffer.region(), last}}, how)->run();
  const auto prepared = bench.prepare(kernel.steps);
  const std::vector<Job> jobs{Copy{sent.buffer.region(), next}, prepared.get(), Copy{last, received.buffer.region()}};
  const auto time_us = [&](const std::vector<Job>& some) {
    const auto batch = probes.batch(some, how);
    return best_wall_us([&] { batch->run(); });
  };

  std::memset(received.data, 0, bytes);
  bench.poison(kernel.answer.output);
  bench.record(key + " us", time_us(jobs));
  bench.check(key + " kernel", kernel.answer);
  bench.expect(std::memcmp(received.data, data.data(), bytes) == 0, key + ": the download is wrong");
  std::memset(received.data, 0, bytes);
  probes.batch({Copy{next, received.buffer.region()}}, how)->run();
  bench.expect(std::memcmp(received.data, data.data(), bytes) == 0, key + ": the upload is wrong");

  if (how == Submission::side_by_side) return;
  bench.record("upload alone us", time_us({jobs[0]}));
  bench.record("kernel alone us", time_us({jobs[1]}));
  bench.record("download alone us", time_us({jobs[2]}));
}

void measure(Bench& bench) {
  const auto probes = bench.probes();
  Words data(bench.size(1U << 22, 1U << 18));
  for (size_t i = 0; i < data.size(); ++i) data[i] = uint32_t(random_bits(bench.lab().seed, i));
  bench.record("mebibytes", double(data.size() >> 18));
  const View on_device = bench.allocate(data.size());
  for (const Kind& kind : kinds) measure_kind(bench, *probes, kind, data, on_device);

  // Overlap shows best when the kernel takes about as long as a copy.
  const View results = bench.allocate(uint64_t{bench.full_grid()} * LESSON_THREADS);
  constexpr uint32_t trial_rounds = 512;
  const double trial_us = bench.time_us(*bench.prepare(Branching(results, LESSON_THREADS, trial_rounds).steps));
  const double copy_us = double(on_device.bytes) / bench.sheet()["pinned upload"] / 1000;
  const double rounds = copy_us > 0 ? std::clamp(trial_rounds * copy_us / trial_us, 16.0, 32768.0) : trial_rounds;
  const Branching kernel(results, LESSON_THREADS, uint32_t(rounds));
  measure_overlap(bench, *probes, data, Submission::one_by_one, kernel);
  measure_overlap(bench, *probes, data, Submission::side_by_side, kernel);
}

void explain(Writeup& page) {
  const auto rows = map_each(kinds, [](const Kind& kind) { return RowKey{kind.key, kind.key}; });
  const std::string size = number(page.sheets.front()["mebibytes"]).text + " MiB";
  page.table("Memory that the host can reach, and how to ask for it", {"memory"}, rows, {{"origin", ""}}, {});
  page.table("Copying " + size + " to and from the device, in GB/s (the best of ten, by the host's clock)", {"memory"},
             rows, {{"upload", "up"}, {"download", "down"}});
  page.table("Zero-copy: a kernel reads it where it lies", {"memory"}, rows, {{"kernel", "GB/s"}});
  page.table("The host writes and reads 64 KiB of it, in GB/s", {"memory"}, rows,
             {{"write", "writes"}, {"read", "reads"}}, {});
  page.table("Uploading one chunk, working on a second and downloading a third", {"work"},
             {{"the upload alone", "upload alone"},
              {"the kernel alone", "kernel alone"},
              {"the download alone", "download alone"},
              {"all, on one stream or queue", "in order"},
              {"all, on one each", "apart"}},
             {{"us", "µs"}});
  page.say(
      "A GPU copies by itself only from pages that cannot move. CUDA also takes pageable memory, and stages it behind "
      "the scenes. Core Vulkan has no such thing: you pick a memory type, and stage by hand. In return it can map the "
      "device's own memory, which CUDA's runtime cannot.");
  page.conclude(page.ratio("pinned upload", "pageable upload"), 1.2, "×",
                "Uploads from pinned memory were faster than from pageable by {}: that is the hidden copy.",
                "Pinning changed the upload's speed by only {}: this host stages as fast as the bus carries.");
  page.conclude(
      page.ratio("write-combined upload", "pinned upload"), 1.15, "× as fast",
      "Against pinned memory, write-combined memory uploaded {}, since the host's caches need not be consulted.",
      "Against pinned memory, write-combined memory uploaded only {}, although older textbooks promise a gain.");
  page.conclude(
      page.ratio("pinned read", "write-combined read"), 3, "×",
      "The host read write-combined memory more slowly than cached memory by {}. Never read results back through "
      "it: in Vulkan, ask for HOST_CACHED.",
      "Against cached memory, the host's reads of write-combined memory took only {} as long, far less than uncached "
      "reads do. On this system it is probably cached after all, as it can be in a virtual machine.");
  page.conclude(
      page.ratio("pinned read", "on the device read"), 3, "×",
      "Memory on the device is quick for copies and kernels only because the host's own accesses cross the bus "
      "instead. Its reads were slower than from cached memory by {}: write to it, and never read it.",
      "Against its own memory, the host's reads of the device's took only {} as long, so the two probably share it.");
  page.conclude(
      page.ratio("pinned kernel", "pinned upload"), 0.7, "× as fast",
      "Against a copy, a kernel read pinned memory in place {}. So zero-copy suits data that is read once, in "
      "order; every further read crosses the bus again.",
      "Against a copy, a kernel read pinned memory in place only {}, so copy first.");
  page.conclude(
      page.ratio("in order us", "apart us"), 1.25, "×",
      "A stream or queue for each job was faster by {}: the copy engines work beside the multiprocessors. CUDA "
      "finds them for you; in Vulkan they are a queue family that you must ask for.",
      "A stream or queue for each job gained only {}: the jobs did not overlap much on this device.");
  for (const Sheet& sheet : page.sheets) {
    if (sheet.numbers.contains("apart us")) continue;
    page.say(sheet.label() + " has no queue that only copies, so there was no overlap to try.");
  }
}

}  // namespace

Lesson lesson() {
  return {"transfers",
          "Pageable, pinned, write-combined and zero-copy memory; overlap with streams and queues",
          "Uploading an array, or summing it: which takes longer, and by how much?",
          {"core/copy", "lessons/branch"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::transfers
