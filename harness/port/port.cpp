// `run_pair`, its worker, and the messages between them.
#include "harness/port/port.hpp"

#include "harness/base/file_guard.hpp"
#include "harness/port/draft.hpp"
#include "harness/port/mark.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

/// Values in order, as their bytes, since both processes are of one build. Each `transfer` both writes and reads.
class Message {
 public:
  Message() = default;
  explicit Message(std::string bytes) : bytes_(std::move(bytes)), reading_(true) {}

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  Message& operator()(auto&... fields) {
    (transfer(fields), ...);
    return *this;
  }

 private:
  void transfer(Request& r) {
    (*this)(r.machine, r.timing, r.sizes, r.math, r.seed, r.sweep, r.time, r.breakdown, r.dump_folder, r.result_files,
            r.rehearse, r.sanitize, r.timeout, r.submission, r.submitted);
  }
  void transfer(DraftRequest& r) { (*this)(r.files, r.kernel, r.defines, r.include_folders, r.folder); }
  void transfer(std::pair<std::string, std::string>& define) { (*this)(define.first, define.second); }
  void transfer(MachineRequest& r) {
    (*this)(r.routes, r.device, r.imposed, r.validate, r.subgroup_width, r.imports_binaries);
  }
  void transfer(SizeReport& r) {
    (*this)(r.stage, r.heading, r.sweep, r.judgement, r.after_timing, r.refusal, r.validation_messages, r.results);
  }
  void transfer(SweepSummary& s) { (*this)(s.varied, s.passed, s.refused, s.unjudged, s.smallest_failure); }
  void transfer(Judgement& j) {
    (*this)(j.matches, j.faults, j.notes, j.unjudged, j.only_each_other, j.obstacles, j.findings, j.qualifications);
  }
  void transfer(Finding& f) { (*this)(f.kind, f.route, f.file, f.line, f.other_line, f.message); }
  void transfer(Fault& f) { (*this)(f.side, f.summary, f.details); }
  void transfer(std::pair<std::string, Number>& size) { (*this)(size.first, size.second); }

  void transfer(Results& results) {
    std::string json = reading_ ? "" : to_json(results);
    transfer(json);
    if (reading_) results = parse_results(json, "the worker's results");
  }
  void transfer(Numbers& numbers) { transfer_as_list<std::pair<std::string, Number>>(numbers); }
  void transfer(std::set<std::string>& texts) { transfer_as_list<std::string>(texts); }
  void transfer(std::string& text) { transfer_as_list<char>(text); }

  template <class Item, class Container>
  void transfer_as_list(Container& container) {
    std::vector<Item> list(container.begin(), container.end());
    transfer(list);
    container = Container(list.begin(), list.end());
  }
  template <class T>
  void transfer(std::vector<T>& list) {
    size_t count = list.size();
    transfer(count);
    list.resize(count);
    for (T& item : list) transfer(item);
  }
  template <class T>
  void transfer(std::optional<T>& maybe) {
    bool present = maybe.has_value();
    transfer(present);
    if (present) transfer(maybe ? *maybe : maybe.emplace());
  }
  template <class T>
  void transfer(T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (!reading_) bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    position_ += bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, position_);
  }

  std::string bytes_;
  bool reading_ = false;
  size_t position_ = 0;
};

void append_rows(Results& all, const Results& more) {
  all.results.insert(all.results.end(), more.results.begin(), more.results.end());
  all.ratios.insert(all.ratios.end(), more.ratios.begin(), more.ratios.end());
  all.twins.insert(all.twins.end(), more.twins.begin(), more.twins.end());
  for (const Finding& finding : more.findings) finding.add_to(all.findings);
}

/// The first byte of a worker's request.
constexpr char draft_job = 'd';
constexpr char pair_job = 'p';

void serve_draft(const std::string& message, const OnReply& reply) {
  DraftRequest request;
  Message{message}(request);
  const compile::KernelSource settings{
      .place = "--kernel",
      .kernel = request.kernel,
      .defines = {request.defines.begin(), request.defines.end()},
      .include_folders = {request.include_folders.begin(), request.include_folders.end()}};
  std::string text;
  Watchdog().watch("compiling " + join(request.files, " and "), Watchdog::setup_seconds,
                   [&] { text = draft_pair(request.files, settings, request.folder); });
  reply(text);
}

/// Timed steps are submitted together, and a fault ends the worker. So another worker repeats them one by one.
Error with_step_named(const Error& fault, const Pair& pair, Request request, size_t choice,
                      const WorkerOptions& worker) {
  request.sizes = {request.sizes.at(choice)};
  request.sweep = false;
  request.dump_folder.clear();
  request.rehearse = true;
  try {
    run_worker(worker, message_for(pair, request), [](const std::string& /*reply*/) {}, {});
  } catch (const Error& again) {
    return again.failure() == Failure::device ? again : fault;
  }
  return {Failure::device, std::string(fault.what()) + "\nIt did not recur when the steps were run one by one."};
}

}  // namespace

std::string message_for(const Pair& pair, Request request) {
  // The pair travels as its text, since its file may have been a pipe.
  std::string path = pair.path;
  std::string text = pair.text;
  return pair_job + Message()(path, text, request).bytes();
}

std::string run_draft(DraftRequest request, const WorkerOptions& worker) {
  std::string text;
  run_worker(worker, draft_job + Message()(request).bytes(), [&](const std::string& reply) { text = reply; }, {});
  return text;
}

PairReport run_pair(const Pair& pair, Request request, const WorkerOptions& worker, const Progress& progress,
                    const OnStage& on_stage) {
  PairReport report{.results = {.complete = false}};
  request.timeout = worker.timeout;
  Results unfinished;
  bool timing = false;
  const auto on_reply = [&](const std::string& reply) {
    SizeReport size;
    Message{reply}(size);
    report.results.machine = size.results.machine;
    report.results.not_run = size.results.not_run;
    const bool finished = size.stage == SizeReport::Stage::finished;
    timing = request.time && size.stage == SizeReport::Stage::judged;
    unfinished = finished ? Results{} : size.results;
    if (finished) append_rows(report.results, report.sizes.emplace_back(size).results);
    if (on_stage) on_stage(size);
  };
  try {
    run_worker(worker, message_for(pair, request), on_reply, progress);
    report.results.complete = true;
  } catch (const Error& first) {
    const bool unpinned = first.failure() == Failure::device && timing && pair.launching_steps().size() > 1;
    const Error error = unpinned ? with_step_named(first, pair, request, report.sizes.size(), worker) : first;
    for (Result& row : unfinished.results) row.reason = error.what();
    if (error.failure() == Failure::device) append_rows(report.results, unfinished);
    report.stopped_by = unpinned ? std::make_exception_ptr(error) : std::current_exception();
  } catch (...) {
    report.stopped_by = std::current_exception();
  }
  return report;
}

void serve_pair(const std::string& message, const OnReply& reply, const Progress& progress) {
  if (message.starts_with(draft_job)) return serve_draft(message.substr(1), reply);
  serve_pair_with(message, progress, [&](SizeReport size) { reply(Message()(size).bytes()); }, {});
}

void serve_pair_with(const std::string& message, const Progress& progress, const OnStage& on_stage,
                     const OnJudged& on_judged) {
  std::string path;
  std::string text;
  Request request;
  Message{message.substr(1)}(path, text, request);
  const FileGuard guard;
  note_input(path);
  for (const std::string& file : request.result_files) note_output(file);
  Pair pair = parse_pair(text, path);
  take_submission(pair, request);
  run_pair_here(pair, request, built_backends(), progress, on_stage, on_judged);
}

}  // namespace twinbench::port
