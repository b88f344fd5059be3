// The C functions for errors, memory, and running a call.
#include "c/boundary.hpp"

namespace twinbench::c {
namespace {

struct EarlierFailure : std::exception {};

thread_local std::string last_message;
thread_local tb_failure last_failure = TB_NO_FAILURE;

tb_failure failure_of(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  if (error == nullptr || error->failure() == Failure::device) return TB_DEVICE;
  return error->failure() == Failure::usage         ? TB_USAGE
         : error->failure() == Failure::unsupported ? TB_UNSUPPORTED
                                                    : TB_UNAVAILABLE;
}

}  // namespace

void record_failure() noexcept {
  try {
    throw;
  } catch (const EarlierFailure&) {
    return;
  } catch (const std::exception& exception) {
    last_failure = failure_of(exception);
    last_message = exception.what();
  }
}

void pass_failure_on() {
  if (last_failure != TB_NO_FAILURE) throw EarlierFailure();
  throw Error(Failure::usage, "an argument is NULL, or a span with no type");
}

Type type_of(tb_type type) {
  constexpr std::array types{Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64, Type::f16, Type::u8};
  if (type == TB_INVALID) pass_failure_on();
  if (size_t(type) > types.size()) throw Error(Failure::usage, std::to_string(type) + " is not a tb_type");
  return types.at(size_t(type) - 1);
}

uint64_t bytes_of(tb_type type, uint64_t count) { return bytes_for(count, size_of(type_of(type))); }

Region region_of(const tb_span& span) {
  return {span.handle, span.offset, span.address, bytes_of(span.type, span.count)};
}

tb_span span_of(tb_type type, const Region& region) {
  return {type, region.bytes / size_of(type_of(type)), region.handle, region.offset, region.address};
}

}  // namespace twinbench::c

using twinbench::c::bytes_of;
using twinbench::c::given;
using twinbench::c::guarded;
using twinbench::c::region_of;
using twinbench::c::span_of;

const char* tb_last_error() { return twinbench::c::last_message.c_str(); }
tb_failure tb_last_failure() { return twinbench::c::last_failure; }

void tb_destroy_device(tb_device* device) { delete device; }
void tb_destroy_buffer(tb_buffer* buffer) { delete buffer; }
void tb_destroy_call(tb_call* call) { delete call; }
void tb_destroy_prepared(tb_prepared* prepared) { delete prepared; }
void tb_destroy_operator(tb_operator* op) { delete op; }

tb_buffer* tb_allocate(tb_device* device, tb_type type, uint64_t count) {
  return guarded([&] { return new tb_buffer{given(device).device->allocate(bytes_of(type, count)), type}; });
}

tb_span tb_buffer_span(const tb_buffer* buffer) {
  return guarded([&] { return span_of(given(buffer).type, given(buffer).buffer.region()); });
}

tb_span tb_subspan(tb_span span, uint64_t from, uint64_t count) {
  return guarded(
      [&] { return span_of(span.type, region_of(span).slice(bytes_of(span.type, from), bytes_of(span.type, count))); });
}

bool tb_upload(tb_device* device, const void* values, tb_span target) {
  return guarded([&] {
    const std::span bytes(static_cast<const std::byte*>(values), region_of(target).bytes);
    twinbench::upload(*given(device).device, bytes, twinbench::Span<std::byte>(region_of(target)));
    return true;
  });
}

bool tb_download(tb_device* device, tb_span source, void* values) {
  return guarded([&] {
    require_memory_of(*given(device).device, region_of(source), "the source of a download");
    device->device->download(values, region_of(source));
    return true;
  });
}

bool tb_scratch_bytes(const tb_call* call, const tb_device* device, uint64_t* bytes) {
  return guarded([&] {
    given(bytes) = given(call).call.scratch_bytes(*given(device).device);
    return true;
  });
}

tb_prepared* tb_prepare(const tb_call* call, tb_device* device, tb_span scratch) {
  return guarded([&] {
    return new tb_prepared{
        given(call).call.prepare(*given(device).device, twinbench::Span<std::byte>(region_of(scratch)))};
  });
}

bool tb_run(const tb_call* call, tb_device* device) {
  return guarded([&] {
    given(call).call.run(*given(device).device);
    return true;
  });
}

bool tb_run_prepared(tb_prepared* prepared) {
  return guarded([&] {
    given(prepared).prepared->run();
    return true;
  });
}
