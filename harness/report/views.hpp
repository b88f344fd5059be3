// The charts and tables of a platform's results. Each is empty where there is nothing for it to show.
#pragma once

#include "harness/report/page.hpp"
#include "harness/report/study.hpp"

namespace twinbench::report {

/// "cub" as "CUB", "vulkan" as "Vulkan".
std::string proper_name(const std::string& name);

/// Each algorithm at its largest size, against the vendor's library or else a copy.
std::vector<Figure> headline_figures(const Platform& platform);
std::vector<Figure> ratio_figures(const Platform& platform);
std::vector<Figure> bandwidth_figures(const Platform& platform);
std::vector<Figure> ladder_figures(const Platform& platform);
std::vector<Figure> breakdown_figures(const Platform& platform);
std::vector<Figure> spread_figures(const Platform& platform);

/// At which sizes each API is the faster.
Grid winners_table(const Platform& platform);
/// The rows that failed, faulted or were refused.
Grid faults_table(const Platform& platform);
Grid times_table(const Platform& platform);
Grid ratios_table(const Platform& platform);
Grid ladders_table(const Platform& platform);
Grid wall_times_table(const Platform& platform);
Grid passes_table(const Platform& platform);
Grid rows_table(const Platform& platform);
Grid machine_table(const MachineInfo& machine);
/// The cases that more than one platform has, side by side.
Grid platforms_table(const std::vector<Platform>& platforms);

}  // namespace twinbench::report
