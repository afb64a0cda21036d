// EXTRA_WORK_PERCENT scales the workloads that call `more`. PLANTED gives eleven of them one
// mistake each; bench/live.py says what a report of each must name. HARMLESS makes edits that cost
// no time, and STALLED makes a few workloads about 5% slower with the same work.

#include <cuda_bf16.h>

#include <chrono>
#include <functional>

#include "blas.hpp"
#include "handles.hpp"
#include "kernels.cuh"
#include "workloads.h"

namespace {

using Body = std::function<void(cudaStream_t)>;
using Floats = std::shared_ptr<DeviceVector<float>>;

constexpr unsigned more(unsigned long long amount) {
  return amount * (100 + EXTRA_WORK_PERCENT) / 100;
}
constexpr unsigned blocks(unsigned size) { return (size + kThreads - 1) / kThreads; }

/// With room for more work, so that every build has its buffers in the same places.
Floats floats(std::size_t size, float scale = 1) {
  return std::make_shared<DeviceVector<float>>(size + size / 16,
                                               random_floats(4099, 1, -scale, scale));
}

Body streaming(unsigned size, unsigned stride = 1) {
  return [=, x = floats(size), y = floats(size, 1e-7F)](cudaStream_t stream) {
    stream_kernel<<<blocks(more(size)), kThreads, 0, stream>>>(x->data(), y->data(), more(size),
                                                               stride);
  };
}

Body arithmetic(unsigned size, unsigned rounds, unsigned grid) {
  return [=, x = floats(size)](cudaStream_t stream) {
    fma_kernel<<<grid, kThreads, 0, stream>>>(x->data(), size, rounds);
  };
}

Body empty() {
  return [](cudaStream_t stream) { empty_kernel<<<1, 1, 0, stream>>>(); };
}

Body spin() {
  return [](cudaStream_t stream) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(kPlanted ? 1 : 0);
    while (std::chrono::steady_clock::now() < end) {
    }
    spin_kernel<<<1, 1, 0, stream>>>(more(10'000));
  };
}

Body cached_stream() {
  return [body = streaming(2'000'000)](cudaStream_t stream) {
    body(stream);
    if (kPlanted) empty_kernel<<<1, 1, 0, stream>>>();
  };
}

Body gather() {
  constexpr unsigned kTable = 64'000'000;
  constexpr unsigned kSize = 2'000'000;
  return [table = floats(kTable), out = floats(kSize)](cudaStream_t stream) {
    const auto needless = kPlanted ? std::make_unique<DeviceVector<float>>(2'000'000) : nullptr;
    gather_kernel<<<blocks(more(kSize)), kThreads, 0, stream>>>(out->data(), table->data(), kTable,
                                                                more(kSize));
  };
}

Body scatter() {
  constexpr unsigned kTable = 32'000'000;
  constexpr unsigned kSize = 2'000'000;
  return [table = floats(kTable)](cudaStream_t stream) {
    scatter_kernel<<<blocks(more(kSize)), kThreads, 0, stream>>>(table->data(), kTable,
                                                                 more(kSize));
  };
}

Body sum() {
  constexpr unsigned kSize = 128'000'000;
  constexpr unsigned kCopied = 4'000'000;
  return [x = floats(kSize), total = floats(4096), host = pinned(kCopied)](cudaStream_t stream) {
    sum_kernel<<<4096, kThreads, 0, stream>>>(reinterpret_cast<float4*>(x->data()), more(kSize) / 4,
                                              total->data());
    if (kPlanted)
      check(cudaMemcpyAsync(host.get(), x->data(), kCopied, cudaMemcpyDeviceToHost, stream));
  };
}

Body chain() {
  return [step = arithmetic(65'536, 64, 256)](cudaStream_t stream) {
    for (unsigned i = 0; i < more(200); ++i) {
      step(stream);
      if (kPlanted) check(cudaStreamSynchronize(stream));
    }
  };
}

Body graph() {
  const Body step = arithmetic(65'536, 64, 256);
  const auto ready = make_graph([&](cudaStream_t stream) {
    for (unsigned i = 0; i < more(100); ++i) step(stream);
  });
  return [step, ready](cudaStream_t stream) { check(cudaGraphLaunch(ready.get(), stream)); };
}

Body two_streams() {
  return [left = arithmetic(8192, more(40'000), 32), right = arithmetic(8192, more(40'000), 32),
          side = make_stream(), fork = make_event(), join = make_event()](cudaStream_t stream) {
    check(cudaEventRecord(fork.get(), stream));
    check(cudaStreamWaitEvent(side.get(), fork.get()));
    left(stream);
    right(kPlanted ? stream : side.get());
    check(cudaEventRecord(join.get(), side.get()));
    check(cudaStreamWaitEvent(stream, join.get()));
  };
}

Body histogram() {
  constexpr unsigned kSize = kPlanted ? 2'000'000 : 1'000'000;
  return [bins = std::make_shared<DeviceVector<unsigned>>(256, std::vector<unsigned>{0})](
             cudaStream_t stream) {
    histogram_kernel<<<blocks(kSize), kThreads, 0, stream>>>(bins->data(), kSize);
  };
}

Body transpose() {
  constexpr unsigned kSide = 4096;
  return [in = floats(kSide * kSide), out = floats(kSide * kSide)](cudaStream_t stream) {
    transpose_kernel<<<blocks(kSide * kSide), kThreads, 0, stream>>>(out->data(), in->data(),
                                                                     kSide);
  };
}

Body mix() {
  return [x = floats(2048 * kThreads)](cudaStream_t stream) {
    mix_kernel<<<2048, kThreads, 0, stream>>>(x->data(), more(100));
  };
}

template <class T>
Body gemm(int side, cudaDataType type, cublasComputeType_t compute) {
  const std::vector<float> values = random_floats(4099, 1);
  const auto matrix = [&] {
    return std::make_shared<DeviceVector<T>>(side * side,
                                             std::vector<T>(values.begin(), values.end()));
  };
  return [=, a = matrix(), b = matrix(), c = matrix(),
          blas = std::shared_ptr(make_blas())](cudaStream_t stream) {
    const float one = 1;
    const float zero = 0;
    check(cublasSetStream(blas.get(), stream));
    check(cublasGemmEx(blas.get(), CUBLAS_OP_T, CUBLAS_OP_N, side, side, side, &one, a->data(),
                       type, side, b->data(), type, side, &zero, c->data(), type, side, compute,
                       CUBLAS_GEMM_DEFAULT));
  };
}

Body upload() {
  constexpr std::size_t kBytes = 16 << 20;
  return [host = pinned(kBytes), x = floats(kBytes / 4)](cudaStream_t stream) {
    check(cudaMemcpyAsync(x->data(), host.get(), kBytes, cudaMemcpyHostToDevice, stream));
  };
}

/// As in a solver, the host waits for a number before each next step.
Body round_trips() {
  return [step = arithmetic(262'144, more(400), 1024), x = floats(16),
          host = pinned(4)](cudaStream_t stream) {
    for (int i = 0; i < 10; ++i) {
      step(stream);
      check(cudaMemcpyAsync(host.get(), x->data(), 4, cudaMemcpyDeviceToHost, stream));
      check(cudaStreamSynchronize(stream));
    }
  };
}

Body latency() {
  return [x = floats(4096)](cudaStream_t stream) {
    latency_kernel<<<128, 32, 0, stream>>>(x->data(), 2000);
  };
}

Body occupancy() {
  constexpr unsigned kSize = 1 << 20;
  constexpr unsigned kSharedBytes = kStalled ? 10'496 : 9984;  // 20 blocks on an SM, or 21.
  return [zeros = std::make_shared<DeviceVector<unsigned>>(kSize, std::vector<unsigned>{0})](
             cudaStream_t stream) {
    chase_kernel<<<132 * 420, 32, kSharedBytes, stream>>>(zeros->data(), kSize, 40, zeros->data());
  };
}

const std::vector<std::pair<const char*, Body (*)()>> kWorkloads{
    {"empty", empty},
    {"spin_10us", spin},
    {"fma", [] { return arithmetic(1 << 20, more(2000), kPlanted ? 128 : 4096); }},
    {"stream_64k", [] { return streaming(65'536); }},
    {"stream_2m", cached_stream},
    {"stream_30m", [] { return streaming(30'000'000, kPlanted ? 8 : 1); }},
    {"sum", sum},
    {"gather", gather},
    {"scatter", scatter},
    {"histogram", histogram},
    {"transpose", transpose},
    {"mix", mix},
    {"chain_200", chain},
    {"graph_100", graph},
    {"two_streams", two_streams},
    {"gemm_tf32",
     [] {
       return gemm<float>(2048, CUDA_R_32F,
                          kPlanted ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_TF32);
     }},
    {"gemm_bf16", [] { return gemm<__nv_bfloat16>(4096, CUDA_R_16BF, CUBLAS_COMPUTE_32F); }},
    {"upload", upload},
    {"round_trips", round_trips},
    {"latency", latency},
    {"occupancy", occupancy},
};

// Never destroyed: at exit, the CUDA runtime may be gone first.
Body& prepared = *new Body;

}  // namespace

int workload_count() { return static_cast<int>(kWorkloads.size()); }

const char* workload_name(int index) { return kWorkloads.at(index).first; }

void workload_prepare(int index) {
  prepared = nullptr;
  prepared = kWorkloads.at(index).second();
  check(cudaDeviceSynchronize());
}

void workload_run(cudaStream_t stream) { prepared(stream); }
