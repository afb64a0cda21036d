#pragma once

/// Solves `A x = b` from `x = 0`, with `r` holding `b` on entry. Returns the iterations taken.
/// `algebra` has multiply, dot, add (`y += a x`), scale and copy for its kind of vector.
template <class Algebra, class Vector>
int bicgstab(Algebra& algebra, Vector& x, Vector& r, Vector& shadow, Vector& p, Vector& v,
             Vector& t) {
  constexpr int kMostIterations = 200;
  constexpr double kTolerance = 1e-10;
  algebra.copy(r, shadow);
  algebra.copy(r, p);
  double rho = algebra.dot(shadow, r);
  const double good_enough = kTolerance * kTolerance * rho;

  for (int iteration = 1; iteration < kMostIterations; ++iteration) {
    algebra.multiply(p, v);
    const double alpha = rho / algebra.dot(shadow, v);
    algebra.add(alpha, p, x);
    algebra.add(-alpha, v, r);
    algebra.multiply(r, t);
    const double omega = algebra.dot(t, r) / algebra.dot(t, t);
    algebra.add(omega, r, x);
    algebra.add(-omega, t, r);
    if (algebra.dot(r, r) <= good_enough) return iteration;

    const double next_rho = algebra.dot(shadow, r);
    algebra.add(-omega, v, p);
    algebra.scale(next_rho / rho * alpha / omega, p);
    algebra.add(1, r, p);
    rho = next_rho;
  }
  return kMostIterations;
}
