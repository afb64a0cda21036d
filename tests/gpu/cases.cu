// Bodies of known length, and bodies that go wrong. test_gpu.py runs them and reads their lines.

#include <paceline/paceline.hpp>
#include <thread>

#include "device_vector.hpp"

namespace {

constexpr long kSpinNs = 200'000;

__global__ void spin(long duration_ns) {
  long start = 0;
  long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < duration_ns);
}

__global__ void parent() { spin<<<1, 1>>>(kSpinNs); }
__global__ void launch_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}
__global__ void write_to(int* address) { *address = 1; }

__global__ void end_turn(cudaGraphConditionalHandle loop, int* turn) {
  *turn = (*turn + 1) % 10;
  cudaGraphSetConditional(loop, *turn != 0);
}

template <class Function>
__global__ void for_each(int size, Function function) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
    function(i);
}

struct Stream {
  Stream() { check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  ~Stream() { cudaStreamDestroy(handle); }
  cudaStream_t handle = nullptr;
};

struct Graph {
  Graph() { check(cudaGraphCreate(&nodes, 0)); }
  ~Graph() {
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(nodes);
  }

  template <class Launch>
  static void capture(cudaGraph_t into, Launch launch) {
    const Stream stream;
    check(cudaStreamBeginCaptureToGraph(stream.handle, into, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    launch(stream.handle);
    check(cudaStreamEndCapture(stream.handle, &into));
  }

  void measure() {
    check(cudaGraphInstantiate(&ready, nodes));
    paceline::gpu().measure([&](cudaStream_t stream) { check(cudaGraphLaunch(ready, stream)); });
  }

  cudaGraph_t nodes = nullptr;
  cudaGraphExec_t ready = nullptr;
};

void spin_on(cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(kSpinNs); }

class Buffer : public testing::Test {
 protected:
  DeviceVector<float> values{4'000'000, std::vector<float>{1}};
};

}  // namespace

// First, so that its graph is made before anything else has been measured.
PACELINE_TEST(Counted, LoopNode) {
  const DeviceVector<int> turn(std::vector<int>{0});
  Graph graph;
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph.nodes, 1,
                                         cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph.nodes, nullptr, nullptr, 0, &loop));
#else
  check(cudaGraphAddNode(&node, graph.nodes, nullptr, 0, &loop));
#endif
  Graph::capture(loop.conditional.phGraph_out[0], [&](cudaStream_t stream) {
    spin_on(stream);
    end_turn<<<1, 1, 0, stream>>>(loop.conditional.handle, turn.data());
  });
  graph.measure();
}

PACELINE_TEST(Counted, DefaultStream) {
  paceline::gpu().measure([] { spin_on(nullptr); });
}

PACELINE_TEST(Counted, GivenStream) { paceline::gpu().measure(spin_on); }

PACELINE_TEST(Counted, NonBlockingStream) {
  const Stream stream;
  paceline::gpu().measure([&] { spin_on(stream.handle); });
}

PACELINE_TEST(Counted, AnotherThread) {
  paceline::gpu().measure([] { std::thread(spin_on, cudaStreamLegacy).join(); });
}

PACELINE_TEST(Counted, TwoStreams) {
  const Stream first;
  const Stream second;
  paceline::gpu().measure([&] {
    spin_on(first.handle);
    spin<<<1, 1, 0, second.handle>>>(2 * kSpinNs);
  });
}

PACELINE_TEST(Counted, Graph) {
  Graph graph;
  Graph::capture(graph.nodes, [](cudaStream_t stream) {
    for (int i = 0; i < 3; ++i) spin_on(stream);
  });
  graph.measure();
}

PACELINE_TEST(Counted, ChildKernel) {
  paceline::gpu().measure([] { parent<<<1, 1>>>(); });
}

PACELINE_TEST(Counted, DeviceGraph) {
  Graph inner;
  Graph::capture(inner.nodes, spin_on);
  check(cudaGraphInstantiate(&inner.ready, inner.nodes, cudaGraphInstantiateFlagDeviceLaunch));
  check(cudaGraphUpload(inner.ready, nullptr));
  Graph outer;
  Graph::capture(outer.nodes,
                 [&](cudaStream_t stream) { launch_graph<<<1, 1, 0, stream>>>(inner.ready); });
  outer.measure();
}

PACELINE_TEST(Counted, NotTheReset) {
  paceline::gpu().reset(spin_on).cold_cache().measure(spin_on);
}

PACELINE_TEST_F(Buffer, SampleCountsAndCaches) {
  float* data = values.data();
  const auto twice = [=] __device__(int i) { data[i] = 2 - data[i]; };
  const auto body = [&] { for_each<<<4096, 256>>>(static_cast<int>(values.size()), twice); };
  paceline::gpu("30").samples(30).measure(body);
  paceline::gpu("500").samples(500).measure(body);
  paceline::gpu("cold").cold_cache().measure(body);
}

PACELINE_TEST_F(Buffer, Counts) {
  std::vector<float> host(1000);
  paceline::gpu().measure([&] {
    const DeviceVector<float> needless(1000);
    spin_on(nullptr);
    check(cudaMemsetAsync(values.data(), 0, 64));
    check(cudaMemcpy(host.data(), values.data(), 4000, cudaMemcpyDeviceToHost));
    check(cudaDeviceSynchronize());
  });
}

PACELINE_TEST(Many, MeasurementsWithGaps) {
  for (int i = 0; i < 20; ++i) {
    paceline::gpu(std::to_string(i)).measure(spin_on);
    std::this_thread::sleep_for(std::chrono::milliseconds(i == 10 ? 500 : 10));
  }
}

PACELINE_TEST(Many, Launches) {
  paceline::gpu().measure([] {
    for (int i = 0; i < 100'000; ++i) spin<<<1, 1>>>(0);
  });
}

PACELINE_TEST(Many, DeviceResets) {
  paceline::gpu("before").measure(spin_on);
  check(cudaDeviceReset());
  paceline::gpu("after").measure(spin_on);
}

PACELINE_TEST(Fault, NoGpuWork) {
  paceline::gpu().measure([] {});
}

PACELINE_TEST(Fault, BadLaunch) {
  paceline::gpu().measure([] { spin<<<1, 4096>>>(0); });
}

PACELINE_TEST(Fault, IllegalAddress) {
  paceline::gpu().measure([] { write_to<<<1, 1>>>(nullptr); });
}

PACELINE_TEST(Fault, NoneAfterTheOthers) { paceline::gpu().measure(spin_on); }
