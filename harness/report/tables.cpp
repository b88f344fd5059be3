#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/problems/comparison.hpp"
#include "harness/report/views.hpp"

namespace twinbench::report {
namespace {

std::string figure(double value) { return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2); }

/// A tilde marks a ratio that is not clearly other than 1.
std::string ratio_text(const Ratio* ratio) {
  return ratio == nullptr ? "" : (ratio->verdict() == Speed::unclear ? "~" : "") + figure(ratio->value);
}

std::string variant_of(const Result& row) {
  return row.route == "cpu" ? "reference" : row.library.empty() ? row.variant : proper_name(row.library);
}

/// Empties a column that only ever says `usual`, so that it is left out.
void drop_if_always(Grid& grid, size_t column, std::string_view usual) {
  if (!std::ranges::all_of(grid.rows, [&](const auto& row) { return row[column].text == usual; })) return;
  for (std::vector<Cell>& row : grid.rows) row[column] = {};
}

template <class Visit>
void for_each_row(const Platform& platform, Visit visit) {
  for (const Measured* measured : platform.all()) {
    for (const Result* row : measured->rows) visit(*measured, *row);
  }
}

std::string listed(const std::map<std::string, std::string>& values) {
  std::string text;
  for (const auto& [key, value] : values) {
    if (!value.empty()) text += fmt::format("{}{}: {}", text.empty() ? "" : "; ", key, value);
  }
  return text;
}

}  // namespace

Grid winners_table(const Platform& platform) {
  Grid grid{"which is faster", {{"case"}, {"CUDA is faster at"}, {"Vulkan is faster at"}, {"no clear difference at"}}};
  for (const Family& family : platform.families) {
    std::map<Speed, std::vector<std::string>> sizes;
    for (const Measured& measured : family.sizes) {
      const Ratio* ratio = measured.ratio(measured.top(), "vulkan", "cuda");
      if (ratio == nullptr) continue;
      std::string text = format_shape(measured.subject.shape);
      const double gain = 100 * (std::max(ratio->value, 1 / ratio->value) - 1);
      if (ratio->verdict() != Speed::unclear) text += fmt::format("\u00a0(by\u00a0{:.{}f}%)", gain, gain < 10 ? 1 : 0);
      sizes[ratio->verdict()].push_back(text);
    }
    if (sizes.empty()) continue;
    grid.rows.push_back({family.label, join(sizes[Speed::slower], ", "), join(sizes[Speed::faster], ", "),
                         join(sizes[Speed::unclear], ", ")});
  }
  return grid;
}

Grid faults_table(const Platform& platform) {
  Grid grid{"rows that did not pass", {{"case"}, {"route"}, {"variant"}, {"status"}, {"reason"}}};
  for_each_row(platform, [&](const Measured& measured, const Result& row) {
    if (row.status != Status::pass)
      grid.rows.push_back({measured.label(), row.route, variant_of(row), status_cell(row.status), row.reason});
  });
  std::stable_partition(grid.rows.begin(), grid.rows.end(), [](const auto& row) { return row[3].style == Style::bad; });
  return grid;
}

Grid times_table(const Platform& platform) {
  Grid grid{"times",
            {{"case"},
             {"variant"},
             {"cuda", true},
             {"vulkan", true},
             {"vendor", true},
             {"fragment", true},
             {"vulkan / cuda", true},
             {"baseline"},
             {"cuda / baseline", true},
             {"vulkan / baseline", true}}};
  for (const Measured* measured : platform.all()) {
    const Result* vendor = measured->timed("vendor", measured->top());
    for (const std::string& variant : measured->variants) {
      const auto against = [&](const char* route) -> std::string {
        const Result* row = measured->timed(route, variant);
        if (const Ratio* ratio = measured->ratio(variant, route, "vendor")) return ratio_text(ratio);
        const double baseline = measured->baseline_us();
        return row != nullptr && baseline > 0 ? figure(row->timing->median_us / baseline) : "";
      };
      const auto time = [&](const char* route, bool shown = true) {
        return time_cell(shown ? measured->row(route, variant) : nullptr);
      };
      const bool top = variant == measured->top();
      const std::string cuda = against("cuda");
      const std::string vulkan = against("vulkan");
      grid.rows.push_back({measured->label(), variant, time("cuda"), time("vulkan"), time("vendor", top),
                           time("fragment", top), ratio_text(measured->ratio(variant, "vulkan", "cuda")),
                           cuda.empty() && vulkan.empty() ? ""
                           : vendor != nullptr            ? variant_of(*vendor)
                                                          : "copy",
                           cuda, vulkan});
    }
  }
  drop_if_always(grid, 1, "tuned");
  return grid;
}

