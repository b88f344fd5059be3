// Halves a picture. One filtered fetch between four texels gives their mean.
__constant__ float4 tint;

__global__ void halve(cudaTextureObject_t picture, cudaSurfaceObject_t small, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const float4 mean = tex2D<float4>(picture, 2 * x + 1.0f, 2 * y + 1.0f);
  const float4 colour = make_float4(mean.x * tint.x, mean.y * tint.y, mean.z * tint.z, mean.w * tint.w);
  surf2Dwrite(colour, small, x * sizeof(float4), y);
}
