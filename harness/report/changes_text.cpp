#include "harness/report/changes_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/report/views.hpp"

namespace twinbench {
namespace {

std::string changes_table(const Changes& changes) {
  const std::array<Cell, 6> kinds{{{"FAILED", Style::bad},
                                   {"REGRESSION", Style::bad},
                                   {"slower", Style::warning},
                                   "within the noise between the runs",
                                   {"faster", Style::good},
                                   ""}};
  const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
  Table table(columns_of("case|variant|route|>old|>new|>change|95% interval||flags"));
  for (const Change& change : changes.changed) {
    const Result& row = *change.after;
    const auto& ratio = change.ratio;
    Cell kind = kinds.at(size_t(change.kind));
    if (!row.reason.empty()) kind.text += (kind.text.empty() ? "" : ": ") + row.reason;
    std::set<std::string> flags;
    for (const Result* either : {change.before, change.after}) {
      if (either != nullptr && either->timing) flags.insert(either->timing->flags.begin(), either->timing->flags.end());
    }
    table.add({row.subject.label(), row.variant, row.route, report::time_cell(change.before), report::time_cell(&row),
               ratio ? percent(ratio->value) : "", ratio ? percent(ratio->low) + " to " + percent(ratio->high) : "",
               kind, join({flags.begin(), flags.end()}, ", ")});
  }
  return changes.changed.empty() ? "" : table.render() + "\n";
}

std::string first_and_count(const std::vector<const Result*>& rows) {
  const Result& first = *rows.front();
  return fmt::format("{}, {} {}{}", first.subject.label(), first.route, first.variant,
                     rows.size() > 1 ? fmt::format(", and {} more", rows.size() - 1) : "");
}

}  // namespace

std::string render_changes(const Changes& changes, NamedResults before, NamedResults after, double threshold_percent) {
  const size_t unsteady = changes.count(Change::Kind::unsteady);
  const auto if_any = [](const char* what, size_t count) {
    return count != 0 ? fmt::format(" {}: {}.", what, count) : "";
  };
  std::vector<std::string> lines{fmt::format(
      "Rows compared: {}. Changed: {}. Within the noise: {}.{} Regressions past {:g}%: {}.{}{}", changes.compared,
      changes.changed.size() - unsteady, changes.steady + unsteady, if_any("Too few samples to tell", changes.unsure),
      threshold_percent, changes.count(Change::Kind::regression), if_any("Failed", changes.count(Change::Kind::broken)),
      if_any("Missing", changes.missing.size()))};
  if (!changes.missing.empty())
    lines.push_back(
        fmt::format("Only in {}, so missing from {}: {}.", before.path, after.path, first_and_count(changes.missing)));
  if (!changes.added.empty())
    lines.push_back(fmt::format("Only in {}: {}.", after.path, first_and_count(changes.added)));
  for (const NamedResults& file : {before, after}) {
    if (!file.results.complete) lines.push_back(file.path + " was cut short.");
  }
  if (same_build(before.results.machine, after.results.machine))
    lines.push_back("Both files are from one commit, " + after.results.machine.commit +
                    ", and the same build settings.");
  for (const std::string& warning : report::warnings({&before.results, &after.results})) {
    if (warning != caveat_sentence(Caveat::cut_short) && warning != caveat_sentence(Caveat::launch_cost))
      lines.push_back(warning);
  }
  std::string text = changes_table(changes);
  for (const std::string& line : lines) text += printable(line) + "\n";
  return text;
}

}  // namespace twinbench
