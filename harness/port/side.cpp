#include "harness/port/side.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "harness/base/errors.hpp"
#include "harness/base/wall_time.hpp"
#include "harness/compile/loop_probe.hpp"
#include "harness/machine/machine.hpp"
#include "harness/measure/calibration.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

uint32_t word_of(Poison poison) { return poison == Poison::first ? poison_word : 0x40a5c35a; }

/// Each guard has a pattern of its own, so that a kernel that copies from one into another is noticed.
uint32_t guard_word(size_t slot, Poison poison) { return word_of(poison) ^ uint32_t(slot % 127 + 1) * 0x0101; }

std::byte byte_of(uint32_t word, uint64_t offset) { return std::byte(word >> offset % 4 * 8); }

/// Calls `copy(in_structs, in_field, bytes)` with the offsets of each struct's share of a field.
void for_each_struct(const BufferSpec& spec, uint64_t field_bytes,
                     const std::function<void(uint64_t, uint64_t, uint64_t)>& copy) {
  const uint64_t share = uint64_t{spec.field->count} * size_of(spec.type);
  for (uint64_t i = 0; i < field_bytes / share; ++i)
    copy(i * spec.field->stride + spec.field->offset, i * share, share);
}

/// One buffer's elements, from the bytes of the slot that they lie in.
Array elements_in(std::span<const std::byte> bytes, const BufferSpec& spec, const Shape& shape) {
  if (!spec.field) return unpack(spec.type, shape, bytes);
  Array field(spec.type, shape);
  for_each_struct(spec, field.bytes().size(), [&](uint64_t in_structs, uint64_t in_field, uint64_t count) {
    std::memcpy(&field.bytes()[in_field], &bytes[in_structs], count);
  });
  return unpack(spec.type, shape, field.bytes());
}

}  // namespace

std::vector<Operand> Side::operands(const SizedPair& sized, const Program& program) {
  std::vector<Operand> all;
  for (size_t slot = 0; slot < sized.buffer_count(); ++slot) {
    const uint64_t bytes = sized.bytes(slot);
    all.push_back({sized.pair->buffers[slot].name, false, Type::u32, {ceil_div(bytes + guard_bytes(bytes), 4)}});
  }
  all.push_back({"the uniform values", false, Type::u32, {program.uniforms.size() / 4}});
  return all;
}

Side::Side(Api api, Device& device, const SizedPair& sized, const Program& program, const Contents& contents,
           Watchdog& watchdog)
    : api_(api),
      sized_(sized),
      program_(program),
      contents_(contents),
      watchdog_(watchdog),
      workspace_(device),
      simulator_(sim::as_simulator(device)) {
  const auto allocate = [&] {
    workspace_.arrange(operands(sized, program), 0);
    if (!program.uniforms.empty()) device.upload(workspace_.memory().operands.back(), program.uniforms.data());
  };
  watch_setup("allocating its buffers", allocate);
  for (size_t slot = 0; simulator_ != nullptr && slot < sized.buffer_count(); ++slot) {
    const BufferSpec& buffer = sized.pair->buffers[slot];
    simulator_->declare_array(workspace_.memory().operands[slot].slice(0, sized.bytes(slot)), buffer.whole_name(),
                              buffer.field ? buffer.field->stride : size_of(buffer.type));
  }
  for (size_t i = 0; i < program.dispatches.size(); ++i) {
    const auto& dispatch = program.dispatches[i];
    if (!dispatch) continue;
    plan_.steps.push_back({*dispatch});
    const auto compile = [&] { times_.compile_us += wall_us([&] { device.compile({{plan_.steps.back()}}); }); };
    watch_setup("loading " + sized.launches[i].step->label, compile);
  }
}

std::string Side::activity(const std::string& doing) const {
  const std::string sizes = sized_.label();
  return fmt::format("the {} side, {}{}", title(api_), doing, sizes.empty() ? "" : ", at " + sizes);
}

void Side::watch_setup(const std::string& doing, const std::function<void()>& work) {
  watchdog_.watch(activity(doing), Watchdog::setup_seconds, work);
}

