#pragma once

#include <cstddef>

/// Writes to `count` how many elements of `a` and `b` are equal. `size` is a multiple of 4.
void count_agreement(const float* a, const float* b, std::size_t size, unsigned* count);

/// The same by CUB. With null `scratch` it only sets `scratch_bytes`.
void count_agreement_by_cub(const float* a, const float* b, std::size_t size, unsigned* count,
                            void* scratch, std::size_t& scratch_bytes);
