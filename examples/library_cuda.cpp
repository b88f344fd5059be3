// The library inside a CUDA program: its pointers, its stream and its events. Usage: example_library_cuda [LOG2]
#include <cuda_runtime_api.h>

#include <twinbench/calls.hpp>
#include <twinbench/cuda_adopt.hpp>

#include "scan_job.hpp"

namespace tb = twinbench;

namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess) throw tb::Error(tb::Failure::device, cudaGetErrorString(result));
}

template <class T>
std::unique_ptr<T, decltype(&cudaFree)> allocate(size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<uint32_t> numbers = make_input(argc, argv);
  const size_t count = numbers.size();
  const auto device = tb::cuda::adopt();

  // 1. The program's own memory.
  const auto input = allocate<uint32_t>(count);
  const auto prefix = allocate<uint32_t>(count);
  const auto total = allocate<uint32_t>(1);
  check(cudaMemcpy(input.get(), numbers.data(), 4 * count, cudaMemcpyHostToDevice));

  // 2. Describe the calls, and prepare them once. Calls that never run at the same time can share scratch.
  const tb::Call sum = tb::reduce(tb::cuda::span(input.get(), count), tb::cuda::span(total.get(), 1));
  const tb::Call scan = tb::inclusive_scan(tb::cuda::span(input.get(), count), tb::cuda::span(prefix.get(), count));
  const size_t scratch_bytes = std::max(sum.scratch_bytes(*device), scan.scratch_bytes(*device));
  const auto scratch = allocate<std::byte>(scratch_bytes);
  const auto prepared_sum = sum.prepare(*device, tb::cuda::span(scratch.get(), scratch_bytes));
  const auto prepared_scan = scan.prepare(*device, tb::cuda::span(scratch.get(), scratch_bytes));

  // 3. Enqueue them on the program's stream, among its own work.
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  std::vector<cudaEvent_t> events(size_t{2} * samples);
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  for (size_t i = 0; i < events.size(); i += 2) {
    tb::cuda::enqueue(*prepared_sum, stream);
    check(cudaEventRecord(events[i], stream));
    tb::cuda::enqueue(*prepared_scan, stream);
    check(cudaEventRecord(events[i + 1], stream));
  }
  check(cudaStreamSynchronize(stream));

  // 4. Read the results.
  std::vector<double> microseconds;
  for (size_t i = 0; i < events.size(); i += 2) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events[i], events[i + 1]));
    microseconds.push_back(1000.0 * milliseconds);
  }
  std::vector<uint32_t> scanned(count);
  uint32_t summed = 0;
  check(cudaMemcpy(scanned.data(), prefix.get(), 4 * count, cudaMemcpyDeviceToHost));
  check(cudaMemcpy(&summed, total.get(), 4, cudaMemcpyDeviceToHost));
  for (cudaEvent_t event : events) check(cudaEventDestroy(event));
  check(cudaStreamDestroy(stream));
  return report(numbers, summed, scanned, microseconds);
} catch (const tb::Error& error) {
  return report(error);
}