std::string Side::timing_activity() const {
  Names steps;
  for (size_t i = 0; i < program_.dispatches.size(); ++i) {
    const std::string& label = sized_.launches[i].step->label;
    if (program_.dispatches[i] && std::ranges::count(steps, label) == 0) steps.push_back(label);
  }
  return activity("timing " + join(steps, " and ") + (steps.size() > 1 ? " as one submission" : ""));
}

/// Scratch differs from outputs, so that reading the one is not taken for leaving the other unwritten.
uint32_t Side::body_word(size_t slot, Poison poison) const {
  const auto buffer = size_t(std::ranges::find(sized_.final_slots, slot) - sized_.final_slots.begin());
  return word_of(poison) ^ (sized_.pair->buffers.at(buffer).check ? 0 : 0x8080);
}

void Side::write_first_bytes(size_t slot, std::span<std::byte> bytes) const {
  if (const auto& first = contents_[slot]) return pack(sized_.pair->buffers[slot].type, *first, bytes);
  const uint32_t word = body_word(slot, poison_);
  const uint64_t whole_words = bytes.size() / 4 * 4;
  for (uint64_t at = 0; at < whole_words; at += 4) std::memcpy(&bytes[at], &word, 4);
  for (uint64_t at = whole_words; at < bytes.size(); ++at) bytes[at] = byte_of(word, at);
}

Array Side::image(size_t slot) const {
  const uint64_t bytes = sized_.bytes(slot);
  const bool of_structs = sized_.pair->buffers[slot].field.has_value();
  Array words(Type::u32, {workspace_.memory().operands[slot].bytes / 4});
  std::ranges::fill(words.as<uint32_t>().subspan(of_structs ? 0 : bytes / 4), guard_word(slot, poison_));
  if (!of_structs) write_first_bytes(slot, words.bytes().first(bytes));
  if (!of_structs || bytes == 0) return words;
  for (const size_t index : sized_.pair->fields_of(slot)) {
    const BufferSpec& spec = sized_.pair->buffers[index];
    Array field(spec.type, sized_.shapes[index]);
    write_first_bytes(index, field.bytes());
    for_each_struct(spec, field.bytes().size(), [&](uint64_t in_structs, uint64_t in_field, uint64_t count) {
      std::memcpy(&words.bytes()[in_structs], &field.bytes()[in_field], count);
    });
  }
  return words;
}

void Side::reset(Poison poison) {
  poison_ = poison;
  times_.upload_us = 0;
  if (program_.changes_uniforms) {
    watch_setup("uploading", [&] { device().upload(workspace_.memory().operands.back(), program_.uniforms.data()); });
  }
  for (size_t slot = 0; slot < sized_.buffer_count(); ++slot) {
    const Array words = image(slot);
    const auto upload = [&] { workspace_.upload(slot, words); };
    watch_setup("uploading", [&] { times_.upload_us += wall_us(upload) * (contents_[slot] ? 1 : 0); });
  }
  for (size_t buffer = 0; simulator_ != nullptr && buffer < sized_.buffer_count(); ++buffer) {
    if (!contents_[buffer]) forget(buffer);
  }
}

void Side::for_each_range(size_t slot, const std::function<void(Region)>& visit) const {
  const BufferSpec& spec = sized_.pair->buffers[slot];
  const Region whole = workspace_.memory().operands[spec.field ? spec.field->first : slot];
  if (!spec.field) return visit(whole.slice(0, sized_.bytes(slot)));
  for_each_struct(spec, element_count(sized_.shapes[slot]) * size_of(spec.type),
                  [&](uint64_t offset, uint64_t /*in_field*/, uint64_t bytes) { visit(whole.slice(offset, bytes)); });
}

void Side::forget(size_t slot) {
  for_each_range(slot, [&](Region range) { simulator_->forget(range); });
}

void Side::forget_results() {
  for (size_t buffer = 0; buffer < sized_.buffer_count(); ++buffer) {
    if (!sized_.pair->buffers[buffer].is_input()) forget(sized_.final_slots[buffer]);
  }
}

