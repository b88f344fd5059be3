#include "harness/port/side.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/measure/calibration.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

uint32_t word_of(Poison poison) { return poison == Poison::first ? poison_word : 0x40a5c35a; }

/// Each guard has a pattern of its own, so that a kernel that copies from one into another is noticed.
uint32_t guard_word(size_t slot, Poison poison) { return word_of(poison) ^ uint32_t(slot % 127 + 1) * 0x0101; }

std::byte byte_of(uint32_t word, uint64_t offset) { return std::byte(word >> offset % 4 * 8); }

}  // namespace

std::vector<Operand> Side::operands(const Layout& layout, const Program& program) {
  std::vector<Operand> all;
  for (size_t slot = 0; slot < layout.buffer_count(); ++slot) {
    const uint64_t bytes = layout.bytes(slot);
    all.push_back({layout.pair->buffers[slot].name, false, Type::u32, {ceil_div(bytes + guard_bytes(bytes), 4)}});
  }
  all.push_back({"the uniform values", false, Type::u32, {program.uniforms.size() / 4}});
  return all;
}

Side::Side(Api api, Device& device, const Layout& layout, const Program& program, const Contents& contents,
           Watchdog& watchdog)
    : api_(api), layout_(layout), program_(program), contents_(contents), watchdog_(watchdog), workspace_(device) {
  const auto allocate = [&] {
    workspace_.arrange(operands(layout, program), 0);
    if (!program.uniforms.empty()) device.upload(workspace_.memory().operands.back(), program.uniforms.data());
  };
  watch("allocating its buffers", allocate, setup_seconds);
  for (size_t i = 0; i < program.dispatches.size(); ++i) {
    const auto& dispatch = program.dispatches[i];
    if (!dispatch) continue;
    plan_.steps.push_back({*dispatch});
    const auto compile = [&] { times_.compile_us += wall_us([&] { device.compile({{plan_.steps.back()}}); }); };
    watch("loading " + layout.launches[i].step->label, compile, setup_seconds);
  }
}

std::string Side::activity(const std::string& doing) const {
  const std::string sizes = layout_.label();
  return fmt::format("the {} side, {}{}", title(api_), doing, sizes.empty() ? "" : ", at " + sizes);
}

void Side::watch(const std::string& doing, const std::function<void()>& work, double more_seconds) {
  watchdog_.watch(activity(doing), work, more_seconds);
}

std::string Side::timing_activity() const {
  Names steps;
  for (size_t i = 0; i < program_.dispatches.size(); ++i) {
    const std::string& label = layout_.launches[i].step->label;
    if (program_.dispatches[i] && std::ranges::count(steps, label) == 0) steps.push_back(label);
  }
  return activity("timing " + join(steps, " and ") + (steps.size() > 1 ? " as one submission" : ""));
}

/// Scratch differs from outputs, so that reading the one is not taken for leaving the other unwritten.
uint32_t Side::body_word(size_t slot, Poison poison) const {
  const auto buffer = size_t(std::ranges::find(layout_.final_slots, slot) - layout_.final_slots.begin());
  return word_of(poison) ^ (layout_.pair->buffers.at(buffer).check ? 0 : 0x8080);
}

Array Side::image(size_t slot) const {
  const uint64_t bytes = layout_.bytes(slot);
  Array words(Type::u32, {workspace_.memory().operands[slot].bytes / 4});
  std::ranges::fill(words.as<uint32_t>().subspan(bytes / 4), guard_word(slot, poison_));
  if (const auto& first = contents_[slot]) {
    pack(layout_.pair->buffers[slot].type, *first, words.bytes());
    return words;
  }
  const uint32_t word = body_word(slot, poison_);
  std::ranges::fill(words.as<uint32_t>().first(bytes / 4), word);
  for (uint64_t at = bytes / 4 * 4; at < bytes; ++at) words.bytes()[at] = byte_of(word, at);
  return words;
}

void Side::reset(Poison poison) {
  poison_ = poison;
  times_.upload_us = 0;
  for (size_t slot = 0; slot < layout_.buffer_count(); ++slot) {
    const Array words = image(slot);
    const auto upload = [&] { workspace_.upload(slot, words); };
    watch(
        "uploading", [&] { times_.upload_us += wall_us(upload) * (contents_[slot] ? 1 : 0); }, setup_seconds);
  }
}

