#include "harness/report/verdict_text.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

std::string render_sweep(const port::SweepSummary& sweep) {
  std::string text =
      fmt::format("Sweep of {}: no fault at {}", join(sweep.varied, ", "), counted(sweep.passed, "size"));
  if (!sweep.unjudged.empty()) text += ", with nothing to compare " + join(sweep.unjudged, ", ") + " with";
  if (sweep.refused != 0) text += fmt::format("; the pair cannot take {} more", sweep.refused);
  if (sweep.smallest_failure.empty()) return text + ".\n";
  return text + ". The smallest that fails is --size " + sweep.smallest_failure + "\n";
}

}  // namespace

std::string render_judgement(const port::Judgement& judgement) {
  std::string text;
  for (const std::string& note : judgement.notes) text += "  " + styled("note: " + note, Style::dim) + "\n";
  for (const std::string& match : judgement.matches) text += "  " + match + "\n";
  for (const port::Fault& fault : judgement.faults) {
    text += "  " + styled(fault.headline(), Style::bad) + "\n";
    for (const std::string& detail : fault.details) text += "    " + detail + "\n";
  }
  const bool none = judgement.verdict() == port::Verdict::none;
  const Style style = judgement.failed() ? Style::bad : none ? Style::warning : Style::good;
  text += "  " + styled("verdict: " + std::string(verdict_name(judgement.verdict())), style);
  std::vector<std::string> remarks = judgement.qualifications;
  if (none) remarks.insert(remarks.begin(), judgement.why_no_verdict());
  return text + (remarks.empty() ? "\n" : " (" + join(remarks, "; ") + ")\n");
}

std::string render_stage(const port::SizeReport& size) {
  using enum port::SizeReport::Stage;
  if (size.stage == swept && size.sweep) return render_sweep(*size.sweep);
  if (size.stage == judged && size.judgement) {
    return "\n" + styled(printable(size.heading), Style::bold) + "\n" + render_judgement(*size.judgement);
  }
  return size.stage == finished && size.after_timing ? render_judgement(*size.after_timing) : "";
}

}  // namespace twinbench
