// The library from C: it keeps the even numbers, sorts them in place and sums them, with the count on the device.
#include <stdio.h>
#include <twinbench/c_vulkan.h>

enum { COUNT = 8 };

/// Runs a call and destroys it. A call that could not be made fails here.
static bool run(tb_call* call, tb_device* device) {
  const bool ran = tb_run(call, device);
  tb_destroy_call(call);
  return ran;
}

int main(void) {
  const uint32_t numbers[COUNT] = {5, 2, 8, 3, 4, 9, 6, 1};
  uint32_t evens[COUNT];
  for (int i = 0; i < COUNT; ++i) evens[i] = numbers[i] % 2 == 0;

  // One buffer holds everything, and its parts need no padding between them.
  tb_device* device = tb_vulkan_open();
  tb_buffer* buffer = tb_allocate(device, TB_U32, 2 + 3 * COUNT);
  const tb_span all = tb_buffer_span(buffer);
  const tb_span count = tb_subspan(all, 0, 1);
  const tb_span sum = tb_subspan(all, 1, 1);
  const tb_span kept = tb_subspan(all, 2, COUNT);
  const tb_span values = tb_subspan(all, 2 + COUNT, COUNT);
  const tb_span flags = tb_subspan(all, 2 + 2 * COUNT, COUNT);
  const tb_order largest_first = {.descending = true};

  uint32_t results[2 + COUNT];
  const bool ran = tb_upload(device, numbers, values) && tb_upload(device, evens, flags) &&
                   run(tb_select(values, flags, kept, count), device) &&
                   run(tb_counted(tb_sort(kept, kept, largest_first), count), device) &&
                   run(tb_counted(tb_reduce(kept, sum, TB_SUM), count), device) &&
                   tb_download(device, tb_subspan(all, 0, 2 + COUNT), results);
  tb_destroy_buffer(buffer);
  tb_destroy_device(device);
  if (!ran) {
    fprintf(stderr, "%s\n", tb_last_error());
    return tb_last_failure() == TB_UNAVAILABLE ? 3 : 2;
  }
  printf("%u even numbers, from %u down to %u, add up to %u.\n", results[0], results[2], results[5], results[1]);
  return results[0] == 4 && results[1] == 20 && results[2] == 8 && results[5] == 2 ? 0 : 1;
}
