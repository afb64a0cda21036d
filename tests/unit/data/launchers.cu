#ifdef __CUDACC_RDC__
__global__ void child() {}
__device__ __noinline__ void helper() { child<<<1, 1>>>(); }
extern "C" __global__ void parent() { child<<<1, 1>>>(); }
extern "C" __global__ void through_helper() { helper(); }
#endif

extern "C" __global__ void plain(int* out) { *out = 1; }
extern "C" __global__ void graph_launcher(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}
