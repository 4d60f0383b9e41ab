// The skew-normal and skew-t, by their skewness, with mean 0 and variance 1. docs/shapes.md has the
// formulas, and irt_core/models/latent/density.py the same in Python.
#pragma once

#include <algorithm>
#include <cmath>

namespace irt {

constexpr double PI = 3.141592653589793, ROOT_HALF = 0.7071067811865476;
constexpr double MOST_ASYMMETRY = 0.99, HALF_NORMAL_SKEWNESS = 0.9952717464311565;

inline double normal_below(double x) { return 0.5 * std::erfc(-ROOT_HALF * x); }
inline double normal_height(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * PI); }

// Azzalini's variable is shift + stretch * the standardised one.
struct Centred {
  double shift, stretch, slant;
  double by_shift, by_stretch, by_slant;  // their derivatives by the asymmetry

  // The skewness is linear * r + cubic * r^3, where r is shift / stretch. With df = 0, the tails
  // are normal and the asymmetry is the skewness.
  Centred(double asymmetry, double df) {
    const double variance = df ? df / (df - 2) : 1, linear = df ? 3 / (df - 3) : 0;
    const double half_mean = df ? std::sqrt(df / PI) * std::exp(std::lgamma((df - 1) / 2) - std::lgamma(df / 2))
                                : std::sqrt(2 / PI);
    const double cubic = 2 + linear - (1 + linear) / (half_mean * half_mean);
    const double most = half_mean / std::sqrt(variance - half_mean * half_mean);
    const double unit = most * (linear + cubic * most * most) / HALF_NORMAL_SKEWNESS;
    // At exactly 0, the skew-normal's derivative would be 0 / 0.
    const double skewness = unit * std::copysign(std::max(std::abs(asymmetry), 1e-9), asymmetry);
    const double knee = std::sqrt(linear / (3 * cubic));
    const double r = df ? 2 * knee * std::sinh(std::asinh(1.5 * skewness / (linear * knee)) / 3)
                        : std::cbrt(skewness / cubic);
    const double by_r = unit / (linear + 3 * cubic * r * r);
    stretch = std::sqrt(variance / (1 + r * r));
    shift = r * stretch;
    by_shift = by_r * stretch / (1 + r * r);
    by_stretch = -r * by_shift;
    const double delta = shift / half_mean, rest = 1 - delta * delta;
    slant = delta / std::sqrt(rest);
    by_slant = by_shift / (half_mean * rest * std::sqrt(rest));
  }
};

}  // namespace irt
