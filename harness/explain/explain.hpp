// Where two sides spend their time, and why they differ.
#pragma once

#include "harness/measure/request.hpp"
#include "harness/port/port.hpp"
#include "harness/results/explanation.hpp"

namespace twinbench::explain {

/// Checks the pair as `port` does, at the first of the request's sizes, and then explains it. The kernels run in a
/// worker process. A pair that fails is counted, if it can be, but not timed.
Explanation explain_pair(const port::Pair& pair, port::Request request, const WorkerOptions& worker,
                         const Progress& progress = {});

/// The request names one algorithm, and at most one variant, type, size and distribution.
Explanation explain_algorithm(const CaseRequest& request, const TimingOptions& timing, const Progress& progress = {},
                              const Backends& backends = built_backends());

/// The worker's part of `explain_pair`, and of all that `port::serve_pair` serves.
void serve(const std::string& message, const OnReply& reply, const Progress& progress);

}  // namespace twinbench::explain
