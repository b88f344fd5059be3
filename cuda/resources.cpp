#include "cuda/resources.hpp"

#include <algorithm>
#include <cstring>

#include "cuda/tensor_map.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::cuda {
namespace {

cudaChannelFormatDesc channels_of(const TexelFormat& format) {
  const auto bits = [&](uint32_t channel) { return channel < format.channels ? int(8 * size_of(format.type)) : 0; };
  const cudaChannelFormatKind kind = is_float(format.type)            ? cudaChannelFormatKindFloat
                                     : is_signed_integer(format.type) ? cudaChannelFormatKindSigned
                                                                      : cudaChannelFormatKindUnsigned;
  return {bits(0), bits(1), bits(2), bits(3), kind};
}

cudaTextureDesc sampling_of(const BufferArgument& buffer) {
  cudaTextureDesc texture{};
  texture.readMode = buffer.image.format.normalised ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  if (buffer.access == Access::texture) return texture;
  const Sampling& sampling = buffer.image.sampling;
  constexpr std::array modes{cudaAddressModeClamp, cudaAddressModeBorder, cudaAddressModeWrap, cudaAddressModeMirror};
  texture.addressMode[0] = modes.at(size_t(sampling.edges[0]));
  texture.addressMode[1] = modes.at(size_t(sampling.edges[1]));
  texture.addressMode[2] = cudaAddressModeClamp;
  texture.filterMode = sampling.filter == Filter::linear ? cudaFilterModeLinear : cudaFilterModePoint;
  texture.normalizedCoords = sampling.normalised_coordinates ? 1 : 0;
  return texture;
}

void require_image_fits(const ImageUse& image) {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  const auto limit = [&](cudaDeviceAttr attribute) {
    int most = 0;
    check(cudaDeviceGetAttribute(&most, attribute, device), "cudaDeviceGetAttribute");
    return uint64_t(most);
  };
  require_at_most(image.width, limit(cudaDevAttrMaxSurface2DWidth), "texels in a row of an image");
  require_at_most(image.height, limit(cudaDevAttrMaxSurface2DHeight), "rows in an image");
}

}  // namespace

PlanResources::~PlanResources() {
  for (const cudaTextureObject_t texture : textures_) cudaDestroyTextureObject(texture);
  for (const cudaSurfaceObject_t surface : surfaces_) cudaDestroySurfaceObject(surface);
}

cudaArray_t PlanResources::array_for(const BufferArgument& buffer) {
  const ImageUse& image = buffer.image;
  auto found = std::ranges::find_if(stand_ins_, [&](const StandIn& known) {
    const ImageUse& other = known.image.image;
    return known.array && known.image.view == buffer.view && other.width == image.width &&
           other.format.type == image.format.type && other.format.channels == image.format.channels;
  });
  if (found == stand_ins_.end()) {
    require_image_fits(image);
    const cudaChannelFormatDesc channels = channels_of(image.format);
    cudaArray_t array = nullptr;
    check(cudaMallocArray(&array, &channels, image.width, image.height, cudaArraySurfaceLoadStore), "cudaMallocArray");
    found = stand_ins_.insert(found, {Owned<cudaArray_t, cudaFreeArray>(array), buffer});
  }
  uses_.back().push_back({size_t(found - stand_ins_.begin()), buffer.view, buffer.access == Access::storage_image});
  return found->array.get();
}

uint64_t PlanResources::handle_for(const BufferArgument& buffer) {
  if (buffer.view.bytes == 0) return 0;
  const Region region = memory_.resolve(buffer.view);
  cudaResourceDesc resource{};
  if (buffer.is_image()) {
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_for(buffer);
  } else if (buffer.access == Access::texture) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {pointer_to(region), channels_of(buffer.image.format), region.bytes};
  } else {
    return region.address;
  }
  if (buffer.access == Access::storage_image) {
    cudaSurfaceObject_t surface = 0;
    check(cudaCreateSurfaceObject(&surface, &resource), "cudaCreateSurfaceObject");
    return surfaces_.emplace_back(surface);
  }
  const cudaTextureDesc sampling = sampling_of(buffer);
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), "cudaCreateTextureObject");
  return textures_.emplace_back(texture);
}

std::vector<std::byte> PlanResources::bytes_of(const Argument& argument) {
  if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
    if (buffer->access == Access::boxes) return tensor_map_of(memory_.resolve(buffer->view), buffer->image);
    return std::get<ValueArgument>(value(handle_for(*buffer))).bytes;
  }
  const auto& given = std::get<ValueArgument>(argument);
  std::vector<std::byte> bytes = given.bytes;
  for (const auto& [offset, buffer] : given.handles) {
    const uint64_t handle = handle_for(buffer);
    require_at_most(offset + sizeof handle, bytes.size(), "bytes in a value for its pointers");
    std::memcpy(&bytes[offset], &handle, sizeof handle);
  }
  return bytes;
}

View PlanResources::keep(const std::vector<std::byte>& bytes) {
  if (const auto known = kept_.find(bytes); known != kept_.end()) return known->second;
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes.size()), "cudaMalloc");
  allocations_.emplace_back(memory);
  check(cudaMemcpyAsync(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream_), "cudaMemcpyAsync");
  check(cudaStreamSynchronize(stream_), "copying a variable's value to the device");
  memory_.operands.push_back({0, 0, std::bit_cast<uint64_t>(memory), bytes.size()});
  return kept_[bytes] = {uint32_t(memory_.operands.size() - 1), 0, bytes.size()};
}

void PlanResources::set(const Function& function, const ModuleVariable& variable) {
  const auto* given = std::get_if<ValueArgument>(&variable.contents);
  const View view = given != nullptr ? keep(bytes_of(*given)) : std::get<View>(variable.contents);
  if (view.bytes == 0) return;
  void* storage = nullptr;
  size_t bytes = 0;
  check(cudaLibraryGetGlobal(&storage, &bytes, function.library.get(), variable.symbol.c_str()),
        "cudaLibraryGetGlobal for " + variable.symbol);
  require_at_most(view.bytes, bytes, "bytes in the variable " + variable.symbol);
  auto found = std::ranges::find(stand_ins_, storage, &StandIn::variable);
  if (found == stand_ins_.end()) found = stand_ins_.insert(found, {.variable = storage});
  uses_.back().push_back({size_t(found - stand_ins_.begin()), view, variable.written && given == nullptr});
}

void PlanResources::enqueue(const std::vector<StandInCopy>& copies, cudaStream_t stream) const {
  constexpr cudaMemcpyKind kind = cudaMemcpyDeviceToDevice;
  for (const StandInCopy& copy : copies) {
    const StandIn& stand_in = stand_ins_.at(copy.stand_in);
    void* view = pointer_to(memory_.resolve(copy.view));
    if (!stand_in.array) {
      check(cudaMemcpyAsync(copy.back ? view : stand_in.variable, copy.back ? stand_in.variable : view, copy.view.bytes,
                            cudaMemcpyDefault, stream),
            "copying a variable");
      continue;
    }
    const ImageUse& image = stand_in.image.image;
    const size_t row = size_t{image.width} * image.format.bytes();
    cudaArray_t array = stand_in.array.get();
    check(copy.back ? cudaMemcpy2DFromArrayAsync(view, row, array, 0, 0, row, image.height, kind, stream)
                    : cudaMemcpy2DToArrayAsync(array, 0, 0, view, row, row, image.height, kind, stream),
          "copying an image");
  }
}

}  // namespace twinbench::cuda
