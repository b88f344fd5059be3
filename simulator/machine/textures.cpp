// Reading textures: formats, edges and linear filtering.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "simulator/checks/definedness.hpp"
#include "simulator/checks/wording.hpp"
#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/execute.hpp"
#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

// NVIDIA's GPUs filter with weights of 8 bits, and Vulkan asks for no more.
constexpr double weight_steps = 256;

// -1 on the border.
int64_t texel_along(int64_t position, int64_t size, Texture::Edge edge) {
  if (size == 0) return -1;
  const int64_t folded = (position % (2 * size) + 2 * size) % (2 * size);
  switch (edge) {
    case Texture::Edge::clamp:
      return std::clamp<int64_t>(position, 0, size - 1);
    case Texture::Edge::border:
      return position >= 0 && position < size ? position : -1;
    case Texture::Edge::wrap:
      return folded % size;
    default:
      return folded < size ? folded : 2 * size - 1 - folded;
  }
}

struct Tap {
  int64_t texel = -1;
  double weight = 0;
};

std::array<Tap, 2> taps_along(const Texture& texture, size_t axis, uint64_t coordinate, Scalar type) {
  const int64_t size = texture.size[axis];
  if (!is_float(type)) return {Tap{texel_along(sign_extend(coordinate, 32), size, Texture::Edge::border), 1}};
  double place = decode_float(coordinate, type) * (texture.normalised_coordinates ? static_cast<double>(size) : 1);
  place = std::isnan(place) ? 0 : std::clamp(place, -0x1p40, 0x1p40);
  if (texture.linear) place = std::floor((place - 0.5) * weight_steps + 0.5) / weight_steps;
  const auto first = static_cast<int64_t>(std::floor(place));
  const double second_weight = texture.linear ? place - std::floor(place) : 0;
  return {Tap{texel_along(first, size, texture.edges[axis]), 1 - second_weight},
          Tap{texel_along(first + 1, size, texture.edges[axis]), second_weight}};
}

double channel_value(const Texture& texture, uint64_t bits) {
  const uint32_t width = bits_of(texture.type);
  if (is_float(texture.type)) return decode_float(bits, texture.type);
  const double whole =
      is_signed(texture.type) ? static_cast<double>(sign_extend(bits, width)) : static_cast<double>(bits);
  return texture.normalised
             ? std::max(whole / static_cast<double>(low_bits(width - (is_signed(texture.type) ? 1 : 0))), -1.0)
             : whole;
}

const Region& texture_at(Subgroup& subgroup, uint32_t step, uint32_t lane) {
  Workgroup& group = *subgroup.group;
  const Address handle = subgroup.values(group.state.steps.list[step].in[0])[lane];
  const Region* const region = group.state.region_at(handle);
  if (region != nullptr && region->address == handle && region->texture != nullptr) return *region;
  group.worker.end(Ending::trapped, step,
                   "At " + line_name(group.state, step) + ", " + thread_name(group, subgroup.first_thread + lane) +
                       " uses a texture or surface that does not exist.");
}

void read_texel(Subgroup& subgroup, uint32_t step, uint32_t lane, MemoryAccess& access) {
  const MachineStep& at = subgroup.group->state.steps.list[step];
  const Region& region = texture_at(subgroup, step, lane);
  const Texture& texture = *region.texture;
  const uint32_t channel_bytes = bytes_of(texture.type);
  const auto columns = taps_along(texture, 0, subgroup.values(at.in[1])[lane], at.instruction->from);
  const auto rows = at.instruction->in[2].present()
                        ? taps_along(texture, 1, subgroup.values(at.in[2])[lane], at.instruction->from)
                        : std::array{Tap{0, 1}, Tap{}};
  access.region = &region;
  access.storage = region.storage;
  access.bytes = channel_bytes * texture.channels;
  for (uint32_t channel = 0; channel < 4; ++channel) {
    double value = channel == 3 && texture.channels < 4 ? 1 : 0;
    uint64_t bits = 0;
    Shadow shadow;
    for (size_t i = 0; i < 4 && channel < texture.channels; ++i) {
      const Tap& column = columns[i % 2];
      const Tap& row = rows[i / 2];
      const auto position = static_cast<uint64_t>(row.texel * texture.size[0] + column.texel) * access.bytes;
      if (column.texel < 0 || row.texel < 0 || column.weight * row.weight == 0 ||
          position + access.bytes > region.bytes)
        continue;
      const uint64_t offset = region.start + position + uint64_t{channel} * channel_bytes;
      uint64_t undefined = ~uint64_t{0};
      std::memcpy(&bits, region.storage->bytes() + offset, channel_bytes);
      std::memcpy(&undefined, region.storage->defined() + offset, channel_bytes);
      undefined = ~undefined;
      if (undefined != 0) shadow = loaded_shadow(subgroup, access, lane, offset, undefined);
      value += column.weight * row.weight * channel_value(texture, bits);
      access.offsets[lane] = region.start + position;
      access.lanes |= lane_bit(lane);
    }
    if (shadow.bits != 0) shadow.bits = low_bits(32);
    if (texture.type != Scalar::f32 || texture.linear || channel >= texture.channels) {
      const bool whole = !is_float(texture.type) && !texture.normalised;
      bits = whole ? static_cast<uint32_t>(static_cast<int64_t>(value)) : encode_float(value, Scalar::f32);
    }
    write_register(subgroup, at.out[channel], lane, bits, shadow);
  }
}

}  // namespace

void read_texture(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Worker& worker = subgroup.group->worker;
  const MachineStep& at = worker.state.steps.list[step];
  for (size_t i = 0; i < 3; ++i) report_use(subgroup, step, at.in[i], lanes, Use::address);
  const Instruction load{.op = Op::load, .type = at.instruction->type};
  MemoryAccess access{.step = step, .instruction = &load};
  for (const uint32_t lane : LanesOf{lanes}) read_texel(subgroup, step, lane, access);
  if (!worker.counts.empty()) count_access(worker, access);
}

void read_texture_size(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  const MachineStep& at = subgroup.group->state.steps.list[step];
  for (const uint32_t lane : LanesOf{lanes}) {
    const Texture& texture = *texture_at(subgroup, step, lane).texture;
    const std::array<uint32_t, 3> sizes{texture.size[0], texture.size[1], bytes_of(texture.type) * texture.channels};
    write_register(subgroup, at.out[0], lane, sizes.at(at.instruction->index), {});
  }
}

}  // namespace twinbench::sim