void Side::check_outputs() {
  for (size_t buffer = 0; buffer < sized_.buffer_count(); ++buffer) {
    const auto& rule = sized_.pair->buffers[buffer].check;
    // What lies beyond a count, or between a struct's fields, may be anything.
    if (!rule || rule->count) continue;
    for_each_range(sized_.final_slots[buffer], [&](Region range) { simulator_->check_output(range); });
  }
}

void Side::launch(size_t index) {
  const auto& dispatch = program_.dispatches[index];
  if (!dispatch) return;
  const auto work = [&] { device().prepare({{{*dispatch}}}, workspace_.memory())->run(); };
  if (simulator_ == nullptr) return watchdog_.watch(activity("in " + sized_.launches[index].label), 0, work);
  // The simulator keeps its own deadline, for each workgroup, and is unharmed by what its kernels do.
  const std::string doing = activity("simulating " + sized_.launches[index].label);
  watchdog_.rename(doing);
  const std::optional<Error> error = error_of(work, Failure::device);
  if (error) throw Error(Failure::device, doing + ": " + error->what());
}

Snapshot Side::run(Poison poison) {
  reset(poison);
  seconds_ = 0;
  for (size_t i = 0; i < sized_.launches.size(); ++i) seconds_ += wall_us([&] { launch(i); }) / 1e6;
  return snapshot();
}

Snapshot Side::snapshot() {
  Snapshot taken;
  const auto download = [&] {
    taken.overruns = workspace_.broken_guards();
    times_.download_us = 0;
    for (size_t slot = 0; slot < sized_.buffer_count(); ++slot) {
      const BufferSpec& buffer = sized_.pair->buffers[slot];
      if (buffer.field && buffer.field->first != slot) continue;
      Array words;
      times_.download_us += wall_us([&] { words = workspace_.download(slot); }) * (buffer.check ? 1 : 0);
      for (const size_t index : sized_.pair->fields_of(slot)) {
        taken.slots.push_back(elements_in(words.bytes(), sized_.pair->buffers[index], sized_.shapes[index]));
      }
      const uint64_t stride = buffer.field ? buffer.field->stride : size_of(buffer.type);
      const uint32_t word = guard_word(slot, poison_);
      std::set<uint64_t> written;
      for (uint64_t at = sized_.bytes(slot); at < words.bytes().size(); ++at) {
        if (words.bytes()[at] != byte_of(word, at)) written.insert(written.end(), at / stride);
      }
      if (written.empty()) continue;
      // The workspace would count from the end of this guard, not of the buffer.
      std::erase_if(taken.overruns,
                    [&](auto& text) { return text.starts_with(buffer.name + ":") && text.ends_with("end"); });
      taken.overruns.push_back(fmt::format("{} has {}, but {} more {} written, from [{}] to [{}]", buffer.whole_name(),
                                           counted(sized_.bytes(slot) / stride, "element"), written.size(),
                                           written.size() == 1 ? "was" : "were", *written.begin(), *written.rbegin()));
    }
  };
  watch_setup("downloading", download);
  return taken;
}

std::vector<uint64_t> Side::poisoned(const Snapshot& snapshot, size_t slot, Poison poison) const {
  if (contents_[slot]) return {};
  const Type type = sized_.pair->buffers[slot].type;
  const std::array words{body_word(slot, poison), body_word(slot, poison)};
  const Array pattern = unpack(type, {8 / size_of(type)}, std::as_bytes(std::span(words)));
  const Array& array = snapshot.slots[slot];
  std::vector<uint64_t> found;
  for (uint64_t i = 0; i < array.size(); ++i) {
    if (element_bits(array, i) == element_bits(pattern, i & (pattern.size() - 1))) found.push_back(i);
  }
  return found;
}

