#include "harness/port/mark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "harness/base/errors.hpp"
#include "harness/base/parallel.hpp"
#include "harness/machine/simulator.hpp"
#include "harness/port/explanation.hpp"

namespace twinbench::port {
namespace {

/// A compiler's message has its first error after a line of its own.
std::string first_cause(const std::string& message) {
  const Names lines = split(message, '\n');
  const auto error =
      std::ranges::find_if(lines, [](const std::string& line) { return line.find("error") != std::string::npos; });
  return error == lines.end() || error == lines.begin() ? lines.at(0) : lines[0] + " " + *error;
}

std::string cause_of(const Judgement& judgement) {
  if (!judgement.failed()) return judgement.verdict() == Verdict::none ? judgement.why_no_verdict() : "";
  const Fault& fault = judgement.faults[0];
  if (!judgement.findings.empty() && fault.summary.ends_with(judgement.findings[0].headline())) {
    return fault.headline() + ": " + judgement.findings[0].message;
  }
  const auto why =
      std::ranges::find_if(fault.details, [](const std::string& line) { return line.starts_with(explanation_prefix); });
  return fault.headline() + (why == fault.details.end() ? "" : "; " + *why);
}

Mark mark_once(const Pair& pair, const Request& request, const WorkerOptions& worker) {
  Mark mark{request.submission};
  const PairReport report = run_pair(pair, request, worker);
  if (report.stopped_by) {
    mark.cause = first_cause(error_of([&] { std::rethrow_exception(report.stopped_by); }).value().what());
  } else if (const auto& judgement = report.sizes.at(0).judgement) {
    mark = {request.submission, judgement->verdict(), cause_of(*judgement)};
  } else {
    mark.cause = report.sizes[0].refusal;
  }
  return mark;
}

/// What is run for each submission. Without answers, each side that is handed in meets the teacher's other side.
std::vector<Request> requests_for(const Pair& pair, const MarkRequest& marking) {
  const std::array<bool, 2> handed_in = marking.sides[0] || marking.sides[1] ? marking.sides : pair.has_side;
  Request request{.machine = {.device = std::string(simulator_name), .subgroup_width = marking.subgroup_width},
                  .sizes = {marking.sizes},
                  .seed = marking.seed,
                  .time = false,
                  .submitted = handed_in};
  std::vector<Request> against_teacher;
  for (const Api api : both_apis) {
    if (!handed_in.at(size_t(api))) continue;
    if (!pair.has_side.at(size_t(api))) refuse(pair.path, fmt::format("it has no {} side", title(api)));
    against_teacher.push_back(request);
    against_teacher.back().submitted = {api == Api::cuda, api == Api::vulkan};
  }
  if (!pair.has_all_answers()) {
    if (pair.has_side[0] && pair.has_side[1]) return against_teacher;
    refuse(pair.path, "to mark by it, give each output an 'expect' or an 'against', or give the pair both sides");
  }
  for (const Api api : both_apis) {
    if (handed_in.at(size_t(api))) request.machine.routes.push_back(route_of(api));
  }
  return {request};
}

}  // namespace

std::string submitted_file(const Pair& pair, const std::string& file, const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path inside = fs::absolute(file).lexically_normal().lexically_relative(
      fs::absolute(pair.path).lexically_normal().parent_path());
  return fs::path(folder) / (inside.empty() || *inside.begin() == ".." ? fs::path(file).filename() : inside);
}

void take_submission(Pair& pair, const Request& request) {
  const std::function<void(StepSpec&)> take = [&](StepSpec& step) {
    std::ranges::for_each(step.steps, take);
    for (size_t i = 0; i < step.sides.size(); ++i) {
      auto& side = step.sides.at(i);
      if (side && request.submitted.at(i)) side->file = submitted_file(pair, side->file, request.submission);
    }
  };
  std::ranges::for_each(pair.steps, take);
}

std::vector<Mark> mark_submissions(const Pair& pair, const MarkRequest& request, const WorkerOptions& worker,
                                   const Progress& progress) {
  const std::vector<Request> requests = requests_for(pair, request);
  ArrayFiles files(progress);
  const SizedPair sized(pair, request.sizes, files);  // A mistake in the teacher's file is no student's.
  std::vector<Mark> marks(request.folders.size());
  std::mutex mutex;
  size_t done = 0;
  parallel_tasks(marks.size(), [&](uint64_t i) {
    for (Request each : requests) {
      each.submission = request.folders[i];
      marks[i] = mark_once(pair, each, worker);
      if (!marks[i].passed()) break;
    }
    const std::lock_guard lock(mutex);
    progress.status(fmt::format("marked {} of {}", ++done, marks.size()));
  });
  return marks;
}

}  // namespace twinbench::port
