// One pass of a five-point blur. Beyond the image, the nearest pixel stands in.
extern "C" __global__ void blur(const float* source, float* target, int width, int height, float centre,
                                float neighbour) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const auto at = [&](int u, int v) { return source[min(max(v, 0), height - 1) * width + min(max(u, 0), width - 1)]; };
  target[y * width + x] = centre * at(x, y) + neighbour * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
}
