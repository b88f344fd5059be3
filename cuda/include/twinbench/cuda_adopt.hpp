// The CUDA back end inside a program that has its own pointers and streams. This header needs no CUDA header.
#pragma once

#include <bit>

#include "twinbench/cuda.hpp"
#include "twinbench/interop.hpp"

struct CUstream_st;
struct CUexternalSemaphore_st;

namespace twinbench::cuda {

using Stream = CUstream_st*;                        ///< cudaStream_t
using ExternalSemaphore = CUexternalSemaphore_st*;  ///< cudaExternalSemaphore_t

/// The calling thread's current device, in the primary context that the CUDA runtime uses.
std::unique_ptr<Device> adopt();

/// The library's own stream, which `upload`, `download` and `run` use.
Stream stream(const Device& device);

/// Throws a usage error for a pointer that no GPU can reach.
Region region(const void* pointer, uint64_t bytes);

template <class T>
Span<T> span(T* pointer, uint64_t count) {
  return Span<T>(region(pointer, bytes_for(count, sizeof(T))));
}

template <class T>
T* data(Span<T> elements) {
  return std::bit_cast<T*>(elements.region().address);
}

/// Launches the call's kernels on a stream of its device, which must be current. It allocates nothing and waits for
/// nothing, so it may be captured into a graph.
void enqueue(const Prepared& call, Stream stream);

/// The program's own launches as a stage, for a `Sequence` or a stopwatch. They must bear being captured.
std::unique_ptr<Prepared> prepare(Device& device, std::function<void(Stream)> enqueue_work);

/// Throws a usage error if the timeline was made with no CUDA device.
ExternalSemaphore semaphore(const SharedTimeline& timeline);

}  // namespace twinbench::cuda
