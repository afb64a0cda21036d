#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(error));
}

/// For cuBLAS and cuSPARSE, whose status is zero on success.
template <class Status>
void check(Status status) {
  if (status != Status{})
    throw std::runtime_error("a CUDA library failed with status " +
                             std::to_string(static_cast<int>(status)));
}

/// An array in device memory.
template <class T>
class DeviceVector {
 public:
  explicit DeviceVector(std::size_t size) : size_(size) {
    void* address = nullptr;
    check(cudaMalloc(&address, bytes()));
    data_.reset(static_cast<T*>(address));
  }

  explicit DeviceVector(const std::vector<T>& values) : DeviceVector(values.size(), values) {}

  /// `size` elements that repeat a pattern. A large array needs no host copy that way.
  DeviceVector(std::size_t size, const std::vector<T>& pattern) : DeviceVector(size) {
    fill(pattern);
  }

  void fill(const std::vector<T>& pattern) {
    std::size_t filled = std::min(size_, pattern.size());
    check(cudaMemcpy(data(), pattern.data(), filled * sizeof(T), cudaMemcpyHostToDevice));
    for (; filled < size_; filled *= 2) {
      check(cudaMemcpy(data() + filled, data(), std::min(filled, size_ - filled) * sizeof(T),
                       cudaMemcpyDeviceToDevice));
    }
  }

  void clear() { check(cudaMemset(data(), 0, bytes())); }

  std::vector<T> read(std::size_t first, std::size_t count) const {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), data() + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }
  std::vector<T> read() const { return read(0, size_); }

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

 private:
  std::size_t size_;
  std::unique_ptr<T, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
};

/// The same values for the same seed, everywhere.
inline std::vector<float> random_floats(std::size_t count, unsigned seed, float low = -1,
                                        float high = 1) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values)
    value = low + (high - low) * static_cast<float>(random() >> 8) / (1 << 24);
  return values;
}
