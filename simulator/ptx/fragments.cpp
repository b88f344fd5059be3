// PTX's matrix instructions: wmma, mma and ldmatrix.
//
// A matrix is cut into tiles of 8 rows, which go down first and then across. Four lanes share each row of a tile, and
// each holds a run of neighbouring elements. That is the layout that mma documents. wmma's is opaque, so it is the
// same.
#include <algorithm>

#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

constexpr uint32_t warp_lanes = 32;

struct MatrixShape {
  uint32_t m = 0, n = 0, k = 0;
};

struct FragmentType {
  Scalar type = Scalar::f16;
  bool is_tf32 = false;
};

// The second factor is held transposed.
struct Fragment {
  Fragment(char matrix, const MatrixShape& shape, FragmentType element)
      : type(element.type),
        is_tf32(element.is_tf32),
        transposed(matrix == 'b'),
        rows(transposed ? shape.n : shape.m),
        columns(matrix <= 'b' ? shape.k : shape.n),
        per_register(std::max(32 / bits_of(type), 1U)),
        run(matrix <= 'b' ? per_register : 2) {}

  [[nodiscard]] uint32_t per_lane() const { return rows * columns / warp_lanes; }
  // Of a lane's element, if that lane is the first.
  [[nodiscard]] uint32_t row(uint32_t element) const { return element / run % (rows / 8) * 8; }
  [[nodiscard]] uint32_t column(uint32_t element) const { return element / run / (rows / 8) * 4 * run + element % run; }
  [[nodiscard]] Scalar register_type() const { return bits_of(type) == 64 ? Scalar::u64 : Scalar::u32; }

  Scalar type;
  bool is_tf32;
  bool transposed;
  uint32_t rows, columns, per_register, run;
};

MatrixShape take_shape(Builder& builder) {
  constexpr MatrixShape shapes[] = {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8}, {8, 8, 4},
                                    {16, 8, 4},   {16, 8, 8},  {16, 8, 16}, {16, 8, 32}, {8, 8, 16}};
  const std::optional<size_t> shape = builder.take_one_of({"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4",
                                                           "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32", "m8n8k16"});
  if (!shape) builder.refuse();
  return shapes[*shape];
}

FragmentType take_fragment_type(Builder& builder) {
  constexpr Scalar types[] = {Scalar::f32, Scalar::f16, Scalar::bf16, Scalar::f32,
                              Scalar::f64, Scalar::s8,  Scalar::u8,   Scalar::s32};
  const std::optional<size_t> type = builder.take_one_of({"tf32", "f16", "bf16", "f32", "f64", "s8", "u8", "s32"});
  if (!type) builder.refuse();
  return {types[*type], type == 0U};
}

// wmma gives some fragments more registers than they need, and repeats the elements in those.
std::vector<Argument> registers_of(Builder& builder, size_t argument, const Fragment& fragment) {
  const Argument& list = builder.argument(argument);
  std::vector<Argument> registers = list.kind == Argument::Kind::list ? list.parts : std::vector{list};
  if (fragment.columns % (4 * fragment.run) != 0 || registers.size() * fragment.per_register < fragment.per_lane())
    builder.refuse();
  return registers;
}

std::vector<Operand> read_fragment(Builder& builder, size_t argument, const Fragment& fragment) {
  const std::vector<Argument> registers = registers_of(builder, argument, fragment);
  std::vector<Operand> values;
  for (uint32_t i = 0; i < fragment.per_lane(); ++i) {
    const Operand packed = builder.read(registers[i / fragment.per_register], fragment.register_type());
    const Operand kept = builder.constant(fragment.is_tf32 ? 0xffffe000 : low_bits(bits_of(fragment.type)));
    values.push_back(builder.compute(Op::bit_and, Scalar::u64,
                                     builder.unpack(packed, fragment.type, i % fragment.per_register), kept));
  }
  return values;
}

