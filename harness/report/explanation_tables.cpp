#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/report/explanation_views.hpp"
#include "harness/report/markup.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/views.hpp"

namespace twinbench::explain {
namespace {

std::string short_place(const std::string& file, uint32_t line) {
  return line == 0 ? "" : fmt::format("{}:{}", std::filesystem::path(file).filename().string(), line);
}

std::vector<Column> with_sides(const std::string& first, const Explanation& explanation) {
  std::vector<Column> columns{{first}};
  for (const SideProfile& side : explanation.sides) columns.push_back({report::proper_name(side.route), true});
  return columns;
}

}  // namespace

std::string cost_of(const LineCount& count) {
  const double each = double(count.transactions) / double(std::max<uint64_t>(count.requests, 1));
  if (count.kind == "branch") return count.transactions == 0 ? "" : fmt::format("{:.0f}% divergent", 100 * each);
  if (!count.is_memory()) return {};
  if (each == 1) return count.kind.starts_with("shared") ? "1 pass a request" : "1 sector a request";
  return fmt::format("{:.3g} {} a request", each,
                     count.kind.starts_with("global") ? "sectors"
                     : count.kind == "atomic"         ? "transactions"
                                                      : "passes");
}

double operations_of(const Explanation& explanation, const std::string& route) {
  return double(explanation.total(route, "float").transactions + explanation.total(route, "double").transactions +
                explanation.total(route, "special").transactions);
}

Table causes_table(const Explanation& explanation) {
  Table table(columns_of("cause|in|>share|basis|side|line"), "Causes");
  for (const Cause& cause : explanation.causes) {
    table.add({cause.name, "the " + cause.kind, cause.basis == "counted" ? "" : fmt::format("{:.2f} µs", cause.us),
               cause.basis, report::proper_name(cause.route), short_place(cause.file, cause.line)});
  }
  if (explanation.gap_us > 0)
    table.add({"not accounted for", "", fmt::format("{:.2f} µs", std::max(explanation.unaccounted_us, 0.0))});
  return table;
}

Table totals_table(const Explanation& explanation) {
  struct Line {
    const char* name;
    const char* kind;
    uint64_t LineCount::*measure;
  };
  constexpr auto requests = &LineCount::requests;
  constexpr auto transactions = &LineCount::transactions;
  constexpr std::array lines{Line{"global load requests", "global_load", requests},
                             Line{"  their sectors", "global_load", transactions},
                             Line{"global store requests", "global_store", requests},
                             Line{"  their sectors", "global_store", transactions},
                             Line{"shared requests", "shared", requests},
                             Line{"  their passes through the banks", "shared", transactions},
                             Line{"atomic requests", "atomic", requests},
                             Line{"barriers, by the warp", "barrier", requests},
                             Line{"divergent branches", "branch", transactions},
                             Line{"operations on floats", "float", transactions},
                             Line{"operations on doubles", "double", transactions},
                             Line{"special functions", "special", &LineCount::lanes}};
  Table table(with_sides("counted", explanation), "Totals");
  for (const Line& line : lines) {
    std::vector<Cell> row{line.name};
    bool any = false;
    for (const SideProfile& side : explanation.sides) {
      const uint64_t amount = explanation.total(side.route, line.kind).*line.measure;
      row.emplace_back(side.groups_counted == 0 ? "" : std::to_string(amount));
      any = any || amount != 0;
    }
    if (any) table.add(std::move(row));
  }
  return table;
}

Table lines_table(const Explanation& explanation, size_t most) {
  Table table(columns_of("side|line|kind|>requests|>transactions|cost"), "By line");
  for (const SideProfile& side : explanation.sides) {
    std::vector<LineCount> counts = explanation.counts;
    std::erase_if(counts, [&](const LineCount& each) { return each.route != side.route || cost_of(each).empty(); });
    std::ranges::stable_sort(counts, std::greater{}, &LineCount::transactions);
    counts.resize(std::min(counts.size(), most));
    for (const LineCount& each : counts) {
      table.add({report::proper_name(side.route), short_place(each.file, each.line), each.kind,
                 std::to_string(each.requests), std::to_string(each.transactions), cost_of(each)});
    }
  }
  return table;
}

Table kernels_table(const Explanation& explanation) {
  Table table(columns_of("side|kernel|>registers|>shared bytes|>local bytes|>instructions|>resident|limited by"),
              "Kernels");
  for (const SideProfile& side : explanation.sides) {
    for (const CompiledKernel& kernel : side.kernels) {
      table.add({report::proper_name(side.route), kernel.name, std::to_string(kernel.registers),
                 std::to_string(kernel.shared_bytes), std::to_string(kernel.local_bytes),
                 kernel.listing.empty() ? "" : std::to_string(std::ranges::count(kernel.listing, '\n')),
                 kernel.resident == 0 ? "" : std::to_string(kernel.resident), kernel.limited_by});
    }
  }
  return table;
}

Table mix_table(const Explanation& explanation) {
  std::map<std::string, std::vector<uint32_t>> mixes;
  for (size_t i = 0; i < explanation.sides.size(); ++i) {
    for (const CompiledKernel& kernel : explanation.sides[i].kernels) {
      for (const auto& [opcode, count] : kernel.mix)
        mixes.try_emplace(opcode, explanation.sides.size()).first->second[i] += count;
    }
  }
  std::vector<std::pair<std::string, std::vector<uint32_t>>> rows(mixes.begin(), mixes.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return std::ranges::max(row.second); });
  Table table(with_sides("opcode", explanation), "Instruction mix");
  for (const auto& [opcode, counts] : rows) {
    std::vector<Cell> row{opcode};
    for (const uint32_t count : counts) row.emplace_back(std::to_string(count));
    table.add(std::move(row));
  }
  return table;
}

