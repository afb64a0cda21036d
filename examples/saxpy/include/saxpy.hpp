#pragma once

/// Launches `y += a * x` over `size` floats in device memory.
void saxpy(float a, const float* x, float* y, int size);