Grid ratios_table(const Platform& platform) {
  Grid grid{"ratios", {{"case"}, {"variant"}, {"times"}, {"ratio", true}, {"95% interval", true}, {"verdict"}}};
  for (const Measured* measured : platform.all()) {
    for (const RatioResult* row : measured->ratios) {
      const Ratio& ratio = row->ratio;
      grid.rows.push_back(
          {measured->label(), row->variant,
           row->numerator + " / " + (row->numerator == row->denominator ? "itself" : row->denominator),
           fmt::format("{:.3f}", ratio.value),
           std::isfinite(ratio.high) ? fmt::format("{:.3f} to {:.3f}", ratio.low, ratio.high) : "unknown",
           std::string(name(ratio.verdict()))});
    }
  }
  drop_if_always(grid, 1, "tuned");
  return grid;
}

Grid ladders_table(const Platform& platform) {
  Grid grid{"ladders",
            {{"case"}, {"rung"}, {"cuda", true}, {"gain", true}, {"vulkan", true}, {"gain", true}, {"idea"}}};
  for (const Measured* measured : platform.all()) {
    if (measured->variants.size() < 2) continue;
    std::map<std::string, double> below;  // For each API, the last rung's time.
    for (const std::string& variant : measured->variants) {
      std::vector<Cell> cells{variant == measured->variants.front() ? measured->label() : "", {variant, Style::bold}};
      std::string idea;
      for (const char* route : {"cuda", "vulkan"}) {
        const Result* row = measured->row(route, variant);
        const Result* timed = measured->timed(route, variant);
        const double before = timed != nullptr ? std::exchange(below[route], timed->timing->median_us) : 0;
        cells.insert(cells.end(), {time_cell(row), before > 0 ? figure(before / below[route]) + "×" : ""});
        if (row != nullptr) idea = row->idea;
      }
      cells.emplace_back(idea);
      grid.rows.push_back(std::move(cells));
    }
  }
  return grid;
}

Grid wall_times_table(const Platform& platform) {
  Grid grid{"wall times",
            {{"case"},
             {"route"},
             {"variant"},
             {"start-up", true},
             {"compile", true},
             {"upload", true},
             {"launch to finish", true},
             {"on the device", true},
             {"download", true}}};
  for_each_row(platform, [&](const Measured& measured, const Result& row) {
    if (!row.breakdown) return;
    const Breakdown& parts = *row.breakdown;
    grid.rows.push_back({measured.label(), row.route, variant_of(row), format_time(parts.startup_us),
                         format_time(parts.compile_us), format_time(parts.upload_us), format_time(parts.wall_us),
                         time_cell(&row), format_time(parts.download_us)});
  });
  return grid;
}

Grid passes_table(const Platform& platform) {
  Grid grid{"passes",
            {{"case"}, {"route"}, {"pass"}, {"time", true}, {"registers", true}, {"shared", true}, {"local", true}}};
  for_each_row(platform, [&](const Measured& measured, const Result& row) {
    if (!row.breakdown) return;
    const std::vector<KernelResources>& kernels = row.breakdown->kernels;
    for (const PassTime& pass : row.breakdown->passes) {
      const auto found = std::ranges::find(kernels, pass.name, &KernelResources::kernel);
      const KernelResources used = found != kernels.end() ? *found : KernelResources{};
      const auto bytes = [](std::optional<uint32_t> count) { return count ? format_bytes(*count) : ""; };
      grid.rows.push_back({measured.label(), row.route, pass.name, format_time(pass.median_us),
                           used.registers ? std::to_string(*used.registers) : "", bytes(used.shared_bytes),
                           bytes(used.local_bytes)});
    }
  });
  return grid;
}

