#pragma once

// CUDA handles that a lambda can own.

#include <memory>

#include "device_vector.hpp"

template <class Handle, class Create>
auto shared_handle(Create create, cudaError_t (*destroy)(Handle)) {
  Handle handle = nullptr;
  check(create(&handle));
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy);
}

inline auto make_stream() {
  return shared_handle(
      [](cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking); },
      cudaStreamDestroy);
}
inline auto make_event() {
  return shared_handle(
      [](cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDisableTiming); },
      cudaEventDestroy);
}
inline auto pinned(std::size_t bytes) {
  return shared_handle([&](void** address) { return cudaMallocHost(address, bytes); },
                       cudaFreeHost);
}

/// A graph of what `launch(stream)` enqueues, ready to run.
template <class Launch>
auto make_graph(Launch launch, unsigned long long flags = 0) {
  const auto capture = make_stream();
  check(cudaStreamBeginCapture(capture.get(), cudaStreamCaptureModeGlobal));
  launch(capture.get());
  const auto nodes =
      shared_handle([&](cudaGraph_t* made) { return cudaStreamEndCapture(capture.get(), made); },
                    cudaGraphDestroy);
  return shared_handle(
      [&](cudaGraphExec_t* made) { return cudaGraphInstantiate(made, nodes.get(), flags); },
      cudaGraphExecDestroy);
}

/// A memory pool that keeps so many bytes when the host waits for the GPU.
inline auto make_pool(std::uint64_t release_threshold_bytes) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check(cudaGetDevice(&properties.location.id));
  auto pool =
      shared_handle([&](cudaMemPool_t* made) { return cudaMemPoolCreate(made, &properties); },
                    cudaMemPoolDestroy);
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolAttrReleaseThreshold,
                                &release_threshold_bytes));
  return pool;
}
