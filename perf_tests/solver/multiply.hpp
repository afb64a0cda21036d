#pragma once

/// Launches `y = A x` for a matrix stored as in `BandedSystem`. All pointers are the device's.
void multiply_banded(const double* values, const int* offsets, int size, const double* x,
                     double* y);
