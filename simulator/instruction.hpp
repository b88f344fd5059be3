// The instruction set to which PTX and SPIR-V are both lowered.
//
// Values. A thread has any number of scalar registers of 64 bits. An instruction reads the low bits that its type has,
// and writes its result zero-extended, signed types included. A register may be written many times, and is
// uninitialised before the first. Front ends split vectors into scalars and inline every call.
//
// Control. The lanes of a subgroup that are at the lowest instruction run first, together. So lanes that have diverged
// meet again at the first instruction that they share, provided that a front end puts both arms of a choice before its
// merge block, keeps a loop's blocks together, and has one backward branch for a loop, at its end.
#pragma once

#include <array>
#include <cstdint>

namespace twinbench::sim {

enum class Scalar : uint8_t { boolean, u8, u16, u32, u64, s8, s16, s32, s64, f16, bf16, f32, f64 };

constexpr bool is_float(Scalar type) { return type >= Scalar::f16; }
constexpr bool is_signed(Scalar type) { return type >= Scalar::s8 && type <= Scalar::s64; }
constexpr uint32_t bits_of(Scalar type) {
  constexpr uint8_t bits[] = {1, 8, 16, 32, 64, 8, 16, 32, 64, 16, 16, 32, 64};
  return bits[static_cast<int>(type)];
}
constexpr uint32_t bytes_of(Scalar type) { return (bits_of(type) + 7) / 8; }
constexpr uint64_t low_bits(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

/// A register, a constant or nothing. `Program` makes the first two.
struct Operand {
  static constexpr uint32_t constant_bit = 1U << 31;
  static constexpr uint32_t absent = ~0U;
  uint32_t code = absent;

  [[nodiscard]] constexpr bool present() const { return code != absent; }
  [[nodiscard]] constexpr bool is_register() const { return code < constant_bit; }
  [[nodiscard]] constexpr bool is_constant() const { return present() && !is_register(); }
  [[nodiscard]] constexpr uint32_t index() const { return code & ~constant_bit; }
  bool operator==(const Operand&) const = default;
};

/// Below, a, b, c and d are `in[0]` to `in[3]`. The result goes to `out[0]`. All have the instruction's `type` unless
/// the comment says otherwise.
enum class Op : uint8_t {
  // Any type. Integers wrap. Floats follow IEEE 754 with `rounding`; a NaN that is computed has NVIDIA's bits.
  move,    ///< a, cut to the type's width.
  select,  ///< a if the boolean c is true, else b.
  add,
  subtract,
  multiply,
  multiply_add,  ///< a * b + c; for floats, rounded once.
  divide,        ///< Integers: towards zero, and undefined for b = 0.
  remainder,     ///< With the sign of a. Integers: undefined for b = 0.
  negate,
  absolute,
  minimum,  ///< Floats: a NaN loses unless `Flag::propagate_nan` is set, and -0 is less than +0.
  maximum,
  compare,  ///< A boolean: whether the relation between a and b is among those in `relations`.
  convert,  ///< a, of type `from`. Float to integer saturates, and NaN gives what it does on NVIDIA's GPUs. Integer to
            ///< integer extends by the sign of `from` and then cuts, or clamps with `Flag::saturate`.

  // Integers and booleans. Shift counts and bit positions are u32.
  bit_and,
  bit_or,
  bit_xor,
  bit_not,
  shift_left,     ///< A count of the width or more shifts everything out.
  shift_right,    ///< Arithmetic for a signed type.
  multiply_high,  ///< The upper half of the whole product.
  multiply_wide,  ///< The whole product, of twice the width. Not for 64 bits.
  count_ones,
  highest_one,  ///< Its position, or 0xffffffff. For a negative number, that of the highest zero.
  reverse_bits,
  extract_bits,   ///< c bits of a from bit b on, extended by their sign for a signed type.
  insert_bits,    ///< a, with d bits from bit c on replaced by the low bits of b.
  permute_bytes,  ///< u32. Byte i is the byte of b:a that nibble i of c names; with the nibble's top bit, its sign.

  // Floats. From `reciprocal_sqrt` on, they are computed in higher precision and rounded, so they stand for any
  // hardware's approximation.
  round,  ///< To a whole number, in the direction of `rounding`.
  sqrt,
  reciprocal_sqrt,
  exp2,
  log2,
  exp,
  log,
  pow,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  atan2,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  scale,  ///< a * 2^b, where b is s32.

  // Values from elsewhere.
  special,       ///< The u32 `Special(index)`.
  bytes_after,   ///< u64: the bytes from the address a to the end of its binding or variable.
  is_in_space,   ///< A boolean: whether the address a belongs to `Space(index)`.
  uninitialise,  ///< Makes the result uninitialised. `texts[index]` names the variable, or is empty.
  undefined_if,  ///< a, which counts as undefined where the boolean b is true. `texts[index]` names the operation and
                 ///< the cause: "% of a negative number". c and d, of type `from`, are quoted if they are present.

  // Memory. The address is the u64 a plus `offset`, and must be a multiple of `alignment`.
  load,          ///< `count` consecutive elements to `out`.
  store,         ///< `count` consecutive elements from `in[1]` on.
  atomic,        ///< Applies `combine` with b. The old value is the result, which may be absent.
  fence,         ///< Orders this thread's accesses within `scope`.
  read_texture,  ///< Four 32-bit channels to `out`, of the texture a at (b, c). c may be absent. Coordinates of type
  ///< `from` = f32 are sampled; s32 ones name a texel, which is zero outside the texture.
  texture_size,  ///< u32: the width of the texture a, its height, or the bytes in a texel, for `index` 0, 1 or 2.
  check_index,   ///< A `bounds` finding unless 0 <= a < b. For an array inside a larger variable, named `texts[index]`.

  // Subgroups. If d is absent, the lanes that are running together take part. Otherwise d is a mask, and each lane
  // waits for all the lanes in it that have not exited. Masks are u64.
  active_lanes,      ///< The mask of the lanes that take part.
  shuffle,           ///< a of the lane b, a u32. Undefined if that lane takes no part.
  ballot,            ///< The mask of the lanes whose boolean a is true.
  match,             ///< The mask of the lanes whose a has the same bits as this lane's.
  reduce,            ///< `combine` over a, in the order of the lanes; in clusters of `index` lanes unless that is 0.
  inclusive_scan,    ///< The same over this lane and those below it.
  exclusive_scan,    ///< The same over the lanes below, starting from the identity.
  subgroup_barrier,  ///< Orders the memory accesses of the lanes that take part.
  matrix_product,    ///< `matrix_products[index]`. Every lane must take part.

  // Control.
  barrier,  ///< Waits for the workgroup, and orders its accesses. If the boolean a is present, the u32 result counts
  ///< the threads where it is true. b numbers the barrier, and c is how many threads it waits for, if present.
  jump,    ///< To the instruction `index`.
  branch,  ///< To the instruction `index` where the boolean a is true, or false with `Flag::negated`.
  exit,
  trap,         ///< Ends the launch with the fault `texts[index]`.
  refuse,       ///< Throws `unsupported` with `texts[index]`. It stands for code that is not implemented.
  print,        ///< printf of the format at the address a, with the arguments packed at the address b.
  fail_assert,  ///< Ends the launch, quoting the string at the address a.
};

/// Axes x, y and z are consecutive.
enum class Special : uint32_t {
  thread_x = 0,       ///< Within the workgroup.
  group_size_x = 3,   ///< In threads.
  group_x = 6,        ///< Within the grid.
  group_count_x = 9,  ///< The grid's size.
  thread_index = 12,  ///< x + size x * (y + size y * z). Subgroups are consecutive runs of it.
  lane,
  subgroup,
  subgroup_count,
  subgroup_width,
  dynamic_shared_bytes,
  clock,  ///< Grows with the instructions that the subgroup has run.
};

enum class Rounding : uint8_t { nearest_even, toward_zero, down, up };

/// `compare` takes any union of these. "Not equal" in C is `less | greater | unordered`.
struct Relation {
  enum : uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };
};

/// How an atomic or a subgroup operation joins two values.
enum class Combine : uint8_t {
  add,
  multiply,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_exchange,  ///< Stores c if the old value has the bits of b.
  increment,         ///< old >= b ? 0 : old + 1
  decrement,         ///< old == 0 || old > b ? b : old - 1
};

enum class Scope : uint8_t { subgroup, workgroup, device };

struct Flag {
  enum : uint16_t {
    flush_subnormals = 1 << 0,  ///< In float operands and results.
    saturate = 1 << 1,          ///< Clamps a float result to [0, 1], with 0 for NaN, and an integer to its type.
    propagate_nan = 1 << 2,
    negated = 1 << 3,
    is_atomic = 1 << 4,     ///< A load or store that is atomic within `scope`.
    is_volatile = 1 << 5,   ///< A load or store of `volatile` memory, or of `coherent` memory in GLSL.
    release = 1 << 6,       ///< A store or atomic with a fence before it. Every atomic or volatile read acquires.
    any_site = 1 << 7,      ///< A barrier that threads may reach at different instructions.
    arrive_only = 1 << 8,   ///< A barrier at which the thread is counted but does not wait.
    synthetic = 1 << 9,     ///< A branch or access that the hardware would not make, which the counts leave out.
    approximate = 1 << 10,  ///< Hardware computes this float less exactly than the simulator does.
    may_fuse = 1 << 11,     ///< A float multiply, add or subtract that the driver's compiler may fuse with another.
  };
};

struct Instruction {
  Op op = Op::move;
  Scalar type = Scalar::u32;
  std::array<Operand, 4> out{};
  std::array<Operand, 5> in{};
  uint32_t index = 0;
  int64_t offset = 0;
  uint16_t flags = 0;
  Scalar from = Scalar::u32;
  Rounding rounding = Rounding::nearest_even;
  uint8_t relations = 0;
  Combine combine = Combine::add;
  Scope scope = Scope::device;
  uint8_t count = 1;      ///< 1 to 4.
  uint8_t alignment = 0;  ///< A power of two. 0 stands for the size of one element.
  uint16_t file = 0;      ///< In `Program::files`.
  uint32_t line = 0;      ///< Code that was inlined from a library has the line of the user's call. 0 if unknown.

  [[nodiscard]] bool has(uint16_t flag) const { return (flags & flag) != 0; }
};

}  // namespace twinbench::sim
