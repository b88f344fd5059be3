// The passes from a kernel's tree to a shader's, in the order in which they run. Each may add refusals.
#pragma once

#include "translator/request.hpp"
#include "translator/tree/tree.hpp"

namespace twinbench::translator {

/// Replaces each pointer by an index into the memory that it is traced to, or else by an address. A function is copied
/// for each choice of memories that its callers pass.
void trace_pointers(Program& program, const Request& request);

/// Replaces the operations that mean something else in GLSL, or nothing at all.
void keep_meaning(Program& program, const Request& request);

/// Turns the statements inside expressions into ordinary ones.
void flatten(Program& program);
void flatten(Program& program, Block& block);

/// Has every thread of a workgroup reach each barrier and warp operation.
void converge(Program& program);

/// Finds which buffers are written, and makes visible those through which threads talk.
void order_memory(Program& program);

/// Removes what the other passes left unused, and writes common phrases as a person would.
void tidy(Program& program);

}  // namespace twinbench::translator