std::optional<size_t> Side::first_launch_cut_short() {
  reset(Poison::first);
  compile::LoopProbe probe;
  const Buffer block = device().allocate(sizeof probe);
  device().upload(block.region(), &probe);
  Memory memory = workspace_.memory();
  memory.operands.push_back(block.region());
  std::map<const KernelCode*, std::shared_ptr<const KernelCode>> probed;
  for (size_t i = 0; i < program_.dispatches.size(); ++i) {
    if (!program_.dispatches[i]) continue;
    Dispatch dispatch = *program_.dispatches[i];
    const uint32_t binding = compile::spare_binding(*dispatch.kernel.code);
    auto& code = probed[dispatch.kernel.code.get()];
    if (!code) code = std::make_shared<KernelCode>(compile::with_loop_probe(*dispatch.kernel.code, binding));
    dispatch.kernel.code = code;
    const View view{uint32_t(memory.operands.size() - 1), 0, sizeof probe};
    dispatch.arguments.emplace_back(BufferArgument{view, Access::storage, binding});
    const Plan plan{{{dispatch}}};
    watch_setup("loading " + sized_.launches[i].step->label, [&] { device().compile(plan); });
    watchdog_.watch(activity("in " + sized_.launches[i].label), 0, [&] { device().prepare(plan, memory)->run(); });
    device().download(&probe, block.region());
    if (probe.cut_short != 0) return i;
  }
  return {};
}

Timed Side::prepare_timing(Timer& timer, const std::vector<size_t>& changed) {
  reset(Poison::first);
  const auto prepare = [&] {
    timing_memory_ = workspace_.memory();
    PlanBuilder restore(device().capabilities());
    const auto keep_original = [&](size_t slot, uint64_t bytes, const void* first) {
      const Region original = originals_.emplace_back(device().allocate(bytes)).region();
      device().upload(original, first);
      restore.copy({uint32_t(timing_memory_.operands.size()), 0, bytes}, {uint32_t(slot), 0, bytes});
      timing_memory_.operands.push_back(original);
    };
    std::set<size_t> slots;
    for (const size_t slot : changed) slots.insert(sized_.pair->fields_of(slot)[0]);
    for (const size_t slot : slots) keep_original(slot, round_up(sized_.bytes(slot), 4), image(slot).bytes().data());
    if (program_.changes_uniforms)
      keep_original(sized_.buffer_count(), program_.uniforms.size(), program_.uniforms.data());
    restore_ = restore.finish();
    if (!restore_.steps.empty()) before_ = timer.prepare_before(device(), restore_, timing_memory_);
    whole_ = device().prepare(plan_, timing_memory_);
  };
  watch_setup("preparing to be timed", prepare);
  return {&device(), whole_.get(), before_.get(), [this, doing = timing_activity()] { watchdog_.rename(doing); }};
}

void Side::rehearse_timing() {
  constexpr int most_rounds = 4096;
  constexpr double most_us = 5e6;
  std::map<size_t, std::unique_ptr<Prepared>> launches;
  std::unique_ptr<Prepared> restore;
  watch_setup("preparing to be timed", [&] {
    restore = device().prepare(restore_, timing_memory_);
    for (size_t i = 0; i < program_.dispatches.size(); ++i) {
      if (const auto& dispatch = program_.dispatches[i])
        launches[i] = device().prepare({{{*dispatch}}}, timing_memory_);
    }
  });
  double spent_us = 0;
  for (int round = 0; round < most_rounds && (round < 2 || spent_us < most_us); ++round) {
    spent_us += wall_us([&] {
      if (!restore_.steps.empty()) watch_setup("restoring its buffers", [&] { restore->run(); });
      for (const auto& entry : launches) {
        watchdog_.watch(activity("timing " + sized_.launches[entry.first].label), 0, [&] { entry.second->run(); });
      }
    });
  }
}

Breakdown Side::measure_breakdown(Timer& timer) {
  Breakdown breakdown = times_;
  watchdog_.watch(timing_activity(), 50 * (10 * seconds_ + 2 * timer.options().max_seconds),
                  [&] { break_down(timer, device(), plan_, timing_memory_, *whole_, breakdown, restore_); });
  return breakdown;
}

}  // namespace twinbench::port
