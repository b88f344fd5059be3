#include "twinbench/interop.hpp"

#include <unistd.h>

#include "sharing.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

template <class Role>
Role& role_of(Device& device) {
  auto* role = dynamic_cast<Role*>(&device);
  if (role == nullptr) throw Error(Failure::usage, "interop takes a Vulkan device first, and a CUDA device second");
  return *role;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Interop::Interop(Device& vulkan, Device* cuda) : vulkan_(&vulkan), cuda_(cuda) {
  const Exporter& exporter = role_of<Exporter>(vulkan);
  if (cuda == nullptr) return;
  role_of<Importer>(*cuda);
  const Capabilities& first = vulkan.capabilities();
  const Capabilities& second = cuda->capabilities();
  if (first.uuid != second.uuid) {
    throw Error(Failure::unavailable, "Vulkan's " + first.name + " (" + first.uuid + ") and CUDA's " + second.name +
                                          " (" + second.uuid + ") are not one GPU");
  }
  const std::string obstacle = exporter.obstacle();
  if (!obstacle.empty()) throw Error(Failure::unavailable, first.name + " cannot share with CUDA: " + obstacle);
}

std::shared_ptr<const SharedMemory> Interop::allocate_bytes(uint64_t bytes) {
  auto memory = std::make_shared<SharedMemory>();
  if (cuda_ == nullptr) {
    memory->vulkan = vulkan_->allocate(bytes);
    return memory;
  }
  ExportedMemory exported = role_of<Exporter>(*vulkan_).export_memory(bytes);
  memory->cuda = role_of<Importer>(*cuda_).import_memory(exported);
  memory->vulkan = std::move(exported.buffer);
  std::erase_if(memory_, [](const auto& known) { return known.expired(); });
  memory_.push_back(memory);
  return memory;
}

SharedTimeline Interop::timeline() const {
  std::optional<Descriptor> descriptor;
  SharedTimeline both{role_of<Exporter>(*vulkan_).make_timeline(cuda_ != nullptr ? &descriptor : nullptr)};
  if (descriptor) both.cuda = role_of<Importer>(*cuda_).import_timeline(*descriptor);
  return both;
}

Sequence Interop::sequence(const std::vector<const Prepared*>& stages) const {
  const auto in_cuda = [](size_t leg) { return leg % 2 == 1; };
  std::vector<std::vector<const Prepared*>> legs(1);
  for (const Prepared* stage : stages) {
    if (stage == nullptr) throw Error(Failure::usage, "a stage of the sequence is null");
    const bool cuda_stage = cuda_ != nullptr && role_of<Importer>(*cuda_).runs(*stage);
    if (cuda_stage != in_cuda(legs.size() - 1)) legs.emplace_back();
    legs.back().push_back(stage);
  }
  if (in_cuda(legs.size() - 1)) legs.emplace_back();  // to take the memory back

  Sequence made;
  made.timeline_ = timeline();
  std::vector<Region> regions;
  for (const auto& known : memory_) {
    if (known.expired()) continue;
    regions.push_back(made.memory_.emplace_back(known)->vulkan.region());
  }
  const std::vector<Region> none;
  for (size_t i = 0; i < legs.size(); ++i) {
    const Timeline& end = in_cuda(i) ? *made.timeline_.cuda : *made.timeline_.vulkan;
    made.legs_.push_back(end.leg(std::move(legs[i]), i != 0 ? regions : none, i + 1 != legs.size() ? regions : none));
  }
  return made;
}

void Sequence::run() {
  if (failed_) throw Error(Failure::device, "this sequence has failed before");
  size_t submitted = 0;
  size_t finished = 0;
  try {
    for (; submitted < legs_.size(); ++submitted) legs_[submitted]->submit(value_++);
    for (; finished < legs_.size(); ++finished) legs_[finished]->finish();
  } catch (...) {
    failed_ = true;
    for (; finished < submitted; ++finished) legs_[finished]->abandon();
    throw;
  }
}

}  // namespace twinbench
