#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/report/views.hpp"

namespace twinbench::report {
namespace {

/// Without those of the whole run, which are said once.
std::vector<std::string> own_names(Caveats caveats) {
  caveats.erase(Caveat::software);
  caveats.erase(Caveat::cut_short);
  return names(caveats);
}

std::string conversions_of(const Result& row) {
  return fmt::format("plus pack {}, unpack {}", format_time(row.pack_us), format_time(row.unpack_us));
}

Style style_of(const Ratio& ratio) {
  return std::array{Style::good, Style::warning, Style::plain}.at(size_t(ratio.verdict()));
}

/// Why it did not pass, or its caveats, its conversions' times, its library call and its notes.
Cell remarks_cell(const CaseRun& one, const Result& row) {
  std::vector<std::string> parts = own_names(one.caveats(&row));
  if (row.operations != 0 && row.timing && row.timing->median_us > 0) {
    const double gflops = double(row.operations) / row.timing->median_us / 1e3;
    parts.insert(parts.begin(),
                 gflops < 1e3 ? format_number(gflops, 3) + " GFLOP/s" : format_number(gflops / 1e3, 3) + " TFLOP/s");
  }
  if (!row.reason.empty()) parts.push_back(row.reason);
  if (row.pack_us > 0) parts.push_back(conversions_of(row));
  if (!row.baseline.empty()) parts.push_back(row.baseline);
  std::ranges::remove_copy(row.notes, std::back_inserter(parts), fragment_warning);  // Its caveat says that.
  return {join(parts, "; "), row.status == Status::pass ? Style::dim : status_cell(row.status).style};
}

template <class Visit>
void for_each_row(const Cases& cases, Visit visit) {
  for (const CaseRun* one : cases) {
    for (const Result* row : one->rows) visit(*one, *row);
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

std::string proper_name(const std::string& name) {
  static const std::map<std::string, std::string> names{
      {"cuda", "CUDA"},   {"vulkan", "Vulkan"}, {"cub", "CUB"}, {"cublas", "cuBLAS"},
      {"cudnn", "cuDNN"}, {"thrust", "Thrust"}, {"cpu", "CPU"}};
  return names.contains(name) ? names.at(name) : name;
}

std::string variant_of(const Result& row) {
  return row.route == "cpu" ? "reference" : row.library.empty() ? row.variant : proper_name(row.library);
}

Cell time_cell(const Result* row) {
  if (row == nullptr) return {};
  return row->timing ? format_time(row->timing->median_us) : status_cell(row->status);
}

Cell ratio_cell(const RatioResult* ratio, int decimals) {
  if (ratio == nullptr) return {};
  return {(ratio->ratio.verdict() == Speed::unclear ? "~" : "") + format_number(ratio->ratio.value, decimals),
          style_of(ratio->ratio)};
}

Cell caveats_cell(const CaseRun& one, const std::string& variant, Conversions shown) {
  Caveats caveats;
  std::string conversions;
  for (const Result* row : one.rows) {
    if (variant != (row->is_twin() ? row->variant : one.main_variant())) continue;
    caveats.merge(one.caveats_with_ratios(row));
    if (row->pack_us > 0 && shown == Conversions::timed) conversions = " (" + conversions_of(*row) + ")";
  }
  return {join(own_names(caveats), ", ") + conversions, Style::dim};
}

std::string over_copy(const Result* row) {
  if (row == nullptr || !row->timing || row->copy_us == 0) return "";
  return format_number(row->timing->median_us / row->copy_us, 3);
}

Winner winner_of(const CaseRun& one, const RatioResult& vulkan_over_cuda) {
  if (one.is_launch_cost(vulkan_over_cuda)) return Winner::launch_cost;
  return std::array{Winner::vulkan, Winner::cuda, Winner::neither}.at(size_t(vulkan_over_cuda.ratio.verdict()));
}

Table winners_table(const Platform& platform) {
  Table table(columns_of("case|CUDA is faster at|Vulkan is faster at|launch cost decides at|no clear difference at"),
              "which is faster");
  for (const Family& family : platform.families) {
    std::map<Winner, std::vector<std::string>> sizes;
    for (const CaseRun& one : family.sizes) {
      const RatioResult* ratio = one.ratio(one.main_variant(), "vulkan", "cuda");
      if (ratio == nullptr) continue;
      const Winner winner = winner_of(one, *ratio);
      std::string text = format_shape(one.subject.shape);
      if (winner == Winner::cuda || winner == Winner::vulkan) {
        const double gain = 100 * (std::max(ratio->ratio.value, 1 / ratio->ratio.value) - 1);
        std::vector<std::string> remarks = own_names(one.caveats(ratio));
        remarks.insert(remarks.begin(), fmt::format("by\u00a0{:.{}f}%", gain, gain < 10 ? 1 : 0));
        text += "\u00a0(" + join(remarks, ", ") + ")";
      }
      sizes[winner].push_back(text);
    }
    if (sizes.empty()) continue;
    table.add({family.label, join(sizes[Winner::cuda], ", "), join(sizes[Winner::vulkan], ", "),
               join(sizes[Winner::launch_cost], ", "), join(sizes[Winner::neither], ", ")});
  }
  return table;
}

Table faults_table(const Cases& cases) {
  Table table({{"case"}, {"route"}, {"variant"}, {"status"}, {"reason"}}, "rows that did not pass");
  for_each_row(cases, [&](const CaseRun& one, const Result& row) {
    if (row.status != Status::pass)
      table.add({one.label(), row.route, variant_of(row), status_cell(row.status), row.reason});
  });
  std::stable_partition(table.rows.begin(), table.rows.end(),
                        [](const auto& row) { return row[3].style == Style::bad; });
  return table;
}

Table times_table(const Cases& cases) {
  Table table(columns_of("case|variant|>cuda|>vulkan|>vendor|>fragment|>vulkan / cuda|baseline|>cuda / "
                         "baseline|>vulkan / baseline|caveats|baseline's call"),
              "times");
  for (const CaseRun* one : cases) {
    const Result* vendor = one->timed("vendor");
    const double baseline_us = one->baseline_us();
    for (const std::string& variant : one->variants) {
      const auto against_baseline = [&](const char* route) -> Cell {
        if (const RatioResult* ratio = one->ratio(variant, route, "vendor")) return ratio_cell(ratio);
        const Result* row = one->timed(route, variant);
        return row != nullptr && baseline_us > 0 ? format_number(row->timing->median_us / baseline_us) : "";
      };
      const bool main = variant == one->main_variant();
      const Cell cuda = against_baseline("cuda");
      const Cell vulkan = against_baseline("vulkan");
      const std::string baseline = vendor != nullptr ? variant_of(*vendor) : "copy";
      table.add({one->label(), variant, time_cell(one->row("cuda", variant)), time_cell(one->row("vulkan", variant)),
                 time_cell(main ? one->row("vendor") : nullptr), time_cell(main ? one->row("fragment") : nullptr),
                 ratio_cell(one->ratio(variant, "vulkan", "cuda")),
                 cuda.text.empty() && vulkan.text.empty() ? "" : baseline, cuda, vulkan, caveats_cell(*one, variant),
                 main && vendor != nullptr ? vendor->baseline : ""});
    }
  }
  return table.drop("variant", "tuned");
}

Table ratios_table(const Cases& cases) {
  Table table(columns_of("case|variant|times|>ratio|>95% interval|verdict|caveats"), "ratios");
  for (const CaseRun* one : cases) {
    for (const RatioResult* row : one->ratios) {
      const Ratio& ratio = row->ratio;
      table.add({one->label(), row->variant, row->label(), fmt::format("{:.3f}", ratio.value),
                 std::isfinite(ratio.high) ? fmt::format("{:.3f} to {:.3f}", ratio.low, ratio.high) : "unknown",
                 std::string(name(ratio.verdict())), join(own_names(one->caveats(row)), ", ")});
    }
  }
  return table.drop("variant", "tuned");
}

Table ladders_table(const Cases& cases) {
  Table table(columns_of("case|rung|>cuda|>gain|>× vendor|>vulkan|>gain|>× vendor|idea|caveats"), "ladders");
  for (const CaseRun* one : cases) {
    if (one->variants.size() < 2) continue;
    std::map<std::string, const Result*> below;  // For each API, the last rung that has a time.
    for (const std::string& variant : one->variants) {
      std::vector<Cell> cells{variant == one->variants.front() ? one->label() : "", {variant, Style::bold}};
      std::string idea;
      for (const char* route : {"cuda", "vulkan"}) {
        const Result* row = one->row(route, variant);
        const Result* before = one->timed(route, variant) != nullptr ? std::exchange(below[route], row) : nullptr;
        Cell gain;
        if (before != nullptr) {
          const Ratio ratio = ratio_of(*row->timing, *before->timing);
          gain = {(ratio.verdict() == Speed::unclear ? "~" : "") + format_number(1 / ratio.value) + "×",
                  style_of(ratio)};
        }
        cells.insert(cells.end(), {time_cell(row), gain, ratio_cell(one->ratio(variant, route, "vendor"), 3)});
        if (row != nullptr) idea = row->idea;
      }
      cells.insert(cells.end(), {idea, caveats_cell(*one, variant)});
      table.add(std::move(cells));
    }
  }
  return table;
}

Table wall_times_table(const Cases& cases) {
  Table table(
      columns_of("case|route|variant|>start-up|>compile|>upload|>launch to finish|>on the device|>download|caveats"),
      "wall times");
  for_each_row(cases, [&](const CaseRun& one, const Result& row) {
    if (!row.breakdown) return;
    const Breakdown& parts = *row.breakdown;
    table.add({one.label(), row.route, variant_of(row), format_time(parts.startup_us), format_time(parts.compile_us),
               format_time(parts.upload_us), format_time(parts.wall_us), time_cell(&row),
               format_time(parts.download_us), join(own_names(one.caveats(&row)), ", ")});
  });
  return table;
}

Table passes_table(const Cases& cases) {
  Table table(columns_of("case|route|variant|pass|>time|>registers|>shared|>local|caveats"), "passes");
  for_each_row(cases, [&](const CaseRun& one, const Result& row) {
    if (!row.breakdown) return;
    const std::vector<KernelResources>& kernels = row.breakdown->kernels;
    std::vector<PassTime> passes = row.breakdown->passes;
    if (passes.empty()) {  // A long plan is not timed pass by pass, but its kernels are known.
      for (const KernelResources& kernel : kernels) passes.push_back({kernel.kernel});
    }
    for (const PassTime& pass : passes) {
      const auto found = std::ranges::find(kernels, pass.name, &KernelResources::kernel);
      const KernelResources used = found != kernels.end() ? *found : KernelResources{};
      const auto bytes = [](std::optional<uint32_t> count) { return count ? format_bytes(*count) : ""; };
      table.add({one.label(), row.route, variant_of(row), pass.name,
                 pass.median_us > 0 ? format_time(pass.median_us) : "",
                 used.registers ? std::to_string(*used.registers) : "", bytes(used.shared_bytes),
                 bytes(used.local_bytes), join(own_names(one.caveats(&row)), ", ")});
    }
  });
  return table;
}

Table rows_table(const Cases& cases) {
  Table table(columns_of("case|route|variant|>time|>±|>GB/s|>of copy|>× copy|>passes|>scratch|against cuda|"),
              "every row");
  for_each_row(cases, [&](const CaseRun& one, const Result& row) {
    const TwinResult* twin = row.route == "vulkan" ? one.twin(row.variant) : nullptr;
    const bool on_device = row.timing && row.route != "cpu";
    const double spread = on_device ? uncertainty(*row.timing) : NAN;
    const double ceiling = one.machine->copy_gbps;
    const bool planned = row.passes != 0 && row.status == Status::pass;
    table.add({one.label(), row.route, variant_of(row), time_cell(&row),
               std::isfinite(spread) ? fmt::format("{:.1f}%", 100 * spread) : "",
               row.timing ? format_number(row.gbps(), 3) : "",
               on_device && ceiling > 0 ? fmt::format("{:.0f}%", 100 * row.gbps() / ceiling) : "", over_copy(&row),
               planned && row.library.empty() ? std::to_string(row.passes) : "",
               planned ? format_bytes(row.scratch_bytes) : "", twin != nullptr ? twin->summary() : "",
               remarks_cell(one, row)});
  });
  return table;
}

Table machine_table(const MachineInfo& machine) {
  Table table({{"what"}, {"as it was"}}, "machine");
  const auto add = [&](const std::string& what, const std::string& value) {
    if (!value.empty()) table.add({what, value});
  };
  add("GPU", machine.gpu);
  add("CPU", machine.cpu);
  for (const ApiInfo& api : machine.apis) {
    const std::string measured = fmt::format("; an empty kernel takes {}, and a copy reaches {} GB/s",
                                             format_time(api.floor_us), format_number(api.copy_gbps));
    add(proper_name(api.api),
        (api.version.empty() ? "" : api.version + ", ") + api.driver + (api.copy_gbps > 0 ? measured : ""));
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
  return table;
}

Table platforms_table(const std::vector<Platform>& platforms) {
  Table table(columns_of("case|GPU|>cuda|>vulkan|>vendor|>vulkan / cuda|caveats"), "across GPUs");
  std::vector<std::string> order;
  std::map<std::string, std::vector<std::vector<Cell>>> rows;
  for (const Platform& platform : platforms) {
    for (const CaseRun* one : platform.cases()) {
      const std::string& top = one->main_variant();
      const std::string label = one->label() + (top == "tuned" ? "" : ", " + top);
      if (!rows.contains(label)) order.push_back(label);
      const bool first = rows[label].empty();
      rows[label].push_back({first ? label : "", platform.label() + (platform.software ? " (software)" : ""),
                             time_cell(one->row("cuda", top)), time_cell(one->row("vulkan", top)),
                             time_cell(one->row("vendor", top)), ratio_cell(one->ratio(top, "vulkan", "cuda")),
                             caveats_cell(*one, top)});
    }
  }
  for (const std::string& label : order) {
    if (rows[label].size() > 1) table.rows.insert(table.rows.end(), rows[label].begin(), rows[label].end());
  }
  return table;
}

}  // namespace twinbench::report
