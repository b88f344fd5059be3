// The splats, and what the CPU makes of them, to check the GPU's frame against.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

inline constexpr uint32_t side = 512;

struct Splat {
  float x, y, z;
  float radius;
  std::array<uint8_t, 4> colour;
};

/// It looks at the origin, from a turn about the y axis.
struct Camera {
  float cosine, sine, distance;
};

/// In pixels, but for the depth.
struct Disc {
  float x, y, radius, depth;

  /// Above 0 if it is in view.
  [[nodiscard]] float margin() const { return std::min({x, side - x, y, side - y, depth - 0.5F}); }
};

/// A knotted tube, whose colour changes along it.
inline std::vector<Splat> make_splats(uint32_t count) {
  std::mt19937 random(1);
  const auto draw = [&] { return float(random() >> 8) / (1 << 24); };
  std::vector<Splat> splats(count);
  for (Splat& splat : splats) {
    const float along = 6.2832F * draw();
    const float around = 6.2832F * draw();
    const float reach = 1 + 0.45F * std::cos(3 * along) + 0.2F * std::cos(around);
    const auto shade = [&](float phase) {
      return uint8_t((130 + 100 * std::cos(along + phase)) * (0.7F - 0.3F * std::sin(around)));
    };
    splat = {reach * std::cos(2 * along),
             0.45F * std::sin(3 * along) + 0.2F * std::sin(around),
             reach * std::sin(2 * along),
             0.006F + 0.004F * draw(),
             {shade(0), shade(2.1F), shade(4.2F), 160}};
  }
  return splats;
}

inline Disc project(const Splat& splat, const Camera& camera) {
  const float depth = camera.distance + camera.sine * splat.x + camera.cosine * splat.z;
  const float scale = side / std::max(depth, 0.25F);
  return {side / 2.0F + scale * (camera.cosine * splat.x - camera.sine * splat.z), side / 2.0F + scale * splat.y,
          scale * splat.radius, depth};
}

/// Four floats for each pixel.
inline std::vector<float> paint(const std::vector<Splat>& splats, const std::vector<uint32_t>& order,
                                const Camera& camera) {
  std::vector<float> picture(size_t{4} * side * side);
  const auto clamped = [](float place) { return uint32_t(std::clamp(place, 0.0F, float(side))); };
  for (const uint32_t i : order) {
    const Disc disc = project(splats[i], camera);
    for (uint32_t y = clamped(disc.y - disc.radius); y < clamped(disc.y + disc.radius + 1); ++y) {
      for (uint32_t x = clamped(disc.x - disc.radius); x < clamped(disc.x + disc.radius + 1); ++x) {
        const float across = (float(x) + 0.5F - disc.x) / disc.radius;
        const float down = (float(y) + 0.5F - disc.y) / disc.radius;
        const float falloff = std::max(1 - across * across - down * down, 0.0F);
        const float opacity = float(splats[i].colour[3]) / 255 * falloff * falloff;
        for (size_t c = 0; c < 4; ++c) {
          float& channel = picture[size_t{4} * (y * side + x) + c];
          channel += opacity * ((c == 3 ? 1 : float(splats[i].colour[c]) / 255) - channel);
        }
      }
    }
  }
  return picture;
}
