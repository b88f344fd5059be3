#include "cuda/stopwatch.hpp"

namespace twinbench::cuda {
namespace {

class EventStopwatch final : public Stopwatch {
 public:
  EventStopwatch(cudaStream_t stream, const PreparedPlan* untimed, const PreparedPlan& timed, uint32_t samples)
      : graph_(stream, [&] {
          for (uint32_t sample = 0; sample < samples; ++sample) {
            if (untimed != nullptr) untimed->enqueue(stream);
            timed.enqueue_set_up(stream);
            // The set-up needs the inputs that `untimed` restores, and warms the cache that it flushes.
            if (untimed != nullptr && timed.has_set_up()) untimed->enqueue(stream);
            record_event(stream);
            timed.enqueue_steps(stream);
            record_event(stream);
            timed.enqueue_read_back(stream);
          }
        }) {}

  std::vector<double> measure() override {
    graph_.run();
    std::vector<double> times;
    for (size_t i = 0; i < events_.size(); i += 2) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, events_[i].get(), events_[i + 1].get()), "cudaEventElapsedTime");
      times.push_back(1000.0 * milliseconds);
    }
    return times;
  }

 private:
  void record_event(cudaStream_t stream) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "cudaEventCreate");
    events_.emplace_back(event);
    // Without the flag, a captured event only orders nodes and takes no timestamp.
    check(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal), "cudaEventRecordWithFlags");
  }

  std::vector<Owned<cudaEvent_t, cudaEventDestroy>> events_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<Stopwatch> make_stopwatch(cudaStream_t stream, const PreparedPlan* untimed, const PreparedPlan& timed,
                                          uint32_t samples) {
  return std::make_unique<EventStopwatch>(stream, untimed, timed, samples);
}

}  // namespace twinbench::cuda
