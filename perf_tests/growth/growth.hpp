#pragma once

/// Launches `x += x * y` over `size` floats.
void grow(float* x, const float* y, unsigned size);