Grid rows_table(const Platform& platform) {
  Grid grid{"every row",
            {{"case"},
             {"route"},
             {"variant"},
             {"status"},
             {"time", true},
             {"GB/s", true},
             {"passes", true},
             {"scratch", true},
             {"notes"}}};
  for_each_row(platform, [&](const Measured& measured, const Result& row) {
    std::vector<std::string> notes = row.notes;
    if (!row.reason.empty()) notes.push_back(row.reason);
    if (row.timing) notes.insert(notes.end(), row.timing->flags.begin(), row.timing->flags.end());
    if (row.pack_us > 0)
      notes.push_back(fmt::format("plus pack {}, unpack {}", format_time(row.pack_us), format_time(row.unpack_us)));
    for (const TwinResult* twin : measured.twins) {
      if (row.route != "vulkan" || twin->variant != row.variant) continue;
      notes.push_back("against cuda: " + Difference{twin->identical ? 0U : 1U, twin->max_ulps}.summary());
    }
    grid.rows.push_back({measured.label(), row.route, variant_of(row), status_cell(row.status),
                         row.timing ? time_cell(&row) : "", row.gbps() > 0 ? figure(row.gbps()) : "",
                         row.passes != 0 && row.library.empty() ? std::to_string(row.passes) : "",
                         row.scratch_bytes != 0 ? format_bytes(row.scratch_bytes) : "", join(notes, "; ")});
  });
  return grid;
}

Grid machine_table(const MachineInfo& machine) {
  Grid grid{"machine", {{"what"}, {"as it was"}}};
  const auto add = [&](const std::string& what, const std::string& value) {
    if (!value.empty()) grid.rows.push_back({what, value});
  };
  add("GPU", machine.gpu);
  add("CPU", machine.cpu);
  for (const ApiInfo& api : machine.apis) {
    const std::string measured = fmt::format("; an empty kernel takes {}, and a copy reaches {} GB/s",
                                             format_time(api.floor_us), figure(api.copy_gbps));
    add(proper_name(api.api), fmt::format("{}, {}{}", api.version, api.driver, api.copy_gbps > 0 ? measured : ""));
  }
  add("twinbench", machine.version + (machine.commit.empty() ? "" : " (" + machine.commit + ")"));
  add("date", machine.date);
  add("compilers", listed(machine.compilers));
  add("flags", listed(machine.flags));
  if (machine.precision > 0) {
    add("timing", fmt::format("{}; sampled to {:g}% or for {:g} s; seed {}",
                              machine.flush_bytes == 0 ? "L2 not flushed"
                                                       : "L2 flushed by reading " + format_bytes(machine.flush_bytes),
                              100 * machine.precision, machine.max_seconds, machine.seed));
  }
  add("tuning file", machine.tuning);
  return grid;
}

Grid platforms_table(const std::vector<Platform>& platforms) {
  Grid grid{"across GPUs",
            {{"case"}, {"GPU"}, {"cuda", true}, {"vulkan", true}, {"vendor", true}, {"vulkan / cuda", true}}};
  std::vector<std::string> order;
  std::map<std::string, std::vector<std::vector<Cell>>> rows;
  for (const Platform& platform : platforms) {
    for (const Measured* measured : platform.all()) {
      const std::string& top = measured->top();
      const std::string label = measured->label() + (top == "tuned" ? "" : ", " + top);
      if (!rows.contains(label)) order.push_back(label);
      const bool first = rows[label].empty();
      rows[label].push_back({first ? label : "", platform.label() + (platform.software ? " (software)" : ""),
                             time_cell(measured->row("cuda", top)), time_cell(measured->row("vulkan", top)),
                             time_cell(measured->row("vendor", top)),
                             ratio_text(measured->ratio(top, "vulkan", "cuda"))});
    }
  }
  for (const std::string& label : order) {
    if (rows[label].size() > 1) grid.rows.insert(grid.rows.end(), rows[label].begin(), rows[label].end());
  }
  return grid;
}

}  // namespace twinbench::report
