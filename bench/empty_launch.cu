// The least that any GPU test costs: a process that launches one empty kernel.

__global__ void empty_kernel() {}

int main() {
  empty_kernel<<<1, 1>>>();
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
