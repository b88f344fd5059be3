// The timer interleaves the sides, so only a side's device knows whose turn it was when something failed.
#pragma once

#include "harness/port/watchdog.hpp"
#include "twinbench/device.hpp"

namespace twinbench::port {

/// Passes everything on to a device, and tells the watchdog before each block of samples.
class WatchedDevice final : public Device {
 public:
  /// Both must outlive it.
  WatchedDevice(Device& real, Watchdog& watchdog) : real_(real), watchdog_(watchdog) {}

  /// What the stopwatches made from now on are said to be doing. If it is empty, they say nothing.
  void announce(std::string activity) { activity_ = std::move(activity); }

  [[nodiscard]] const Capabilities& capabilities() const override { return real_.capabilities(); }
  [[nodiscard]] uint64_t free_bytes() const override { return real_.free_bytes(); }
  Buffer allocate(uint64_t bytes) override { return real_.allocate(bytes); }
  void upload(Region target, const void* source) override { real_.upload(target, source); }
  void download(void* target, Region source) override { real_.download(target, source); }
  void compile(const Plan& plan) override { real_.compile(plan); }
  std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) override {
    return real_.prepare(plan, memory);
  }
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override {
    if (activity_.empty()) return real_.stopwatch(untimed, timed, samples);
    watchdog_.rename(activity_);
    return std::make_unique<Announcer>(real_.stopwatch(untimed, timed, samples), watchdog_, activity_);
  }

 private:
  class Announcer final : public Stopwatch {
   public:
    Announcer(std::unique_ptr<Stopwatch> real, Watchdog& watchdog, std::string activity)
        : real_(std::move(real)), watchdog_(watchdog), activity_(std::move(activity)) {}

    std::vector<double> measure() override {
      watchdog_.rename(activity_);
      return real_->measure();
    }

   private:
    std::unique_ptr<Stopwatch> real_;
    Watchdog& watchdog_;
    std::string activity_;
  };

  Device& real_;
  Watchdog& watchdog_;
  std::string activity_;
};

}  // namespace twinbench::port