void write_fragment(Builder& builder, const Fragment& fragment, const std::vector<Operand>& values) {
  size_t next = 0;
  for (const Argument& target : registers_of(builder, 0, fragment)) {
    std::vector<Operand> part;
    for (uint32_t i = 0; i < fragment.per_register; ++i) part.push_back(values[next++ % values.size()]);
    builder.write(target, builder.pack(part, fragment.type), fragment.register_type());
  }
}

std::vector<MatrixProduct::Element> spread(const Fragment& fragment, const std::vector<Operand>& values) {
  std::vector<MatrixProduct::Element> elements(size_t{fragment.rows} * fragment.columns);
  for (uint32_t lane = 0; lane < warp_lanes; ++lane) {
    for (uint32_t i = 0; i < values.size(); ++i) {
      const size_t row = fragment.row(i) + lane / 4;
      const size_t column = fragment.column(i) + lane % 4 * fragment.run;
      elements[fragment.transposed ? column * fragment.rows + row : row * fragment.columns + column] = {values[i],
                                                                                                        lane};
    }
  }
  return elements;
}

void synchronise_warp(Builder& builder) {
  builder.emit({.op = Op::subgroup_barrier, .in = {Operand{}, {}, {}, builder.constant(low_bits(warp_lanes))}});
}

// The lane's row in a tile, and its place in that row.
std::pair<Operand, Operand> place_in_tile(Builder& builder) {
  const Operand lane = builder.special(Special::lane);
  return {builder.compute(Op::shift_right, Scalar::u32, lane, builder.constant(2)),
          builder.compute(Op::bit_and, Scalar::u32, lane, builder.constant(3))};
}

void transfer_fragment(Builder& builder, bool loads) {
  const std::optional<size_t> matrix = builder.take_one_of({"a", "b", "c", "d"});
  const std::optional<size_t> layout = builder.take_one_of({"row", "col"});
  if (!matrix || !layout) builder.refuse();
  take_address_space(builder);
  const MatrixShape shape = take_shape(builder);
  const Fragment fragment(static_cast<char>('a' + *matrix), shape, take_fragment_type(builder));
  const bool along_rows = (layout == 0U) != fragment.transposed;
  const Operand stride = builder.argument_count() > 2 ? builder.read(2, Scalar::u32)
                                                      : builder.constant(along_rows ? fragment.columns : fragment.rows);
  const auto [lane_row, lane_place] = place_in_tile(builder);
  const Instruction base = builder.access_to(builder.argument(loads ? 1 : 0));
  std::vector<Operand> values = loads ? std::vector<Operand>(fragment.per_lane()) : read_fragment(builder, 1, fragment);
  if (values.empty()) builder.refuse();
  synchronise_warp(builder);
  for (uint32_t i = 0; i < values.size(); ++i) {
    const Operand row = builder.compute(Op::add, Scalar::u32, lane_row, builder.constant(fragment.row(i)));
    const Operand column = builder.compute(Op::multiply_add, Scalar::u32, lane_place, builder.constant(fragment.run),
                                           builder.constant(fragment.column(i)));
    const Operand index =
        builder.compute(Op::multiply_add, Scalar::u32, along_rows ? row : column, stride, along_rows ? column : row);
    const Operand address =
        builder.compute(Op::multiply_add, Scalar::u64, index, builder.constant(bytes_of(fragment.type)), base.in[0]);
    Instruction access{
        .op = loads ? Op::load : Op::store, .type = fragment.type, .in = {address, values[i]}, .offset = base.offset};
    if (along_rows && i % fragment.run != 0) access.flags = Flag::synthetic;  // a run is one request
    if (loads) values[i] = builder.compute(access);
    if (!loads) builder.emit(access);
  }
  synchronise_warp(builder);
  if (loads) write_fragment(builder, fragment, values);
}

