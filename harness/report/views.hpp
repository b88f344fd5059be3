// The charts and tables of results. Each is empty where there is nothing for it to show.
#pragma once

#include "harness/report/platforms.hpp"
#include "harness/report/report.hpp"
#include "harness/report/table.hpp"

namespace twinbench::report {

/// The ratios that reports show, each as its numerator and its denominator.
inline constexpr std::array<std::pair<const char*, const char*>, 3> compared_routes{
    {{"vulkan", "cuda"}, {"cuda", "vendor"}, {"vulkan", "vendor"}}};

/// "cub" as "CUB", "vulkan" as "Vulkan".
std::string proper_name(const std::string& name);
/// The row's variant, its library, or "reference".
std::string variant_of(const Result& row);
/// Its median time, or else its status. Empty for no row.
Cell time_cell(const Result* row);
/// A tilde marks a ratio that is not clearly other than 1. Empty for no ratio.
Cell ratio_cell(const RatioResult* ratio, int decimals = 2);
/// Whether a cell gives the times that a route spends packing and unpacking.
enum class Conversions { timed, left_out };
/// Those of one variant's rows and ratios; for the main variant, of the other routes' too.
Cell caveats_cell(const CaseRun& one, const std::string& variant, Conversions shown = Conversions::timed);
/// Its time over that of copying as many bytes, if both are known.
std::string over_copy(const Result* row);

/// Each algorithm against the vendor's library or else a copy: over its sizes if they are many, and else at the
/// largest.
std::vector<Picture> headline_charts(const Platform& platform, Fit fit = Fit::screen);
enum class ChartKind { ratios, bandwidth, ladder, breakdown, spread };
std::vector<Picture> charts(ChartKind kind, const Platform& platform, Fit fit = Fit::screen);

/// What Vulkan's time over CUDA's shows.
enum class Winner { cuda, vulkan, launch_cost, neither };
Winner winner_of(const CaseRun& one, const RatioResult& vulkan_over_cuda);
/// At which sizes each API is the faster.
Table winners_table(const Platform& platform);

/// The rows that failed, faulted or were refused.
Table faults_table(const Cases& cases);
Table times_table(const Cases& cases);
Table ratios_table(const Cases& cases);
Table ladders_table(const Cases& cases);
Table wall_times_table(const Cases& cases);
Table passes_table(const Cases& cases);
Table rows_table(const Cases& cases);
Table machine_table(const MachineInfo& machine);
/// The cases that more than one platform has, side by side.
Table platforms_table(const std::vector<Platform>& platforms);

}  // namespace twinbench::report
