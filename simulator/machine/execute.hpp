// The parts of the interpreter. `step` is an index into `Steps::list`.
#pragma once

#include "simulator/machine/state.hpp"

namespace twinbench::sim {

/// Why a subgroup or a workgroup has stopped running.
enum class Pause : uint8_t {
  blocked,  ///< All its threads have exited or, for a subgroup, are at a barrier.
  waiting,  ///< It polls memory that another thread has to write.
  tired,    ///< It has run for long, and others should have a turn.
};

void start_workgroup(Workgroup& group, uint64_t turn);
Pause run_workgroup(Workgroup& group);
void arrive_at_barrier(Subgroup& subgroup, uint32_t step, LaneMask lanes);
void exit_lanes(Subgroup& subgroup, uint32_t step, LaneMask lanes);

Pause run_subgroup(Subgroup& subgroup);
/// Joins the lanes to any others that are at the same step in the same state.
void add_path(Subgroup& subgroup, Path path);

/// A load, a store or an atomic.
void access_memory(Subgroup& subgroup, uint32_t step, LaneMask lanes);
/// Bytes that an instruction reads for itself, as printf does. Empty if they are out of bounds.
std::span<const uint8_t> bytes_at(Subgroup& subgroup, uint32_t lane, Address address);

void read_texture(Subgroup& subgroup, uint32_t step, LaneMask lanes);
void read_texture_size(Subgroup& subgroup, uint32_t step, LaneMask lanes);

/// Runs a subgroup operation, unless the lanes have to wait for others.
bool try_collective(Subgroup& subgroup, uint32_t step, LaneMask lanes);
/// Runs the operations at which all the lanes needed are now waiting. Returns whether there was one.
bool resume_collectives(Subgroup& subgroup);
void multiply_matrices(Subgroup& subgroup, uint32_t step);

std::string read_string(Subgroup& subgroup, uint32_t lane, Address address);
void print_formatted(Subgroup& subgroup, uint32_t step, LaneMask lanes);

}  // namespace twinbench::sim
