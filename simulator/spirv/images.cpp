// Textures, texel buffers and storage images. The value of each is the address of its binding.
#include "simulator/spirv/lowering.hpp"

namespace twinbench::sim::spirv {
namespace {

struct StoredFormat {
  Scalar type = Scalar::u32;  ///< An integer is normalised if the image's own type is a float.
  uint32_t channels = 1;
};

StoredFormat stored_format(spv::ImageFormat format) {
  using enum Scalar;
  using Family = std::pair<Scalar, std::array<spv::ImageFormat, 3>>;
  static const Family families[] = {
      {f32, {spv::ImageFormatR32f, spv::ImageFormatRg32f, spv::ImageFormatRgba32f}},
      {s32, {spv::ImageFormatR32i, spv::ImageFormatRg32i, spv::ImageFormatRgba32i}},
      {u32, {spv::ImageFormatR32ui, spv::ImageFormatRg32ui, spv::ImageFormatRgba32ui}},
      {f16, {spv::ImageFormatR16f, spv::ImageFormatRg16f, spv::ImageFormatRgba16f}},
      {s16, {spv::ImageFormatR16i, spv::ImageFormatRg16i, spv::ImageFormatRgba16i}},
      {u16, {spv::ImageFormatR16ui, spv::ImageFormatRg16ui, spv::ImageFormatRgba16ui}},
      {s16, {spv::ImageFormatR16Snorm, spv::ImageFormatRg16Snorm, spv::ImageFormatRgba16Snorm}},
      {u16, {spv::ImageFormatR16, spv::ImageFormatRg16, spv::ImageFormatRgba16}},
      {s8, {spv::ImageFormatR8i, spv::ImageFormatRg8i, spv::ImageFormatRgba8i}},
      {u8, {spv::ImageFormatR8ui, spv::ImageFormatRg8ui, spv::ImageFormatRgba8ui}},
      {s8, {spv::ImageFormatR8Snorm, spv::ImageFormatRg8Snorm, spv::ImageFormatRgba8Snorm}},
      {u8, {spv::ImageFormatR8, spv::ImageFormatRg8, spv::ImageFormatRgba8}}};
  for (const auto& [type, formats] : families) {
    for (uint32_t i = 0; i < 3; ++i) {
      if (formats[i] == format) return {type, 1U << i};
    }
  }
  not_implemented("storage images whose format is packed, or is not declared");
}

Number image_extent(Emitter& e, Number image, size_t axis) {
  return e.result(Scalar::s32, {.op = Op::texture_size, .in = {image.operand}, .index = uint32_t(axis)});
}

void check_texel(Emitter& e, Number image, const Value& position) {
  for (size_t axis = 0; axis < position.size(); ++axis) {
    const char* what = position.size() == 1 ? "a texel buffer"
                       : axis == 0          ? "a row of an image"
                                            : "a column of an image";
    e.check_index(position[axis], image_extent(e, image, axis), what);
  }
}

Number texel_address(Emitter& e, Number image, const Value& position, uint32_t texel_bytes) {
  check_texel(e, image, position);
  Number index = position[0].as_signed();
  if (position.size() > 1) index = e.apply(Op::multiply_add, position[1].as_signed(), image_extent(e, image, 0), index);
  return e.apply(Op::multiply_add, e.convert(index, Scalar::s64).as_unsigned(), e.u64(texel_bytes), image);
}

}  // namespace

Value Lowering::read_texture(const Statement& s) {
  const Number image = scalar(s[0]);
  Value position = value(s[1]);
  const uint32_t extras =
      s.operands.size() > 2 ? s[2] & ~uint32_t{spv::ImageOperandsSignExtendMask | spv::ImageOperandsZeroExtendMask} : 0;
  const uint32_t others = extras & ~uint32_t{spv::ImageOperandsLodMask};
  if (others == spv::ImageOperandsConstOffsetMask && s.op == spv::OpImageFetch) {
    const Value offset = value(s.operands.back());
    for (size_t axis = 0; axis < position.size(); ++axis) position[axis] = e_.add(position[axis], offset[axis]);
  } else if (others != 0) {
    not_implemented("sampling a texture with an offset or with gradients");
  }
  if (s.op == spv::OpImageFetch) check_texel(e_, image, position);
  const Scalar type = scalar_type(module_, s.type);
  if (bits_of(type) != 32) not_implemented("textures whose texels are read as 16 or 64 bits");
  Value texel{e_.fresh(type), e_.fresh(type), e_.fresh(type), e_.fresh(type)};
  e_.emit({.op = Op::read_texture,
           .type = type,
           .out = {texel[0].operand, texel[1].operand, texel[2].operand, texel[3].operand},
           .in = {image.operand, position[0].operand, position.size() > 1 ? position[1].operand : Operand{}},
           .from = s.op == spv::OpImageFetch ? Scalar::s32 : Scalar::f32});
  return texel;
}

Value Lowering::access_image(const Statement& s) {
  const DataType& image = module_.type(module_.type_of(s[0]));
  const auto [type, channels] = stored_format(image.format);
  const Number model{{}, scalar_type(module_, image.element)};
  const bool normalised = is_float(model.type) && !is_float(type);
  const Number address = texel_address(e_, scalar(s[0]), value(s[1]), channels * bytes_of(type));
  Instruction made{.op = s.op == spv::OpImageRead ? Op::load : Op::store,
                   .type = type,
                   .in = {address.operand},
                   .count = uint8_t(channels)};
  Value texel = s.op == spv::OpImageRead ? Value{} : value(s[2]);
  for (uint32_t i = 0; i < channels; ++i) {
    if (s.op == spv::OpImageRead) made.out[i] = program_.add_register();
    if (s.op == spv::OpImageWrite)
      made.in[1 + i] = (normalised ? to_normalised(e_, texel.at(i), type) : e_.convert(texel.at(i), type)).operand;
  }
  e_.emit(made);
  for (uint32_t i = 0; s.op == spv::OpImageRead && i < module_.type(s.type).scalars; ++i) {
    const Number stored{made.out[i], type};
    texel.push_back(i >= channels ? e_.like(model, i == 3 ? 1 : 0)
                    : normalised  ? from_normalised(e_, stored)
                                  : e_.convert(stored, model.type));
  }
  return texel;
}

bool Lowering::lower_image(const Statement& s) {
  Value result;
  switch (s.op) {
    case spv::OpImage:
    case spv::OpSampledImage:  // The image's own binding says how it is sampled.
      result = value(s[0]);
      break;
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
      while (result.size() < module_.type(s.type).scalars)
        result.push_back(image_extent(e_, scalar(s[0]), result.size()));
      break;
    case spv::OpImageFetch:
    case spv::OpImageSampleExplicitLod:
      result = read_texture(s);
      break;
    case spv::OpImageRead:
    case spv::OpImageWrite:
      result = access_image(s);
      break;
    case spv::OpImageTexelPointer: {
      const Id texel = module_.type(s.type).element;
      const Number image = load(place(s[0]))[0];
      places_[s.result] = {.layout = {texel},
                           .address = texel_address(e_, image, value(s[1]), uint32_t(size_in_memory(module_, texel)))};
      return true;
    }
    default:
      return false;
  }
  values_[s.result] = std::move(result);
  return true;
}

}  // namespace twinbench::sim::spirv
