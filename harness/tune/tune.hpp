// `tune`: searches the launch settings of the `tuned` variants on this GPU, and saves the winners.
#pragma once

#include "harness/measure/request.hpp"
#include "harness/tune/search.hpp"

namespace twinbench {

/// One task, searched in each API.
struct TunedTask {
  Subject subject;
  std::vector<std::pair<Api, SearchResult>> searches;  ///< Without any API whose limits it passes.
};

struct TuneRequest : CaseRequest {
  TimingOptions timing;
  size_t candidates = 24;  ///< The most to try in each API.
  /// Hears each task that was searched, once its winners are saved.
  std::function<void(const TunedTask&)> on_task = [](const TunedTask&) {};
};

struct TuneReport {
  std::vector<TunedTask> tasks;
  std::string file;  ///< Where the winners went; empty if none was saved.
  uint64_t validation_messages = 0;
};

/// By default it tunes the core algorithms and the building blocks that they rest on. Each winner is saved at once, so
/// an error or Ctrl-C loses only the task in hand.
TuneReport tune_settings(const TuneRequest& request, const Progress& progress = {},
                         const Backends& backends = built_backends());

}  // namespace twinbench
