// PTX's textures and surfaces, in one or two dimensions.
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

// "[handle, {x, y}]"
struct ImagePlace {
  ImagePlace(Builder& builder, const Argument& place, size_t dimensions, Scalar type) {
    if (place.kind != Argument::Kind::address || place.parts.size() != 2) builder.refuse();
    handle = builder.read(place.parts[0], Scalar::u64);
    const std::vector<Argument> given = builder.elements(place.parts[1], dimensions);
    for (size_t i = 0; i < dimensions; ++i) coordinates[i] = builder.read(given[i], type);
  }

  Operand handle;
  std::array<Operand, 2> coordinates;
};

size_t take_dimensions(Builder& builder) {
  const std::optional<size_t> geometry = builder.take_one_of({"1d", "2d"});
  if (!geometry) builder.refuse();
  return *geometry + 1;
}

Operand image_size(Builder& builder, Operand handle, uint32_t axis) {
  return builder.compute({.op = Op::texture_size, .in = {handle}, .index = axis});
}

void lower_texture_read(Builder& builder) {
  const size_t dimensions = take_dimensions(builder);
  builder.take_one_of({"base", "level"});  // there is only one level
  Instruction read{.op = Op::read_texture, .type = builder.take_type(), .from = builder.take_type()};
  if (!builder.take("v4") || bits_of(read.type) != 32 || bits_of(read.from) != 32 || builder.argument_count() > 3)
    builder.refuse();
  if (builder.argument_count() == 3 && builder.argument(2).kind == Argument::Kind::list) builder.refuse();
  const ImagePlace place(builder, builder.argument(1), dimensions, read.from);
  read.in = {place.handle, place.coordinates[0], place.coordinates[1]};
  const std::vector<Argument> channels = builder.elements(builder.argument(0), 4);
  for (Operand& out : read.out) out = builder.linker.program.add_register();
  builder.emit(read);
  for (size_t i = 0; i < channels.size(); ++i) builder.write(channels[i], read.out[i], Scalar::u32);
}

// A surface holds its rows in order, and x counts bytes.
void lower_surface_access(Builder& builder, bool loads) {
  const std::optional<size_t> outside = builder.take_one_of({"trap", "clamp", "zero"});
  if (!builder.take("b") || !outside) builder.refuse();
  const size_t dimensions = take_dimensions(builder);
  const std::optional<size_t> vector = builder.take_one_of({"v2", "v4"});
  Instruction access{.op = loads ? Op::load : Op::store,
                     .type = builder.take_type(),
                     .count = static_cast<uint8_t>(vector ? 2 << *vector : 1)};
  access.alignment = static_cast<uint8_t>(bytes_of(access.type) * access.count);
  builder.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  ImagePlace place(builder, builder.argument(loads ? 1 : 0), dimensions, Scalar::s32);
  const Operand zero = builder.constant(0);
  if (dimensions == 1) place.coordinates[1] = zero;
  const Operand row_bytes = builder.compute(Op::multiply, Scalar::u32, image_size(builder, place.handle, 0),
                                            image_size(builder, place.handle, 2));
  const std::array<Operand, 2> limits{row_bytes, image_size(builder, place.handle, 1)};
  Operand inside = builder.constant(1);
  for (size_t axis = 0; axis < 2; ++axis) {
    Operand& coordinate = place.coordinates[axis];
    if (outside == 0U) {
      const uint32_t name =
          builder.linker.program.add_text(axis == 0 ? "the bytes of a surface's row" : "the rows of a surface");
      builder.emit({.op = Op::check_index, .type = Scalar::s32, .in = {coordinate, limits[axis]}, .index = name});
    } else if (outside == 1U) {
      const Operand last =
          builder.compute(Op::subtract, Scalar::s32, limits[axis], builder.constant(axis == 0 ? access.alignment : 1));
      coordinate =
          builder.compute(Op::maximum, Scalar::s32, builder.compute(Op::minimum, Scalar::s32, coordinate, last), zero);
    }
    inside = builder.compute(Op::bit_and, Scalar::boolean, inside,
                             builder.compare(Relation::less, Scalar::u32, coordinate, limits[axis]));
  }
  const Operand offset =
      builder.compute(Op::multiply_add, Scalar::u32, place.coordinates[1], row_bytes, place.coordinates[0]);
  access.in[0] = builder.compute(Op::add, Scalar::u64, place.handle, offset);
  const std::vector<Argument> values = builder.elements(builder.argument(loads ? 0 : 1), access.count);
  for (size_t i = 0; i < values.size(); ++i) {
    if (loads) access.out[i] = builder.compute(Op::move, access.type, zero);
    if (!loads) access.in[i + 1] = builder.read(values[i], access.type);
  }
  builder.emit_if(inside, {access});
  for (size_t i = 0; i < values.size() && loads; ++i) builder.write(values[i], access.out[i], access.type);
}

}  // namespace

bool lower_texture(Builder& builder) {
  if (builder.name() == "tex") {
    lower_texture_read(builder);
  } else if (builder.is_one_of({"suld", "sust"})) {
    lower_surface_access(builder, builder.name() == "suld");
  } else {
    return false;
  }
  return true;
}

}  // namespace twinbench::sim::ptx
