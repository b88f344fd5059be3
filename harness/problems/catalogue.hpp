// Each algorithm's problem.
#pragma once

#include "harness/problems/problem.hpp"

namespace twinbench {

Problem add_problem();
Problem reduce_problem();
Problem scan_problem();
Problem transpose_problem();
Problem stencil_problem();
Problem unique_problem();
Problem sort_problem();
Problem histogram_problem();
Problem gemv_problem();
Problem gather_problem();
Problem scatter_problem();
Problem convolve_problem();
Problem bbox_problem();
Problem neighbors_problem();

}  // namespace twinbench