Table roofline_table(const Explanation& explanation) {
  Table table(columns_of("side|>time|>GB/s|>of a copy's|>GFLOP/s|>of the peak"), "Against the GPU's peaks");
  for (const SideProfile& side : explanation.sides) {
    if (!explanation.is_timed()) continue;
    const double gbps = double(explanation.useful_bytes) / side.time_us / 1e3;
    const double gflops = operations_of(explanation, side.route) / side.time_us / 1e3;
    table.add({report::proper_name(side.route), format_time(side.time_us), fmt::format("{:.0f}", gbps),
               fmt::format("{:.0f}%", 100 * gbps / explanation.peaks.copy_gbps),
               gflops == 0 ? "" : fmt::format("{:.0f}", gflops),
               gflops == 0 ? "" : fmt::format("{:.0f}%", 100 * gflops / explanation.peaks.gflops)});
  }
  return table;
}

std::string explanation_text(const Explanation& explanation, size_t width) {
  constexpr size_t most_lines = 5;
  constexpr size_t most_opcodes = 8;
  const auto paragraph = [&](const std::string& words) {
    return join(report::wrap_words(printable(words), [&](const std::string& line) { return line.size() <= width; }),
                "\n") +
           "\n";
  };
  std::string text =
      paragraph(join(explanation.summary, " ")) + "\n" + styled(printable(explanation.title), Style::bold) +
      (explanation.gpu.empty() ? "" : ", on " + explanation.gpu) + ". Verdict: " + explanation.verdict + "\n";
  Table mix = mix_table(explanation);
  mix.rows.resize(std::min(mix.rows.size(), most_opcodes));
  for (const Table& table : {causes_table(explanation), roofline_table(explanation), totals_table(explanation),
                             lines_table(explanation, most_lines), kernels_table(explanation), mix}) {
    if (!table.rows.empty()) text += "\n" + table.render("  ");
  }
  for (const std::string& note : explanation.notes)
    text += (&note == explanation.notes.data() ? "\n" : "") + paragraph(note);
  return text;
}

}  // namespace twinbench::explain
