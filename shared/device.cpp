#include "twinbench/device.hpp"

#include <algorithm>

#include "twinbench/error.hpp"

namespace twinbench {

Limits Limits::none() { return {{~0U, ~0U, ~0U}, ~0U, ~0U, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0U}; }

Limits Limits::within(const Limits& other) const {
  using std::min;
  return {{min(groups[0], other.groups[0]), min(groups[1], other.groups[1]), min(groups[2], other.groups[2])},
          min(threads, other.threads),
          min(shared_bytes, other.shared_bytes),
          min(binding_bytes, other.binding_bytes),
          min(uniform_bytes, other.uniform_bytes),
          min(texels, other.texels),
          min(allocation_bytes, other.allocation_bytes),
          min(image_side, other.image_side)};
}

std::string format_uuid(const uint8_t* sixteen_bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (int i = 0; i < 16; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += digits[sixteen_bytes[i] / 16];
    text += digits[sixteen_bytes[i] % 16];
  }
  return text;
}

Region Region::slice(uint64_t from, uint64_t length) const {
  if (from > bytes || length > bytes - from) {
    throw Error(Failure::usage, std::to_string(length) + " bytes at offset " + std::to_string(from) +
                                    " do not fit in a buffer of " + std::to_string(bytes) + " bytes");
  }
  return {handle, offset + from, address + from, length};
}

Memory Memory::keeping(const Plan& plan, const std::function<Buffer(uint64_t)>& allocate) const {
  const uint64_t bytes = plan.kept_bytes();
  return {operands, scratch, bytes != 0 ? std::make_shared<Buffer>(allocate(bytes)) : nullptr};
}

Region Memory::resolve(const View& view) const {
  if (view.slot == View::kept && kept) return kept->region().slice(view.offset, view.bytes);
  if (view.slot == View::scratch) return scratch.slice(view.offset, view.bytes);
  if (view.slot >= operands.size()) {
    throw Error(Failure::usage, "the plan needs more than " + std::to_string(operands.size()) + " operands");
  }
  return operands[view.slot].slice(view.offset, view.bytes);
}

std::vector<Region> Memory::resolve(const std::vector<View>& views) const {
  std::vector<Region> regions;
  regions.reserve(views.size());
  for (const View& view : views) regions.push_back(resolve(view));
  return regions;
}

void add_distinct(std::vector<KernelResources>& list, const KernelResources& entry) {
  const auto same = [&](const KernelResources& known) { return known.kernel == entry.kernel; };
  if (std::none_of(list.begin(), list.end(), same)) list.push_back(entry);
}

uint32_t choose_device(const Survey& survey, const DeviceOptions& options) {
  const auto& devices = survey.devices;
  if (devices.empty()) throw Error(Failure::unavailable, survey.problem);
  const auto rank = [](const Survey::Entry& entry) {
    return std::tuple(!entry.unusable.empty(), entry.capabilities.software, !entry.capabilities.nvidia);
  };
  const auto best =
      std::min_element(devices.begin(), devices.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
  const uint32_t index = options.index.value_or(uint32_t(best - devices.begin()));
  if (index >= devices.size()) {
    throw Error(Failure::unavailable,
                "there is no device " + std::to_string(index) + "; the last is " + std::to_string(devices.size() - 1));
  }
  if (!devices[index].unusable.empty()) {
    throw Error(Failure::unavailable, devices[index].capabilities.name + " " + devices[index].unusable);
  }
  return index;
}

}  // namespace twinbench