void Side::launch(size_t index) {
  const auto& dispatch = program_.dispatches[index];
  if (!dispatch) return;
  watch("in " + layout_.launches[index].label, [&] { device().prepare({{{*dispatch}}}, workspace_.memory())->run(); });
}

Snapshot Side::run(Poison poison) {
  reset(poison);
  seconds_ = 0;
  for (size_t i = 0; i < layout_.launches.size(); ++i) seconds_ += wall_us([&] { launch(i); }) / 1e6;
  return snapshot();
}

Snapshot Side::snapshot() {
  Snapshot taken;
  const auto download = [&] {
    taken.overruns = workspace_.broken_guards();
    times_.download_us = 0;
    for (size_t slot = 0; slot < layout_.buffer_count(); ++slot) {
      const BufferSpec& buffer = layout_.pair->buffers[slot];
      Array words;
      times_.download_us += wall_us([&] { words = workspace_.download(slot); }) * (buffer.check ? 1 : 0);
      taken.slots.push_back(unpack(buffer.type, layout_.shapes[slot], words.bytes()));
      const uint32_t word = guard_word(slot, poison_);
      std::set<uint64_t> written;
      for (uint64_t at = layout_.bytes(slot); at < words.bytes().size(); ++at) {
        if (words.bytes()[at] != byte_of(word, at)) written.insert(written.end(), at / buffer.type.bytes);
      }
      if (written.empty()) continue;
      // The workspace would count from the end of this guard, not of the buffer.
      std::erase_if(taken.overruns,
                    [&](auto& text) { return text.starts_with(buffer.name + ":") && text.ends_with("end"); });
      taken.overruns.push_back(fmt::format("{} has {}, but {} more {} written, from [{}] to [{}]", buffer.name,
                                           counted(taken.slots.back().size(), "element"), written.size(),
                                           written.size() == 1 ? "was" : "were", *written.begin(), *written.rbegin()));
    }
  };
  watch("downloading", download, setup_seconds);
  return taken;
}

std::vector<uint64_t> Side::poisoned(const Snapshot& snapshot, size_t slot, Poison poison) const {
  if (contents_[slot]) return {};
  const Scalar type = layout_.pair->buffers[slot].type;
  const std::array words{body_word(slot, poison), body_word(slot, poison)};
  const Array pattern = unpack(type, {8 / type.bytes}, std::as_bytes(std::span(words)));
  const Array& array = snapshot.slots[slot];
  std::vector<uint64_t> found;
  for (uint64_t i = 0; i < array.size(); ++i) {
    if (bits_at(array, i) == bits_at(pattern, i & (pattern.size() - 1))) found.push_back(i);
  }
  return found;
}

Timed Side::prepare_timing(Timer& timer, const std::vector<size_t>& changed) {
  reset(Poison::first);
  const auto prepare = [&] {
    timing_memory_ = workspace_.memory();
    PlanBuilder restore(device().capabilities());
    for (const size_t slot : changed) {
      const uint64_t bytes = round_up(layout_.bytes(slot), 4);
      const Region original = originals_.emplace_back(device().allocate(bytes)).region();
      device().upload(original, image(slot).bytes().data());
      restore.copy({uint32_t(timing_memory_.operands.size()), 0, bytes}, {uint32_t(slot), 0, bytes});
      timing_memory_.operands.push_back(original);
    }
    restore_ = restore.finish();
    if (!changed.empty()) before_ = timer.prepare_before(device(), restore_, timing_memory_);
    whole_ = device().prepare(plan_, timing_memory_);
  };
  watch("preparing to be timed", prepare, setup_seconds);
  return {&device(), whole_.get(), before_.get()};
}

Breakdown Side::dissect(Timer& timer) {
  Breakdown breakdown = times_;
  const auto measure = [&] { break_down(timer, device(), plan_, timing_memory_, *whole_, breakdown, restore_); };
  watchdog_.watch(timing_activity(), measure, 50 * (10 * seconds_ + 2 * timer.options().max_seconds));
  return breakdown;
}

}  // namespace twinbench::port
