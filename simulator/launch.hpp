// Running a program on the simulator.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "simulator/finding.hpp"
#include "simulator/memory.hpp"
#include "simulator/program.hpp"

namespace twinbench::sim {

class History;

/// How a binding is read as texels, which lie row by row without padding.
struct Texture {
  enum class Edge : uint8_t { clamp, border, wrap, mirror };
  Scalar type = Scalar::u32;  ///< Of a channel: an integer of up to 32 bits, f16 or f32.
  uint32_t channels = 1;
  bool normalised = false;  ///< Integers are read as floats from 0, or -1 if they are signed, to 1.
  std::array<uint32_t, 2> size{0, 1};
  bool linear = false;
  bool normalised_coordinates = false;
  std::array<Edge, 2> edges{Edge::clamp, Edge::clamp};
};

/// The range of a memory that a kernel may reach. Bindings may overlap.
struct Binding {
  Memory* memory = nullptr;  ///< Null for a binding that is not used.
  uint64_t offset = 0;
  uint64_t bytes = 0;
  std::string name;
  uint32_t element_bytes = 0;  ///< As in `Variable`.
  /// If not 0, the address of the global or constant variable that this binding fills and keeps between launches.
  Address variable = 0;
  std::optional<Texture> texture;  ///< For a texture, a surface or an image, whose handle is the binding's address.
};

/// A workgroup's shared memory when all its threads have reached a barrier, or have exited.
struct SharedSnapshot {
  struct Array {
    const Variable* variable = nullptr;
    std::span<const std::byte> bytes;
    std::span<const std::byte> undefined;  ///< For each byte, the bits that hold no defined value.
  };
  SourceLine barrier;  ///< Line 0 at the end.
  std::vector<Array> arrays;
};

/// A limit on a launch's work, in instructions that a subgroup runs. Once it is used up, only the last two workgroups,
/// where the data ends, are still started.
struct Budget {
  uint64_t instructions = 0;  ///< 0 for no limit.
  bool strict = false;        ///< At twice the limit, workgroups that have started are dropped too.
  /// Takes workgroups from all over the grid, for a fair sample, unless the kernel has atomics or volatile loads, by
  /// which one may wait for another.
  bool spread = false;
};

struct Launch {
  std::array<uint32_t, 3> grid{1, 1, 1};
  std::array<uint32_t, 3> block{1, 1, 1};  ///< At most 1024 threads.
  uint32_t subgroup_width = 32;            ///< 4, 8, 16, 32 or 64. PTX needs 32.
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;  ///< CUDA's parameters, or the push constants.
  std::vector<Binding> bindings;

  bool check_races = true;  ///< The other checks are always on.
  bool count = false;       ///< Fills `Outcome::counts`.
  bool count_work = false;  ///< With `count`, arithmetic and barriers too.
  Budget budget;
  uint32_t host_threads = 0;  ///< 0 for all cores. Results and findings do not depend on it.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  double group_seconds = 0;    ///< If not 0, the launch ends as `stalled` when no workgroup has finished for so long.
  History* history = nullptr;  ///< See `record_history`.
  /// Called on the launching thread, a few times a second. It may throw to end the launch.
  std::function<void(uint64_t groups_done, uint64_t groups)> progress;
  uint64_t watched_group = 0;  ///< x + grid x * (y + grid y * z)
  std::function<void(const SharedSnapshot&)> watch_shared;
};

/// Those from `local` on need `Launch::count_work`. A `special` function is a division, a root, a sine or the like.
enum class CountKind : uint8_t {
  global_load,
  global_store,
  shared_load,
  shared_store,
  atomic,
  branch,
  local,
  barrier,
  float_arithmetic,
  double_arithmetic,
  special,
  integer
};
inline constexpr size_t count_kinds = 12;

/// Totals for one source line, over the workgroups that ran.
struct Count {
  SourceLine where;
  CountKind kind = CountKind::global_load;
  uint64_t requests = 0;  ///< Instructions, each run by one subgroup.
  /// 32-byte sectors of global memory; passes through the 32 banks of shared memory; branches at which lanes parted;
  /// operations on floats, with two for a multiply-add.
  uint64_t transactions = 0;
  uint64_t lanes = 0;  ///< Active lanes, summed over the requests.
  uint64_t bytes = 0;  ///< What those lanes load or store.
};

enum class Ending : uint8_t {
  finished,
  stopped,    ///< At a finding after which the kernel cannot go on, such as a barrier that never opens.
  trapped,    ///< By `trap` or a failed `assert`.
  timed_out,  ///< At the deadline.
  stalled,    ///< After `Launch::group_seconds`.
};

struct Outcome {
  Ending ending = Ending::finished;
  SourceLine ended_at;  ///< Unless it finished.
  std::string reason;   ///< Unless it finished: a sentence, with the line and the thread.
  /// In a fixed order, and one for each kind and pair of lines. Values that reach an output: `Memory::check_output`.
  std::vector<Finding> findings;
  std::string printed;
  bool partial = false;  ///< The budget left workgroups out.
  uint64_t groups_run = 0;
  uint64_t instructions = 0;  ///< Each run by one subgroup. A matrix product counts as many.
  uint64_t lane_instructions = 0;
  std::vector<Count> counts;  ///< By file, line and kind.
};

/// An access that is out of bounds is reported and left out: a load gives zero. Throws `unsupported` for a launch
/// beyond the simulator's limits.
Outcome run(const Program& program, const Launch& launch);

}  // namespace twinbench::sim