void multiply_fragments(Builder& builder) {
  const MatrixShape shape = take_shape(builder);
  if (builder.name() == "wmma") {
    builder.ignore({"row", "col", "rn"});  // the loads have seen to the layouts
  } else if (builder.take_one_of({"row", "col"}) != 0U || !builder.take("col")) {
    builder.refuse();
  }
  // Of the types of d, a, b and c, wmma leaves out the middle two if they are f16.
  const FragmentType d_type = take_fragment_type(builder);
  const bool names_factors = builder.modifiers_left() > 2;
  const FragmentType a_type = names_factors ? take_fragment_type(builder) : FragmentType{};
  const FragmentType b_type = names_factors ? take_fragment_type(builder) : FragmentType{};
  const Fragment a('a', shape, a_type), b('b', shape, b_type), c('c', shape, take_fragment_type(builder)),
      d('d', shape, d_type);
  for (const Fragment* other : {&a, &b, &c}) {
    if (is_float(other->type) != is_float(d.type)) builder.refuse();
  }
  Program& program = builder.linker.program;
  std::vector<Operand> results(d.per_lane());
  for (Operand& result : results) result = program.add_register();
  MatrixProduct product{shape.m,
                        shape.n,
                        shape.k,
                        a.type,
                        b.type,
                        c.type,
                        d.type,
                        spread(a, read_fragment(builder, 1, a)),
                        spread(b, read_fragment(builder, 2, b)),
                        spread(c, read_fragment(builder, 3, c)),
                        spread(d, results)};
  builder.emit({.op = Op::matrix_product,
                .in = {Operand{}, {}, {}, builder.constant(low_bits(warp_lanes))},
                .index = static_cast<uint32_t>(program.matrix_products.size())});
  program.matrix_products.push_back(std::move(product));
  write_fragment(builder, d, results);
}

// Lane 8 i + r gives the address of row r of tile i.
void load_tiles(Builder& builder) {
  const std::optional<size_t> count = builder.take_one_of({"x1", "x2", "x4"});
  if (!count || !builder.take("m8n8") || !builder.take("b16")) builder.refuse();
  take_address_space(builder);
  const bool transposes = builder.take("trans");
  const Instruction base = builder.access_to(builder.argument(1));
  const auto [lane_row, lane_place] = place_in_tile(builder);
  const std::vector<Argument> targets = builder.elements(builder.argument(0), size_t{1} << *count);
  const Scalar type = transposes ? Scalar::u16 : Scalar::u32;
  std::vector<Operand> tiles;
  synchronise_warp(builder);
  for (uint64_t tile = 0; tile < targets.size(); ++tile) {
    std::vector<Operand> parts;
    for (uint64_t half = 0; half < (transposes ? 2 : 1); ++half) {
      const Operand owner = builder.compute(Op::multiply_add, Scalar::u32, transposes ? lane_place : lane_row,
                                            builder.constant(transposes ? 2 : 1), builder.constant(8 * tile + half));
      const Operand row =
          builder.compute(Op::shuffle, Scalar::u64, base.in[0], owner, {}, builder.constant(low_bits(warp_lanes)));
      const Operand address = builder.compute(Op::multiply_add, Scalar::u64, transposes ? lane_row : lane_place,
                                              builder.constant(bytes_of(type)), row);
      parts.push_back(builder.compute({.op = Op::load,
                                       .type = type,
                                       .in = {address},
                                       .offset = base.offset,
                                       .flags = half == 0 ? uint16_t{} : uint16_t{Flag::synthetic}}));
    }
    tiles.push_back(builder.pack(parts, type));
  }
  synchronise_warp(builder);
  for (size_t tile = 0; tile < targets.size(); ++tile) builder.write(targets[tile], tiles[tile], Scalar::u32);
}

}  // namespace

bool lower_matrix(Builder& builder) {
  if (!builder.is_one_of({"wmma", "mma", "ldmatrix"})) return false;
  builder.take("sync");
  builder.take("aligned");
  if (builder.name() == "ldmatrix") {
    load_tiles(builder);
  } else if (builder.name() == "mma" || builder.take("mma")) {
    multiply_fragments(builder);
  } else if (const std::optional<size_t> direction = builder.take_one_of({"load", "store"})) {
    transfer_fragment(builder, direction == 0U);
  } else {
    builder.refuse();
  }
  return true;
}

}  // namespace twinbench::sim::ptx
