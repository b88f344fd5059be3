// The library's calls for C, and for languages that bind to C. They are those of calls.hpp, under the same rules.
// c_vulkan.h and c_cuda.h open devices and make spans.
//
// A function that fails returns NULL, false, or a span of type TB_INVALID, and `tb_last_error` says why. A function
// that is given such a result fails too, and leaves that message, so a chain of them needs only one test.
#ifndef TWINBENCH_C_H
#define TWINBENCH_C_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tb_device tb_device;
typedef struct tb_buffer tb_buffer;
typedef struct tb_call tb_call;
typedef struct tb_prepared tb_prepared;
typedef struct tb_operator tb_operator;

typedef enum { TB_INVALID, TB_I32, TB_U32, TB_I64, TB_U64, TB_F32, TB_F64, TB_F16, TB_BYTE } tb_type;
typedef enum { TB_SUM, TB_MIN, TB_MAX } tb_op;
typedef enum { TB_CLAMP, TB_ZERO, TB_PERIODIC } tb_boundary;
typedef enum { TB_NO_FAILURE, TB_USAGE, TB_UNSUPPORTED, TB_UNAVAILABLE, TB_DEVICE } tb_failure;

/// `count` elements of device memory. With only `type` and `count` set, it is a size, for `tb_scratch_bytes`.
typedef struct {
  tb_type type;
  uint64_t count;
  uint64_t handle;   ///< The VkBuffer; 0 for CUDA.
  uint64_t offset;   ///< From the start of the VkBuffer.
  uint64_t address;  ///< A CUDA pointer, or a Vulkan device address.
} tb_span;

/// The first `rank` extents, outermost first.
typedef struct {
  uint32_t rank;
  uint64_t extents[3];
} tb_shape;

/// All zeros is ascending, by whole keys.
typedef struct {
  bool descending;
  uint32_t begin_bit;
  uint32_t end_bit;
} tb_order;

/// Of this thread's latest failure. The text lasts until its next one.
const char* tb_last_error(void);
tb_failure tb_last_failure(void);

/// Each takes NULL too. A device must outlive all that was made on it.
void tb_destroy_device(tb_device* device);
void tb_destroy_buffer(tb_buffer* buffer);
void tb_destroy_call(tb_call* call);
void tb_destroy_prepared(tb_prepared* prepared);
void tb_destroy_operator(tb_operator* op);

tb_buffer* tb_allocate(tb_device* device, tb_type type, uint64_t count);
tb_span tb_buffer_span(const tb_buffer* buffer);
tb_span tb_subspan(tb_span span, uint64_t from, uint64_t count);
/// Both copy the whole span, and wait.
bool tb_upload(tb_device* device, const void* values, tb_span target);
bool tb_download(tb_device* device, tb_span source, void* values);

tb_call* tb_add(tb_span a, tb_span b, tb_span sum);
tb_call* tb_reduce(tb_span input, tb_span result, tb_op op);
tb_call* tb_scan(tb_span input, tb_span prefix, tb_op op, bool exclusive);
tb_call* tb_segmented_reduce(tb_span input, tb_span offsets, tb_span totals, tb_op op);
tb_call* tb_segmented_scan(tb_span input, tb_span offsets, tb_span prefix, tb_op op, bool exclusive);
tb_call* tb_transpose(tb_span input, tb_span transposed, tb_shape shape);
/// `weights` is those of the centre and of each neighbour, or NULL for their mean.
tb_call* tb_stencil(tb_span input, tb_span result, tb_shape shape, const double* weights, tb_boundary boundary,
                    uint32_t steps);
tb_call* tb_sort(tb_span keys, tb_span sorted, tb_order order);
tb_call* tb_sort_pairs(tb_span keys, tb_span values, tb_span sorted_keys, tb_span sorted_values, tb_order order);
tb_call* tb_argsort(tb_span keys, tb_span indices, tb_order order);
tb_call* tb_select(tb_span values, tb_span flags, tb_span selected, tb_span count);
tb_call* tb_unique(tb_span input, tb_span values, tb_span count);
tb_call* tb_histogram(tb_span input, tb_span counts);
tb_call* tb_gemv(tb_span matrix, tb_span vector, tb_span product);
tb_call* tb_matmul(tb_span left, tb_span right, tb_span product, tb_shape shape);
tb_call* tb_gather(tb_span values, tb_span indices, tb_span result, tb_span refused);
tb_call* tb_scatter(tb_span values, tb_span indices, tb_span result, tb_span refused);
tb_call* tb_convolve(tb_span image, tb_span filter, tb_span result, tb_shape shape, tb_shape filter_shape,
                     tb_boundary boundary);
tb_call* tb_bbox(tb_span points, tb_span corners);
tb_call* tb_neighbors(tb_span points, double radius, tb_span offsets, tb_span indices);

/// From the SPIR-V of a shader that includes <twinbench/operator.glsl>, for Vulkan. Its calls take spans of TB_BYTE.
tb_operator* tb_make_operator(const uint32_t* spirv, uint64_t words, uint32_t element_size, uint32_t element_alignment);
tb_call* tb_reduce_with(tb_span input, tb_span result, const tb_operator* op);
tb_call* tb_scan_with(tb_span input, tb_span prefix, const tb_operator* op, bool exclusive);

/// Gives the call a count in device memory, and returns it. On failure it destroys the call.
tb_call* tb_counted(tb_call* call, tb_span count);

bool tb_scratch_bytes(const tb_call* call, const tb_device* device, uint64_t* bytes);
/// The result does not need the call to live on.
tb_prepared* tb_prepare(const tb_call* call, tb_device* device, tb_span scratch);
/// Both wait. The first allocates its own scratch.
bool tb_run(const tb_call* call, tb_device* device);
bool tb_run_prepared(tb_prepared* prepared);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
